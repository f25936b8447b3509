#pragma once

// Softmax and attention take a long row in blocks. This header has what a core remembers of a row
// from one block to the next.

namespace ironsand::builtin {

/// A softmax over blocks that come one after another. All zeros is the state before the first.
struct RunningSoftmax {
  float greatest;
  /// Of `exp(x - greatest)`.
  float total;
};

}  // namespace ironsand::builtin
