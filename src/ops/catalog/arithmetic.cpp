// Sums, products and rectifiers, element by element.

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/builtin.hpp"

namespace ironsand {
namespace {

double as_bf16(double value) { return bf16(static_cast<float>(value)); }

/// The multiplier takes a subnormal factor for zero, which a large other factor would show.
double host_product(double left, double right) {
  const auto seen = [](double x) {
    return std::abs(x) < std::numeric_limits<float>::min() ? 0 : x;
  };
  return seen(left) * seen(right);
}

/// `Family` has two inputs and an output.
template <class Family, bool multiplies>
struct SumOrProduct : Family {
  void compute(const std::vector<Array>& lines) const override {
    this->call_builtin(multiplies ? "op_multiply_bf16" : "op_add_bf16", lines);
  }
  void reference(const HostCall& call) const override {
    const auto& slots = this->slots();
    map_on_host(call[this->y], call[*slots[0]], call[*slots[1]], [](double left, double right) {
      return multiplies ? host_product(left, right) : left + right;
    });
  }
  std::optional<Tolerance> tolerance() const override { return one_rounding(); }
};

struct Axpy : BinaryElementwise {
  Axpy() : BinaryElementwise({.multiple = 64}) {}
  Param<double> scalar_factor{this,
                              "scalar_factor",
                              3.0,
                              {.help = "What a is multiplied by, once it is rounded to bfloat16."}};

  void compute(const std::vector<Array>& lines) const override {
    call_builtin("op_axpy_bf16", lines, {scalar_factor});
  }
  void reference(const HostCall& call) const override {
    const double factor = as_bf16(scalar_factor);
    map_on_host(call[y], call[a], call[b],
                [&](double left, double right) { return host_product(factor, left) + right; });
  }
  std::optional<Tolerance> tolerance() const override { return one_rounding(); }
  std::int64_t operations() const override { return 2 * size; }
};

struct Relu : UnaryElementwise {
  Relu() : UnaryElementwise({.multiple = 32}) {}

  void compute(const std::vector<Array>& lines) const override {
    call_builtin("op_clamp_bf16", lines, {0, std::numeric_limits<double>::infinity()});
  }
  void reference(const HostCall& call) const override {
    map_on_host(call[y], call[x], [](double value) { return std::max(value, 0.0); });
  }
  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
};

struct Clamp : UnaryElementwise {
  Clamp() : UnaryElementwise({.multiple = 32}) {}
  Param<double> low{this, "low", {.help = "The least result."}};
  Param<double> high{this, "high", {.help = "The greatest result."}};

  void validate() override {
    if (low > high) refuse("low is above high");
  }
  void compute(const std::vector<Array>& lines) const override {
    call_builtin("op_clamp_bf16", lines, {low, high});
  }
  void reference(const HostCall& call) const override {
    const double floor = as_bf16(low), ceiling = as_bf16(high);
    map_on_host(call[y], call[x], [&](double value) { return std::clamp(value, floor, ceiling); });
  }
  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
};

struct LeakyRelu : UnaryElementwise {
  LeakyRelu() : UnaryElementwise({.multiple = 32, .shortest = 64}) {}
  Param<double> alpha{this, "alpha", 0.01, {.help = "The slope below zero."}};

  void compute(const std::vector<Array>& lines) const override {
    call_builtin("op_leaky_relu_bf16", lines, {alpha});
  }
  void reference(const HostCall& call) const override {
    const double slope = as_bf16(alpha);
    map_on_host(call[y], call[x],
                [&](double value) { return std::max(value, host_product(slope, value)); });
  }
  std::optional<Tolerance> tolerance() const override { return one_rounding(); }
};

const AtLoad arithmetic([] {
  add_operator<SumOrProduct<BinaryElementwise, false>>("ElementwiseAdd", "a + b");
  add_operator<SumOrProduct<BinaryElementwise, true>>("ElementwiseMul", "a * b");
  add_operator<SumOrProduct<RowBroadcast, false>>("RowwiseAdd", "Each row of x plus row");
  add_operator<SumOrProduct<RowBroadcast, true>>("RowwiseMul", "Each row of x times row");
  add_operator<Axpy>("AXPY", "bf16(scalar_factor) * a + b");
  add_operator<Relu>("ReLU", "max(x, 0)");
  add_operator<Clamp>("Clamp", "x, kept from bf16(low) to bf16(high)");
  add_operator<LeakyRelu>("LeakyReLU", "max(x, bf16(alpha) * x)");
});

}  // namespace
}  // namespace ironsand
