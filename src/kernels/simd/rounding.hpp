#pragma once

// A core narrows its accumulators in one of ten rounding modes, and may saturate. This header gives
// those rules for one value, in a form that the vector code can also apply to a whole vector.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "ironsand/core/bf16.hpp"
#include "ironsand/core/core_context.hpp"

namespace ironsand::builtin {

/// In the order of `Rounding`.
inline constexpr const char* rounding_names[] = {
    "floor",        "ceil",          "symmetric_floor", "symmetric_ceil", "positive_inf",
    "negative_inf", "symmetric_inf", "symmetric_zero",  "conv_even",      "conv_odd"};

/// Every mode adds a bias to a float's bits and drops the low half. One bit chooses the bias: the
/// sign, or the last bit that is kept.
struct RoundingRule {
  std::uint32_t deciding_bit, if_set, if_clear;
};

constexpr RoundingRule bf16_rounding(Rounding mode) {
  constexpr std::uint32_t negative = 0x80000000, odd = 0x10000;
  constexpr std::uint32_t inward = 0, outward = 0xffff, tie_inward = 0x7fff, tie_outward = 0x8000;
  constexpr RoundingRule rules[] = {
      {negative, outward, inward},           // floor
      {negative, inward, outward},           // ceil
      {negative, inward, inward},            // symmetric_floor
      {negative, outward, outward},          // symmetric_ceil
      {negative, tie_inward, tie_outward},   // positive_inf
      {negative, tie_outward, tie_inward},   // negative_inf
      {negative, tie_outward, tie_outward},  // symmetric_inf
      {negative, tie_inward, tie_inward},    // symmetric_zero
      {odd, tie_outward, tie_inward},        // conv_even
      {odd, tie_inward, tie_outward},        // conv_odd
  };
  return rules[static_cast<int>(mode)];
}

/// One value, as `Narrow` rounds a vector.
constexpr bf16 narrow_one(float value, Rounding mode) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if ((bits & 0x7fffffff) > 0x7f800000) return bf16::from_bits(0x7fc0);
  const RoundingRule rule = bf16_rounding(mode);
  return bf16::from_bits((bits + (bits & rule.deciding_bit ? rule.if_set : rule.if_clear)) >> 16);
}

/// The same for an integer that is shifted right by 0 to 30 bits. The sign is bit 31.
constexpr RoundingRule shift_rule(int shift, Rounding mode) {
  constexpr std::uint32_t negative = 0x80000000;
  if (shift == 0) return {negative, 0, 0};
  const std::uint32_t odd = 1U << shift, down = 0, up = odd - 1;
  const std::uint32_t tie_up = odd / 2, tie_down = tie_up - 1;
  const RoundingRule rules[] = {
      {negative, down, down},          // floor
      {negative, up, up},              // ceil
      {negative, up, down},            // symmetric_floor
      {negative, down, up},            // symmetric_ceil
      {negative, tie_up, tie_up},      // positive_inf
      {negative, tie_down, tie_down},  // negative_inf
      {negative, tie_down, tie_up},    // symmetric_inf
      {negative, tie_up, tie_down},    // symmetric_zero
      {odd, tie_up, tie_down},         // conv_even
      {odd, tie_down, tie_up},         // conv_odd
  };
  return rules[static_cast<int>(mode)];
}

/// `value / 2^shift`, for a shift from 0 to 30.
constexpr std::int64_t shift_rounding(std::int64_t value, int shift, Rounding mode) {
  const RoundingRule rule = shift_rule(shift, mode);
  const bool is_set = rule.deciding_bit >> 31 ? value < 0 : (value & rule.deciding_bit) != 0;
  return (value + (is_set ? rule.if_set : rule.if_clear)) >> shift;
}

/// What an accumulator is clamped to before it is cut to a narrower type.
struct IntegerRange {
  std::int32_t low = INT32_MIN, high = INT32_MAX;
};

template <class T>
constexpr IntegerRange range_of(Saturation mode) {
  if (mode == Saturation::none) return {};
  const bool is_symmetric = mode == Saturation::symmetric && std::numeric_limits<T>::is_signed;
  return {std::numeric_limits<T>::min() + is_symmetric, std::numeric_limits<T>::max()};
}

template <class T>
constexpr T saturate_to(std::int64_t value, Saturation mode) {
  if (mode == Saturation::none) return static_cast<T>(value);
  const IntegerRange range = range_of<T>(mode);
  return static_cast<T>(std::clamp<std::int64_t>(value, range.low, range.high));
}

}  // namespace ironsand::builtin
