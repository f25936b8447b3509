// A core's bf16 arithmetic, with the same bits on every target. Included once for each target.

#if defined(IRONSAND_BF16_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IRONSAND_BF16_INL_H
#undef IRONSAND_BF16_INL_H
#else
#define IRONSAND_BF16_INL_H
#endif

#include <hwy/highway.h>

#include <cmath>
#include <cstdint>
#include <cstring>

#include "ironsand/core/bf16.hpp"
#include "kernels/simd/rounding.hpp"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using WordTag = hn::Rebind<std::uint32_t, FloatTag>;
using IntTag = hn::Rebind<std::int32_t, FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Words = hn::Vec<WordTag>;
using Ints = hn::Vec<IntTag>;

/// Of 32 bits each: 1, 4, 8 or 16.
constexpr std::int64_t lanes = hn::MaxLanes(FloatTag());

HWY_INLINE Floats splat(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Words splat_word(std::uint32_t value) { return hn::Set(WordTag(), value); }
HWY_INLINE Ints splat_int(std::int32_t value) { return hn::Set(IntTag(), value); }
HWY_INLINE Words bits_of(Floats value) { return hn::BitCast(WordTag(), value); }
HWY_INLINE Floats from_bits(Words bits) { return hn::BitCast(FloatTag(), bits); }

/// `lanes` values, exactly.
HWY_INLINE Floats widen(const bf16* from) {
  const auto halves = hn::LoadU(hn::Rebind<std::uint16_t, FloatTag>(), &from->bits);
  return from_bits(hn::ShiftLeft<16>(hn::PromoteTo(WordTag(), halves)));
}

/// Denormals as zeros of the same sign, which is how the multiplier and the adder see them.
HWY_INLINE Floats flush(Floats value) {
  const Words bits = bits_of(value);
  const auto is_tiny = hn::Eq(hn::And(bits, splat_word(0x7f800000)), hn::Zero(WordTag()));
  return from_bits(hn::AndNot(hn::IfThenElseZero(is_tiny, splat_word(0x7fffffff)), bits));
}

/// Every NaN as the same one, since processors disagree on the sign and payload that they make.
HWY_INLINE Floats canonical(Floats value) {
  return hn::IfThenElse(hn::IsNaN(value), from_bits(splat_word(0x7fc00000)), value);
}

/// Stores `lanes` values that are already bf16 numbers.
HWY_INLINE void store_bf16(Floats value, bf16* to) {
  const hn::Rebind<std::int16_t, FloatTag> halves;
  const Ints high = hn::ShiftRight<16>(hn::BitCast(IntTag(), value));
  hn::StoreU(hn::DemoteTo(halves, high), halves, reinterpret_cast<std::int16_t*>(to));
}

/// Rounds floats to bf16 numbers, which stay in float lanes. Denormals are rounded, not flushed.
class Narrow {
 public:
  explicit Narrow(Rounding mode) : Narrow(bf16_rounding(mode)) {}

  HWY_INLINE Floats operator()(Floats value) const {
    const Words bits = bits_of(value);
    const Words bias = hn::IfThenElse(hn::TestBit(bits, deciding_bit_), if_set_, if_clear_);
    const Words rounded = hn::And(hn::Add(bits, bias), splat_word(0xffff0000));
    return hn::IfThenElse(hn::IsNaN(value), from_bits(splat_word(0x7fc00000)), from_bits(rounded));
  }

 private:
  explicit Narrow(RoundingRule rule)
      : deciding_bit_(splat_word(rule.deciding_bit)),
        if_set_(splat_word(rule.if_set)),
        if_clear_(splat_word(rule.if_clear)) {}

  Words deciding_bit_, if_set_, if_clear_;
};

/// `a * b + c` with one rounding, whether or not the target has the instruction.
HWY_INLINE Floats fused(Floats a, Floats b, Floats c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  float x[lanes], y[lanes], z[lanes];
  hn::StoreU(a, FloatTag(), x);
  hn::StoreU(b, FloatTag(), y);
  hn::StoreU(c, FloatTag(), z);
  for (int i = 0; i < lanes; ++i) z[i] = std::fma(x[i], y[i], z[i]);
  return hn::LoadU(FloatTag(), z);
#endif
}

/// `fused` with subnormal operands and results as zeros, for use under `FlushSubnormals`.
HWY_INLINE Floats flushed_fused(Floats a, Floats b, Floats c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  return flush(fused(flush(a), flush(b), flush(c)));
#endif
}

/// The first `count` values, which are fewer than `lanes`, and then zeros.
HWY_INLINE Floats widen_first(const bf16* from, std::int64_t count) {
  bf16 padded[lanes] = {};
  std::memcpy(padded, from, count * sizeof(bf16));
  return widen(padded);
}

/// `out[i] = function(inputs[i]...)`, where `function` maps `Floats` to bf16 numbers. A lambda
/// needs `HWY_ATTR` after its parameters. `out` may be one of the inputs.
template <class Function, class... Inputs>
HWY_INLINE void map_bf16(std::int64_t count, bf16* out, const Function& function,
                         const Inputs*... inputs) {
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) store_bf16(function(widen(inputs + i)...), out + i);
  if (lanes == 1 || i >= count) return;
  bf16 rest[lanes];
  store_bf16(function(widen_first(inputs + i, count - i)...), rest);
  std::memcpy(out + i, rest, (count - i) * sizeof(bf16));
}

/// Calls `step(tag, i)` for each vector of `T` in `count` elements, and then with a tag of one lane
/// for each element that is left.
template <class T, class Step>
HWY_INLINE void for_each_vector(std::int64_t count, const Step& step) {
  const hn::ScalableTag<T> whole;
  const std::int64_t width = hn::MaxLanes(whole);
  const std::int64_t covered = count - count % width;
  for (std::int64_t i = 0; i < covered; i += width) step(whole, i);
  for (std::int64_t i = 0; i < count % width; ++i) step(hn::CappedTag<T, 1>(), covered + i);
}

/// The greatest of `start` and the values, passing over NaN. Either zero gives +0.
HWY_INLINE float greatest_bf16(const bf16* from, std::int64_t count, float start) {
  Floats partial = splat(start);
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const Floats next = widen(from + i);
    partial = hn::IfThenElse(hn::Gt(next, partial), next, partial);
  }
  float greatest = hn::GetLane(hn::MaxOfLanes(FloatTag(), partial));
  for (; i < count; ++i) greatest = from[i] > greatest ? from[i] : greatest;
  return greatest + 0.0F;
}

/// Adds up `count` partial sums, a power of two, by halves; `partial` is overwritten. A sum is the
/// same on every target if element `i` goes to `partial[i % count]` and `count` is at least 16.
HWY_INLINE float sum_by_halves(float* partial, int count) {
  for (int half = count / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) partial[i] += partial[i + half];
  }
  return partial[0];
}

}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
