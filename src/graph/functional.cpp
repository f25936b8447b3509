#include "ironsand/graph/functional.hpp"

#include "core/fail.hpp"
#include "graph/recorder.hpp"

namespace ironsand {

Handle linear(const Handle& x, const Handle& weight, const Handle& bias, Keywords keywords,
              Location where) {
  const Recorder& recorder = Recorder::current("linear", where);
  for (const Handle& operand : {x, weight}) recorder.require_own(operand, where);
  Shape shape = x.shape();
  if (weight.shape().size() != 2 || shape.empty() || shape.back() != weight.shape()[1]) {
    reject(where, "{} cannot be multiplied by {}, which must be (out, in)", x.text(),
           weight.text());
  }
  const std::int64_t inner = std::exchange(shape.back(), weight.shape()[0]);
  Handle product;
  if (x.elements() == inner && x.bounds().empty()) {
    keywords.erase("precision");
    product = step("GEMV", {weight, x.reshape({inner}, where)}, keywords, where);
  } else {
    keywords.emplace("precision", "highest");
    keywords.emplace("b_col_maj", true);
    product = step("GEMM", {x.reshape({-1, inner}, where), weight}, keywords, where);
  }
  product = product.reshape(shape, where);
  return bias ? Term(product, where) + bias : product;
}

Handle matmul(const Handle& left, const Handle& right, Location where) {
  if (right && right.shape().size() == 1 && left.shape().size() == 2) {
    return linear(right, left, {}, {}, where);
  }
  const Handle matrix = right.transpose({}, where);
  if (matrix.shape().size() != 2 || !matrix.is_dense()) {
    reject<TypeError>(where, "write x @ W.T, or W @ x for a vector x, with W stored as (out, in)");
  }
  return linear(left, matrix, {}, {}, where);
}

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
