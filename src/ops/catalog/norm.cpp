#include <cmath>

#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"

namespace ironsand {
namespace {

/// Each row of `x` over its deviation, from its mean or from zero, as float64.
Tensor normed_on_host(const Tensor& x, std::int64_t length, bool centres, double epsilon) {
  Tensor normed = x.cast(DType::f64).reshape({x.elements() / length, length});
  for (std::int64_t start = 0; start < x.elements(); start += length) {
    const auto row = normed.values<double>().subspan(start, length);
    double mean = 0, variance = 0;
    for (const double value : row) mean += centres ? value : 0;
    mean /= static_cast<double>(length);
    for (const double value : row) variance += (value - mean) * (value - mean);
    const double deviation = std::sqrt(variance / static_cast<double>(length) + epsilon);
    for (double& value : row) value = (value - mean) / deviation;
  }
  return normed;
}

template <bool centres>
struct Norm : RowElementwise {
  Norm() : RowElementwise({.multiple = centres ? 16 : 2, .longest = 8192}) {}
  std::string family() const override { return "WeightedRowwise"; }

  Param<bool> weighted{this,
                       "weighted",
                       false,
                       {.help = "Whether there is a weight. A step that passes one sets this."}};
  Param<double> epsilon{this, "epsilon", 1e-5, {.help = "What is added under the square root."}};
  In x{this, "x", {rows, tile_size}};
  In weight{this, "weight", {tile_size}, {.when = &weighted}};
  Out y{this, "y", {rows, tile_size}, {.like = &x}};

  /// A mean in float32 leaves this much of a value that should cancel.
  static constexpr double least_error = centres ? 1e-5 : 0x1p-126;

  void validate() override {
    RowElementwise::validate();
    if (std::isnan(epsilon) || epsilon < 0) refuse("epsilon must not be negative");
  }

  void compute(const std::vector<Array>& lines) const override {
    std::vector<KernelOperand> arguments(lines.begin(), lines.end());
    arguments.insert(arguments.end(), {int{centres}, *epsilon});
    builtin::call_kernel(weighted ? "weighted_norm" : "norm", arguments);
  }

  void reference(const HostCall& call) const override {
    const Tensor used = call[x].view(0, array_of<bf16>(call[valid_rows] * tile_size));
    const Tensor normed = normed_on_host(used, tile_size, centres, epsilon).cast(DType::bf16);
    const auto out = call[y].template values<bf16>();
    std::ranges::copy(normed.values<bf16>(), out.begin());
    if (weighted) map_on_host(call[y], call[y], call[weight], std::multiplies());
  }

  std::optional<Tolerance> tolerance() const override {
    if (!weighted) return Tolerance::bf16_ulps(1, least_error);
    // The row may be a step off before it meets the weight, and the product rounds again.
    return Tolerance::bounded([length = *tile_size, added = *epsilon](const auto& inputs) {
      Tensor bound = normed_on_host(inputs.at(0), length, centres, added);
      const Tensor factors = inputs.at(1).cast(DType::f64);
      std::int64_t index = 0;
      for (double& limit : bound.values<double>()) {
        const double size = std::isnan(limit) ? 0 : std::abs(limit);
        limit = (size * 0x1p-6 + least_error) * std::abs(factors.at(index++ % length)) + 0x1p-126;
      }
      return bound.reshape(inputs[0].shape());
    });
  }
  std::int64_t operations() const override { return (centres ? 5 : 3) * rows * tile_size; }
};

const AtLoad norm_operators([] {
  add_operator<Norm<false>>("RMSNorm", "x / sqrt(mean(x^2) + epsilon) * weight, by row");
  add_operator<Norm<true>>("LayerNorm", "(x - mean) / sqrt(variance + epsilon) * weight, by row");
});

}  // namespace
}  // namespace ironsand
