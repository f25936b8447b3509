#pragma once

// Several tests go through every built-in operator. These helpers give each one inputs that it can
// take, on a device that has it.

#include <algorithm>

#include "ironsand/ops/operator.hpp"

namespace ironsand::testing {

/// Random values from `low` to `high`, in the form that a call passes.
inline Tensor random_operand(const Slot& slot, double low, double high) {
  Tensor values = Tensor::random(slot.type(), slot.position(), low, high);
  // A value far from the others is an exception of its row.
  if (slot.is_coded()) values.set(5, 1e-20);
  return slot.device_form(values);
}

/// NPU1 has neither coded rows nor block floating point.
inline bool needs_npu2(const Operator& op) {
  return op.name() == "flm.DequantBFP" || op.given().contains("bfp16_b") ||
         std::ranges::any_of(op.definition().slots(), &Slot::is_coded);
}

}  // namespace ironsand::testing
