#pragma once

#include "machine/array.hpp"

namespace ironsand::machine {

// The sanitizer's checks of what a sequence leaves undone. They go by what the sequence can know,
// not by what this run happened to finish.

/// After a task is queued: whether the channel may hold more than the hardware does.
void check_queue_depth(TileArray& array, DmaChannel& channel);
/// When a call ends: drains that nobody waited for, and input that nobody read.
void check_leftovers(TileArray& array);

}  // namespace ironsand::machine
