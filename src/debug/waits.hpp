#pragma once

// Says in words where each worker and channel of a stopped Machine stands, and what it waits for.
// The debugger's `where` prints these lines.

#include <string>
#include <vector>

#include "machine/state.hpp"

namespace ironsand::debug {

/// `running` is the core in which the run has stopped, or `ir::none`.
std::vector<std::string> describe_waits(const Image& image, const machine::MachineState& state,
                                        int running);

}  // namespace ironsand::debug
