#pragma once

// A Machine holds one configuration, so a sequence that loads others is cut where it does. Each
// stretch between the cuts then runs as a sequence of its own, on whatever is loaded by then.

#include <span>
#include <variant>
#include <vector>

#include "compile/image.hpp"

namespace ironsand {

/// A `RunSequence`, with the values of its numbers.
struct InnerRun {
  const ir::RunSequence* op;
  /// One for each argument, of which only the numbers' count.
  std::vector<Scalar> numbers;
};

struct SequenceStep {
  /// A stretch is lowered, and has the parameters of the whole sequence.
  std::variant<const ir::LoadDevice*, InnerRun, ir::Body> what;
  Location where;
};

struct SplitSequence {
  std::vector<SequenceStep> steps;
  /// Loops have been unrolled and arithmetic done, so other numbers need other steps.
  bool depends_on_numbers = false;
  /// Unrolling has done the sequence's prints, so it must be done again for each call.
  bool has_printed = false;
};

/// The steps point into the Image. `numbers` are as for `Machine::call`.
SplitSequence split_at_loads(const Image& image, std::span<const Scalar> numbers);

}  // namespace ironsand
