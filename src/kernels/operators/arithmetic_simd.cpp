// The kernels of sums, products and rectifiers, element by element.

#include <algorithm>

#include "core/prefetch.hpp"
#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"
#include "kernels/simd/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/operators/arithmetic_simd.cpp"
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
  for (; i + width <= count; i += width) {
    prefetch_ahead(a + i);
    prefetch_ahead(b + i);
    step(a + i, b + i, y + i);
  }
  if (i == count) return;
  bf16 last[3][width] = {};
  std::copy(a + i, a + count, last[0]);
  std::copy(b + i, b + count, last[1]);
  step(last[0], last[1], last[2]);
  std::copy_n(last[2], count - i, y + i);
}
#endif

template <class Function>
HWY_INLINE Cycles combine_lines(Read<bf16> a, Read<bf16> b, Written<bf16> y, std::int64_t count,
                                const Function& function) {
  if (!all_hold(count, a, b, y)) return {};
  combine(a.data(), b.data(), y.data(), count, function);
  return count / elements_per_cycle;
}

HWY_FLATTEN Cycles add_lines(Read<bf16> a, Read<bf16> b, Written<bf16> y, std::int64_t count) {
  return combine_lines(a, b, y, count,
                       [](Floats left, Floats right) HWY_ATTR { return hn::Add(left, right); });
}

HWY_FLATTEN Cycles multiply_lines(Read<bf16> a, Read<bf16> b, Written<bf16> y, std::int64_t count) {
  return combine_lines(a, b, y, count,
                       [](Floats left, Floats right) HWY_ATTR { return hn::Mul(left, right); });
}

HWY_FLATTEN Cycles axpy_lines(Read<bf16> a, Read<bf16> b, Written<bf16> y, std::int64_t count,
                              float factor) {
  const Floats scale = flush(splat(bf16(factor)));
  return combine_lines(a, b, y, count, [&](Floats left, Floats right) HWY_ATTR {
    return fused(scale, left, right);
  });
}

Cycles clamp_line(Read<bf16> x, Written<bf16> y, std::int64_t count, float low, float high) {
  if (!all_hold(count, x, y)) return {};
  const Narrow narrow(Rounding::conv_even);
  const Floats floor = narrow(splat(low)), ceiling = narrow(splat(high));
  const auto limit = [&](Floats value) HWY_ATTR {
    value = hn::IfThenElse(hn::Lt(value, floor), floor, value);
    return hn::IfThenElse(hn::Gt(value, ceiling), ceiling, value);
  };
  map_bf16(count, y.data(), limit, x.data());
  return count / elements_per_cycle;
}

Cycles leak_line(Read<bf16> x, Written<bf16> y, std::int64_t count, float alpha) {
  if (!all_hold(count, x, y)) return {};
  const Narrow narrow(Rounding::conv_even);
  const Floats slope = narrow(splat(alpha));
  const auto leak = [&](Floats value) HWY_ATTR {
    const Floats scaled = flush(narrow(hn::Mul(slope, flush(value))));
    return hn::IfThenElse(hn::Gt(scaled, value), scaled, value);
  };
  map_bf16(count, y.data(), leak, x.data());
  return count / elements_per_cycle;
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

}  // namespace

void add_arithmetic_kernels(Registry& registry) {
  registry.add("op_add_bf16", IRONSAND_SIMD_CODE(add_lines), counted_steps({6, 3}),
               Twin{"elementwise", "add"});
  registry.add("op_multiply_bf16", IRONSAND_SIMD_CODE(multiply_lines), counted_steps({3, 1.5}),
               Twin{"elementwise", "multiply"});
  registry.add("op_axpy_bf16", IRONSAND_SIMD_CODE(axpy_lines), counted_steps({5, 2.5}),
               Twin{"elementwise", "axpy"});
  registry.add("op_clamp_bf16", IRONSAND_SIMD_CODE(clamp_line), counted_steps({1, 1}),
               Twin{"elementwise", "clamp"});
  registry.add("op_leaky_relu_bf16", IRONSAND_SIMD_CODE(leak_line), counted_steps({4, 2}),
               Twin{"elementwise", "leaky_relu"});
}

}  // namespace ironsand::builtin
#endif
