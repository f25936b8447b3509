#pragma once

#include <optional>

#include "core/scalar.hpp"
#include "ironsand/design/value.hpp"

namespace ironsand::machine {

/// The meaning of each traced operation. Nothing for an integer division by zero.
std::optional<Scalar> evaluate(BinaryOp op, DType dtype, Scalar left, Scalar right);

}  // namespace ironsand::machine
