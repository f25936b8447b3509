#pragma once

#include "ironsand/design/program.hpp"

namespace ironsand {

/// The tiles, workers and streams of `configuration`, with the sequence of `instructions`: what a
/// device runs when it is given the xclbin of one design and the instruction file of another.
///
/// As on a device, the sequence reaches channels, runtime parameters and locks by their positions
/// and numbers, and not by their names. Throws `[mismatch]` if nothing is configured there.
Design join_sequence(const Design& configuration, const Design& instructions, Location where = {});

}  // namespace ironsand
