#pragma once

// The dump is a plain text of everything in a design, before or after any pass. It is for people
// who work on the compiler: nothing reads it back, and its form may change.

#include <string>

#include "design/ir.hpp"

namespace ironsand::ir {

/// Tiles, buffers, locks and fifo ends are named by position, as in `t0`, `b1`, `l2` and `e3`.
std::string dump(const Design& design);

}  // namespace ironsand::ir
