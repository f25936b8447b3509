#pragma once

// The leading corner of a tensor is what is left of it when each axis is cut short.
// Padding an operand, and cutting one to a call's bounds, are both copies of a corner.

#include "ironsand/core/tensor.hpp"
#include "ironsand/ops/definition.hpp"

namespace ironsand {

/// Copies the corner of shape `corner` between tensors of its rank. Where one dtype is wider, the
/// other's bits are its low end.
void copy_corner(const Tensor& source, const Tensor& target, const Shape& corner);

/// The corner as a dense tensor, which shares the memory if it can.
Tensor corner_of(const Tensor& tensor, const Shape& corner);

/// The operand's shape with each bounded dimension cut to its value in `call`.
Shape shape_in_use(const OperatorDefinition& definition, const Slot& slot, const HostCall& call);

}  // namespace ironsand
