#pragma once

// A switch steers packets by a few rules on each input port, each of which matches some bits of the
// id. This finds the packet flows that the device's compiler cannot write such rules for.

#include <vector>

#include "design/ir.hpp"
#include "ironsand/core/diagnostic.hpp"

namespace ironsand {

/// `is_crowded` says that there are too few wires to give every sender its own. A design that has
/// enough, and few ids, is accepted without working out the paths.
void check_packet_flows(const ir::Design& design, bool is_crowded,
                        std::vector<Diagnostic>& warnings);

}  // namespace ironsand
