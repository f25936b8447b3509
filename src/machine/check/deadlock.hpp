#pragma once

// When a sequence cannot finish, a device shows only a timeout. This follows who waits for whom in
// the Machine's state until it finds the cause, and says that at the user's own line.

#include <vector>

#include "machine/check/wait_chain.hpp"
#include "machine/state.hpp"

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
Deadlock explain_deadlock(const Image& image, const MachineState& state, int awaited,
                          Location wait);

/// For an island that has run for so many seconds without moving host memory.
Diagnostic explain_no_progress(const Image& image, const MachineState& state, int island,
                               double seconds);

}  // namespace ironsand::machine
