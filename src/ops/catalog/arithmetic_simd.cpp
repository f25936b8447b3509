// Sums, products and rectifiers, element by element.

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/simd/simd.hpp"
#include "ops/builtin.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/catalog/arithmetic_simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd/bf16-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR
/// `y = function(a, b)` with one rounding to nearest, and subnormals as zeros on both sides.
template <class Function>
HWY_INLINE void combine(const bf16* a, const bf16* b, bf16* y, std::int64_t count,
                        const Function& function) {
  const Narrow narrow(Rounding::conv_even);
  const auto whole = [&](Floats left, Floats right) {
    return flush(narrow(function(flush(left), flush(right))));
  };
  map_bf16(count, y, whole, a, b);
}
#else
/// The same, on the low and high halves of each word, which needs no shuffle and lets the special
/// cases be settled on twice the lanes.
template <class Function>
HWY_INLINE void combine(const bf16* a, const bf16* b, bf16* y, std::int64_t count,
                        const Function& function) {
  const hn::Repartition<std::int16_t, FloatTag> halves;
  const auto magnitude = hn::Set(halves, 0x7fff);
  const Words high_half = splat_word(0xffff0000);
  const auto flushed = [&](auto bits) HWY_ATTR {
    const auto is_tiny = hn::Lt(hn::And(bits, magnitude), hn::Set(halves, 0x80));
    return hn::AndNot(hn::IfThenElseZero(is_tiny, magnitude), bits);
  };
  const auto load = [&](const bf16* from) HWY_ATTR {
    const auto bits = hn::LoadU(halves, reinterpret_cast<const std::int16_t*>(from));
    return hn::BitCast(WordTag(), flushed(bits));
  };
  // A NaN from bf16 operands has nothing in its low half, so it never carries.
  const auto rounded = [&](Words left, Words right) HWY_ATTR {
    const Words bits = bits_of(function(from_bits(left), from_bits(right)));
    const Words odd = hn::And(hn::ShiftRight<16>(bits), splat_word(1));
    return hn::Add(hn::Add(bits, splat_word(0x7fff)), odd);
  };
  const auto step = [&](const bf16* from_a, const bf16* from_b, bf16* to) HWY_ATTR {
    const Words left = load(from_a), right = load(from_b);
    const Words low = rounded(hn::ShiftLeft<16>(left), hn::ShiftLeft<16>(right));
    const Words high = rounded(hn::And(left, high_half), hn::And(right, high_half));
    const auto bits =
        hn::BitCast(halves, hn::Or(hn::ShiftRight<16>(low), hn::And(high, high_half)));
    const auto is_nan = hn::Gt(hn::And(bits, magnitude), hn::Set(halves, 0x7f80));
    hn::StoreU(hn::IfThenElse(is_nan, hn::Set(halves, 0x7fc0), flushed(bits)), halves,
               reinterpret_cast<std::int16_t*>(to));
  };
  constexpr std::int64_t width = 2 * lanes;
  std::int64_t i = 0;
  for (; i + width <= count; i += width) step(a + i, b + i, y + i);
  if (i == count) return;
  bf16 last[3][width] = {};
  std::copy(a + i, a + count, last[0]);
  std::copy(b + i, b + count, last[1]);
  step(last[0], last[1], last[2]);
  std::copy_n(last[2], count - i, y + i);
}
#endif

HWY_FLATTEN void add_lines(const bf16* a, const bf16* b, bf16* y, std::int64_t count) {
  combine(a, b, y, count, [](Floats left, Floats right) HWY_ATTR { return hn::Add(left, right); });
}

HWY_FLATTEN void multiply_lines(const bf16* a, const bf16* b, bf16* y, std::int64_t count) {
  combine(a, b, y, count, [](Floats left, Floats right) HWY_ATTR { return hn::Mul(left, right); });
}

HWY_FLATTEN void axpy_lines(const bf16* a, const bf16* b, bf16* y, std::int64_t count,
                            float factor) {
  const Floats scale = flush(splat(bf16(factor)));
  combine(a, b, y, count,
          [&](Floats left, Floats right) HWY_ATTR { return fused(scale, left, right); });
}

void clamp_line(const bf16* x, bf16* y, std::int64_t count, float low, float high) {
  const Narrow narrow(Rounding::conv_even);
  const Floats floor = narrow(splat(low)), ceiling = narrow(splat(high));
  const auto limit = [&](Floats value) HWY_ATTR {
    value = hn::IfThenElse(hn::Lt(value, floor), floor, value);
    return hn::IfThenElse(hn::Gt(value, ceiling), ceiling, value);
  };
  map_bf16(count, y, limit, x);
}

void leak_line(const bf16* x, bf16* y, std::int64_t count, float alpha) {
  const Narrow narrow(Rounding::conv_even);
  const Floats slope = narrow(splat(alpha));
  const auto leak = [&](Floats value) HWY_ATTR {
    const Floats scaled = flush(narrow(hn::Mul(slope, flush(value))));
    return hn::IfThenElse(hn::Gt(scaled, value), scaled, value);
  };
  map_bf16(count, y, leak, x);
}

}  // namespace
}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ironsand::builtin {
namespace {

HWY_EXPORT(add_lines);
HWY_EXPORT(multiply_lines);
HWY_EXPORT(axpy_lines);
HWY_EXPORT(clamp_line);
HWY_EXPORT(leak_line);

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
  Param<double> scalar_factor{this, "scalar_factor", 3.0};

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
  Param<double> low{this, "low"};
  Param<double> high{this, "high"};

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
  Param<double> alpha{this, "alpha", 0.01};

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
  using Binary = void (*)(const bf16*, const bf16*, bf16*, std::int64_t);
  add_line_kernel("op_add_bf16", Binary(IRONSAND_DISPATCHER(add_lines)));
  add_line_kernel("op_multiply_bf16", Binary(IRONSAND_DISPATCHER(multiply_lines)));
  using Scaled = void (*)(const bf16*, const bf16*, bf16*, std::int64_t, float);
  add_line_kernel("op_axpy_bf16", Scaled(IRONSAND_DISPATCHER(axpy_lines)));
  using Limited = void (*)(const bf16*, bf16*, std::int64_t, float, float);
  add_line_kernel("op_clamp_bf16", Limited(IRONSAND_DISPATCHER(clamp_line)));
  using Sloped = void (*)(const bf16*, bf16*, std::int64_t, float);
  add_line_kernel("op_leaky_relu_bf16", Sloped(IRONSAND_DISPATCHER(leak_line)));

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
}  // namespace ironsand::builtin
#endif
