#pragma once

#include <vector>

#include "machine/array.hpp"
#include "machine/check/wait_chain.hpp"

namespace ironsand::machine {

struct Deadlock : Error {
  Deadlock(Diagnostic diagnostic, std::vector<ir::EndId> ends, WaitChain waits)
      : Error(std::move(diagnostic)), full_ends(std::move(ends)), chain(std::move(waits)) {}

  /// Fifo ends on the way whose buffers are all in use, so that a larger depth might help.
  std::vector<ir::EndId> full_ends;
  WaitChain chain;
};

/// Follows the waits from a channel whose token cannot come to the root cause. `wait` is the line
/// at which the sequence waits.
Deadlock explain_deadlock(const TileArray& array, const DmaChannel& awaited, Location wait);

/// For an island that keeps running without moving host memory.
Diagnostic explain_no_progress(const TileArray& array, const Island& island);

}  // namespace ironsand::machine
