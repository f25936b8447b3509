#pragma once

#include <vector>

#include "design/body.hpp"

namespace ironsand::machine {

/// Who waits for whom in a deadlock, from the channel that the sequence awaits to the root cause.
struct WaitChain {
  /// A position in `design.cores`, or else in `Image::channels`.
  struct Party {
    int core = ir::none;
    int channel = ir::none;
  };

  /// Each waits for the next.
  std::vector<Party> parties = {};
  /// The party that the last one waits for, if they form a cycle.
  int cycle_start = ir::none;
};

}  // namespace ironsand::machine
