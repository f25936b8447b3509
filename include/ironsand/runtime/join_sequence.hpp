#pragma once

/// @file
/// Combines the configuration of one design with the sequence of another.

#include "ironsand/design/program.hpp"

namespace ironsand {

/// Returns a design with the tiles, workers and streams of `configuration` and the sequence of
/// `instructions`. That is what a device runs when it is given the xclbin of one design and the
/// instruction file of another.
///
/// As on a device, the sequence reaches channels, runtime parameters and locks by their positions
/// and numbers, and not by their names. Throws `[mismatch]` if nothing is configured there.
Design join_sequence(const Design& configuration, const Design& instructions, Location where = {});

}  // namespace ironsand
