#pragma once

// The nodes of a design name one another by their positions in its tables. These functions move
// nodes from one design or body to another, and keep those names right.

#include <vector>

#include "design/ir.hpp"

namespace ironsand::fusion {

/// Adds everything of `part` but its sequence to `whole`. Returns that sequence, in `whole`'s ids.
ir::Body append_array(ir::Design& whole, ir::Design part);

/// Gives `target` new values for those of `source`, and returns `source`'s code in terms of them.
/// The first of `source`'s values become `parameters` instead.
ir::Block import_code(ir::Body& target, const ir::Body& source,
                      const std::vector<ir::ValueId>& parameters = {});

/// Drops the fifos that have no ends, the ends that no fifo lists, and the tiles that hold nothing.
void drop_unused(ir::Design& design);

}  // namespace ironsand::fusion
