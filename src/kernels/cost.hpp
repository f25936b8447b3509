#pragma once

// The record of a built-in kernel says how many cycles a core takes over one call of it. This
// header has the type of that answer, and the formulas that several kernels share.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "kernels/declaration.hpp"

namespace ironsand::builtin {

/// A call that the timing model wants priced, and the constants of the chip that it models.
struct PricedCall {
  const Declaration& declared;
  /// For each parameter, its value if that is an integer that never changes.
  std::span<const std::optional<std::int64_t>> numbers;
  /// The cycles that a kernel takes for each one that its operations need.
  double kernel_factor;
  /// What a matrix product takes to load and store one byte of its sums.
  double product_cycles_per_sum_byte;
};

/// A call takes `fixed` cycles, and `per_counted` more for each one that its host code counted.
struct Price {
  double fixed = 0;
  double per_counted = 0;
};

/// It has no default, so that a record without a cost does not compile.
class Cost {
 public:
  explicit Cost(std::function<Price(const PricedCall&)> formula) : formula_(std::move(formula)) {}
  Price operator()(const PricedCall& call) const { return formula_(call); }

 private:
  std::function<Price(const PricedCall&)> formula_;
};

/// A figure for each generation, in cycles as aie_api/detail/work.hpp counts them.
struct Rate {
  double npu1, npu2;
};

/// One pass of a scalar loop that loads, computes and stores an integer.
constexpr double scalar_element_cycles = 12;
/// One pass of a scalar loop that only adds up products of integers.
constexpr double scalar_product_cycles = 6;
/// A core has no scalar floating point, so each operation is a library call.
constexpr double scalar_float_cycles = 40;

/// What NPU2 multiplies in a cycle when it converts bfloat16 factors to blocks on the way.
constexpr double block_products_per_cycle = 170;

/// Vector code that takes `rate` cycles for 16 elements of its largest array, or as long as its
/// stores take if that is longer. `-DSCALAR` makes it a `scalar_loop`.
Cost vector_loop(Rate rate);
/// Vector code that only moves data, so that its stores decide its time.
Cost vector_stores();
/// Scalar code that handles the elements of its largest array one at a time.
Cost scalar_loop();
/// Code whose host form counts its steps, as the operators' kernels do. Each takes `rate` cycles.
Cost counted_steps(Rate rate);

double largest_array_elements(const Declaration& declared);
/// How many products of that type the matrix unit makes in a cycle.
double peak_products(const PricedCall& call, DType input);
/// What a matrix product takes to load and store its sums, which are its third argument.
double sum_cycles(const PricedCall& call);

}  // namespace ironsand::builtin
