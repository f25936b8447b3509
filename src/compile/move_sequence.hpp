#pragma once

// A device runs any instructions on whatever is loaded, since they name channels, memory and locks
// by position. A sequence names them by its own design's ids, so those must be translated.

#include "compile/image.hpp"

namespace ironsand {

/// Rewrites the ids of `from` into those of what lies at the same places in `to`. Compiling only
/// appends to a design's tables, so the sequence need not be lowered; its tasks get channels even
/// so. Throws `[mismatch]` if `to` has nothing at such a place.
void move_sequence(ir::Body& sequence, const Image& from, const Image& to, Location where);

}  // namespace ironsand
