#pragma once

// These are the device's approximate functions, for one lane. Users' kernels and the built-in ones
// both call them, so they take plain floats and read no state of the core. They are always inlined,
// so that a loop over them can be vectorised.

#include "../../ironsand/core/core_context.hpp"
#include "round_bfloat16.h"

namespace aie::detail {

constexpr uint32_t bits_of_float(float value) { return __builtin_bit_cast(uint32_t, value); }
constexpr float float_of_bits(uint32_t bits) { return __builtin_bit_cast(float, bits); }

/// The vector unit takes a denormal as a zero of the same sign.
constexpr float flush_denormal(float value) {
  const uint32_t bits = bits_of_float(value);
  return float_of_bits((bits & 0x7f800000U) == 0 ? bits & 0x80000000U : bits);
}

constexpr float to_bfloat16(float value, ironsand::Rounding mode) {
  return float_of_bits(uint32_t{ironsand_round_bfloat16(value, static_cast<unsigned>(mode))} << 16);
}

/// NPU2's instruction, whose result is a bfloat16. Its bits are not published, so this model is
/// fitted to measurements of its error, which is 6% near zero and 49% at -100. The input is cut to
/// a bfloat16, and the result runs straight between whole powers of two.
[[gnu::always_inline]] constexpr float coarse_exp2(float x) {
  const float cut = float_of_bits(bits_of_float(flush_denormal(x)) & 0xffff0000U);
  const float raised = cut > -127 ? cut : -127;
  const float scaled = (raised < 128 ? raised : 128) * 128;
  const auto truncated = static_cast<int32_t>(scaled);
  const int32_t fixed = truncated - (static_cast<float>(truncated) > scaled ? 1 : 0);
  const float power = flush_denormal(float_of_bits(static_cast<uint32_t>(fixed + 127 * 128) << 16));
  return (bits_of_float(x) & 0x7fffffffU) > 0x7f800000U ? float_of_bits(0x7fc00000U) : power;
}

/// The steps that the functions below take on bfloat16 numbers. A product stays in an accumulator
/// until it is narrowed.
struct bfloat16_steps {
  ironsand::Rounding mode;

  static constexpr float constant(float value) {
    return to_bfloat16(value, ironsand::Rounding::conv_even);
  }
  static constexpr float times(float a, float b) {
    return flush_denormal(flush_denormal(a) * flush_denormal(b));
  }
  constexpr float narrow(float value) const { return to_bfloat16(value, mode); }
};

/// The same on floats. Their product is put together from bfloat16 parts, which are found by
/// subtraction, so an infinite factor gives NaN.
struct float_steps {
  static constexpr float constant(float value) { return value; }
  static constexpr float times(float a, float b) {
    const bool has_infinity = (bits_of_float(a) & 0x7fffffffU) == 0x7f800000U ||
                              (bits_of_float(b) & 0x7fffffffU) == 0x7f800000U;
    return has_infinity ? float_of_bits(0x7fc00000U) : bfloat16_steps::times(a, b);
  }
  static constexpr float narrow(float value) { return value; }
};

/// Improves a guess at `1 / x` by a step with tuned constants, and then by one of Newton's.
template <class Steps>
[[gnu::always_inline]] constexpr float refine_inverse(float x, float guess, const Steps& steps) {
  const float correction = steps.narrow(1.436142F - Steps::times(x, guess));
  const float corrected = steps.narrow(Steps::times(correction, guess));
  const float negated = steps.narrow(-Steps::times(corrected, Steps::constant(1.9395974F)));
  return steps.narrow(-Steps::times(negated, steps.narrow(2 + Steps::times(negated, x))));
}

/// Guesses `1 / sqrt(x)` from half of the bits of `x`, and improves that by one tuned step.
template <class Steps>
[[gnu::always_inline]] constexpr float approximate_invsqrt(float x, ironsand::Rounding mode,
                                                           const Steps& steps) {
  constexpr float scale = 0.703952253F;
  constexpr float offset = scale * 2.38924456F;
  // The halving is a shift out of an accumulator, so an odd number is a tie in the core's mode.
  const auto bits = static_cast<int32_t>(bits_of_float(x));
  const ironsand_bfloat16_rule rule = ironsand_bfloat16_rules[static_cast<unsigned>(mode)];
  const bool by_parity = rule.deciding_bit_ != 0x80000000U;
  const bool is_set = by_parity ? (bits & 2) != 0 : bits < 0;
  const bool goes_outward = (is_set ? rule.if_set_ : rule.if_clear_) >= 0x8000;
  const bool goes_up = goes_outward != (!by_parity && bits < 0);
  const auto half = static_cast<uint32_t>((bits >> 1) + (goes_up ? bits & 1 : 0));

  const float guess = steps.narrow(float_of_bits(0x5f1ffff9U - half));
  const float scaled = steps.narrow(Steps::times(x, Steps::constant(scale)));
  const float square = steps.narrow(Steps::times(guess, guess));
  return steps.narrow(Steps::times(guess, steps.narrow(offset - Steps::times(scaled, square))));
}

/// `aie::inv` of a bfloat16, on both devices. Every step is narrowed in the core's mode.
[[gnu::always_inline]] constexpr float bfloat16_inv(float x, ironsand::Rounding mode) {
  return refine_inverse(x, float_of_bits(0x7eb50000U - bits_of_float(x)), bfloat16_steps{mode});
}

/// `aie::invsqrt` of a bfloat16, on both devices.
[[gnu::always_inline]] constexpr float bfloat16_invsqrt(float x, ironsand::Rounding mode) {
  return approximate_invsqrt(x, mode, bfloat16_steps{mode});
}

/// `aie::inv` of a vector of floats on NPU1.
[[gnu::always_inline]] constexpr float npu1_inv(float x) {
  return refine_inverse(x, float_of_bits(0x7eb53567U - bits_of_float(x)), float_steps{});
}

/// `aie::invsqrt` of a vector of floats on NPU1, which is wrong by up to 6.5e-4 of its size.
[[gnu::always_inline]] constexpr float npu1_invsqrt(float x, ironsand::Rounding mode) {
  return approximate_invsqrt(x, mode, float_steps{});
}

}  // namespace aie::detail
