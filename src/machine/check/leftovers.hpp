#pragma once

// A design keeps its state from call to call, so input that one call leaves behind goes into the
// next one's results. The sanitizer looks for such input when a call ends.

#include <vector>

#include "machine/state.hpp"

namespace ironsand::machine {

std::vector<Diagnostic> find_unread_input(const Image& image, const MachineState& state);

}  // namespace ironsand::machine
