#pragma once

// This is the one definition of what each arithmetic operation of the IR computes. The interpreter
// uses it, and so does whatever folds a sequence into fixed numbers.

#include <optional>

#include "core/scalar.hpp"
#include "design/arithmetic.hpp"

namespace ironsand::machine {

/// Returns nothing for an integer division by zero.
std::optional<Scalar> evaluate(BinaryOp op, DType dtype, Scalar left, Scalar right);

/// `to` differs from `from` only for a bitcast.
Scalar evaluate(ir::UnaryOp op, DType from, DType to, Scalar value);

}  // namespace ironsand::machine
