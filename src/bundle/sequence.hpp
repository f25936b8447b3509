#pragma once

// A device's instruction stream has no loops and no arithmetic. This runs a sequence for one call's
// numbers, and keeps the operations that it made.

#include <span>

#include "design/ir.hpp"

namespace ironsand::bundle {

/// What the sequence does for these scalar arguments, as a straight run of fixed operations whose
/// parameters are the tensors alone. A device's instruction stream can hold no more than that.
ir::Body fixed_sequence(const ir::Design& design, std::span<const Scalar> numbers);

}  // namespace ironsand::bundle
