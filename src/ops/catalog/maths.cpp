// Exponentials, roots, quotients and powers, element by element.

#include <cmath>

#include "ops/builtin.hpp"

namespace ironsand {
namespace {

template <bool is_root>
struct ExpOrSqrt : UnaryElementwise {
  void compute(const std::vector<Array>& lines) const override {
    call_builtin(is_root ? "op_sqrt_bf16" : "op_exp_bf16", lines);
  }
  void reference(const HostCall& call) const override {
    map_on_host(call[y], call[x],
                [](double value) { return is_root ? std::sqrt(value) : std::exp(value); });
  }
  std::optional<Tolerance> tolerance() const override { return one_rounding(); }
};

/// `Family` has two inputs and an output.
template <class Family, bool is_power>
struct QuotientOrPower : Family {
  void compute(const std::vector<Array>& lines) const override {
    this->call_builtin(is_power ? "op_power_bf16" : "op_divide_bf16", lines);
  }
  void reference(const HostCall& call) const override {
    const auto& slots = this->slots();
    map_on_host(call[this->y], call[*slots[0]], call[*slots[1]], [](double left, double right) {
      return is_power ? std::pow(left, right) : left / right;
    });
  }
  std::optional<Tolerance> tolerance() const override { return one_rounding(); }
};

const AtLoad maths([] {
  add_operator<ExpOrSqrt<false>>("Exp", "e to the power of x");
  add_operator<ExpOrSqrt<true>>("Sqrt", "The square root of x");
  add_operator<QuotientOrPower<BinaryElementwise, false>>("ElementwiseDiv", "a / b");
  add_operator<QuotientOrPower<BinaryElementwise, true>>("ElementwisePow", "a ** b");
  add_operator<QuotientOrPower<RowBroadcast, false>>("RowwiseDiv", "Each row of x over row");
  add_operator<QuotientOrPower<RowBroadcast, true>>("RowwisePow",
                                                    "Each row of x to the power of row");
});

}  // namespace
}  // namespace ironsand
