#include "ironsand/graph/functional.hpp"

namespace ironsand {

Handle rms_norm(const Handle& x, const Handle& weight, std::optional<double> epsilon,
                Location where) {
  constexpr double bf16_epsilon = 0x1p-7;
  return step("RMSNorm", {x}, {{"weight", weight}, {"epsilon", epsilon.value_or(bf16_epsilon)}},
              where);
}

Handle layer_norm(const Handle& x, const Handle& weight, const Handle& bias, double epsilon,
                  Location where) {
  const Handle normed = step("LayerNorm", {x}, {{"weight", weight}, {"epsilon", epsilon}}, where);
  return bias ? Term(normed, where) + bias : normed;
}

}  // namespace ironsand
