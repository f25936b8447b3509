// Elementary functions with the same bits on every target. Included once for each target.

#if defined(IRONSAND_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IRONSAND_MATH_INL_H
#undef IRONSAND_MATH_INL_H
#else
#define IRONSAND_MATH_INL_H
#endif

#include "kernels/simd/bf16-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {

/// `x` within `[low, high]`; NaN gives `low`. `Min` and `Max` treat NaN differently by target.
HWY_INLINE Floats clamped(Floats x, float low, float high) {
  x = hn::IfThenElse(hn::Gt(x, splat(low)), x, splat(low));
  return hn::IfThenElse(hn::Lt(x, splat(high)), x, splat(high));
}

/// 2 to the `x`, within 4e-6 of its size. Results below the normal floats are zero.
HWY_INLINE Floats exp2_of(Floats x) {
  // Adding 1.5 * 2^23 leaves the nearest whole number in the low bits.
  const Floats shifter = splat(12582912.0F);
  const Floats limited = clamped(x, -126, 128);
  const Floats shifted = hn::Add(limited, shifter);
  const Floats fraction = hn::Sub(limited, hn::Sub(shifted, shifter));
  Floats power = splat(1.3333558e-3F);
  power = fused(power, fraction, splat(9.6181291e-3F));
  power = fused(power, fraction, splat(5.5504109e-2F));
  power = fused(power, fraction, splat(2.4022651e-1F));
  power = fused(power, fraction, splat(6.9314718e-1F));
  power = fused(power, fraction, splat(1));
  const Floats result = from_bits(hn::Add(bits_of(power), hn::ShiftLeft<23>(bits_of(shifted))));
  return hn::IfThenElse(hn::IsNaN(x), x, hn::IfThenZeroElse(hn::Lt(x, splat(-126)), result));
}

/// Within 3e-5 of its size, which is far less than a step of bf16.
HWY_INLINE Floats tanh_of(Floats x) {
  const Floats size = hn::Abs(x);
  const Floats decay = exp2_of(hn::Mul(size, splat(-2.8853901F)));
  const Floats far = hn::Div(hn::Sub(splat(1), decay), hn::Add(splat(1), decay));
  // Near zero that difference cancels, and the series is short.
  const Floats square = hn::Mul(size, size);
  const Floats series = fused(fused(square, splat(2.0F / 15), splat(-1.0F / 3)), square, splat(1));
  return hn::CopySignToAbs(hn::IfThenElse(hn::Lt(size, splat(0.2F)), hn::Mul(size, series), far),
                           x);
}

}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
