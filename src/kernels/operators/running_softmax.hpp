#pragma once

namespace ironsand::builtin {

/// A softmax over blocks that come one after another. All zeros is the state before the first.
struct RunningSoftmax {
  float greatest;
  /// Of `exp(x - greatest)`.
  float total;
};

}  // namespace ironsand::builtin
