#pragma once

// This is the rule by which a core narrows a float to a bfloat16, in each rounding mode. It comes
// before every kernel, in C too, so it uses no name that a -D flag might define.

#include <stdint.h>

#ifdef __cplusplus
#define IRONSAND_BITS_FUNCTION constexpr
#define IRONSAND_BITS_OF(type, from) __builtin_bit_cast(type, from)
#else
#define IRONSAND_BITS_FUNCTION static inline
#define IRONSAND_BITS_OF(type, from) \
  ((union {                          \
     __typeof__(from) a_;            \
     type b_;                        \
   }){from}                          \
       .b_)
#endif

/// Every mode adds a bias to a float's bits and drops the low half. One bit of the float chooses
/// between two biases: the sign, or the last bit that is kept.
struct ironsand_bfloat16_rule {
  uint32_t deciding_bit_, if_clear_, if_set_;
};

/// In the order of `ironsand::Rounding`.
#ifdef __cplusplus
inline constexpr
#else
static const
#endif
    struct ironsand_bfloat16_rule ironsand_bfloat16_rules[10] = {
        {0x80000000U, 0, 0xffff},       // floor
        {0x80000000U, 0xffff, 0},       // ceil
        {0x80000000U, 0, 0},            // symmetric_floor
        {0x80000000U, 0xffff, 0xffff},  // symmetric_ceil
        {0x80000000U, 0x8000, 0x7fff},  // positive_inf
        {0x80000000U, 0x7fff, 0x8000},  // negative_inf
        {0x80000000U, 0x8000, 0x8000},  // symmetric_inf
        {0x80000000U, 0x7fff, 0x7fff},  // symmetric_zero
        {0x10000U, 0x7fff, 0x8000},     // conv_even
        {0x10000U, 0x8000, 0x7fff},     // conv_odd
};

/// The bits of the bfloat16. `mode_` is the number of an `ironsand::Rounding`.
IRONSAND_BITS_FUNCTION uint16_t ironsand_round_bfloat16(float number_, unsigned mode_) {
  const uint32_t bits_ = IRONSAND_BITS_OF(uint32_t, number_);
  const struct ironsand_bfloat16_rule rule_ = ironsand_bfloat16_rules[mode_];
  const uint32_t bias_ = (bits_ & rule_.deciding_bit_) != 0 ? rule_.if_set_ : rule_.if_clear_;
  return (uint16_t)((bits_ & 0x7fffffffU) > 0x7f800000U ? 0x7fc0U : (bits_ + bias_) >> 16);
}

/// A float that rounds to the same bfloat16 as the double does. An inexact one is made odd, so that
/// it cannot be taken for a tie or for an exact value.
IRONSAND_BITS_FUNCTION float ironsand_odd_float(double number_) {
  const float near_ = (float)number_;
  uint32_t bits_ = IRONSAND_BITS_OF(uint32_t, near_);
  if ((bits_ & 1U) == 0 && (near_ < number_ || near_ > number_)) {
    bits_ += (near_ < number_) == (number_ > 0) ? 1U : ~0U;
  }
  return IRONSAND_BITS_OF(float, bits_);
}

/// To nearest with ties to even, as a compiler rounds a constant.
IRONSAND_BITS_FUNCTION uint16_t ironsand_nearest_bfloat16(double number_) {
  return ironsand_round_bfloat16(ironsand_odd_float(number_), 8);
}
