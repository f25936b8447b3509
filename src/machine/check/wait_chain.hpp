#pragma once

// A deadlock is explained by following who waits for whom. This is that chain as data, which the
// report draws.

#include <vector>

#include "compile/uses.hpp"

namespace ironsand::machine {

/// Who waits for whom in a deadlock, from the channel that the sequence awaits to the root cause.
struct WaitChain {
  /// Each waits for the next.
  std::vector<User> users = {};
  /// The position of the one that the last one waits for, if they form a cycle.
  int cycle_start = ir::none;
};

}  // namespace ironsand::machine
