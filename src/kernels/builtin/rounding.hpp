#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "ironsand/core/bf16.hpp"
#include "ironsand/core/core_context.hpp"

namespace ironsand::builtin {

/// Every mode adds a bias to a float's bits and drops the low half. One bit chooses the bias: the
/// sign, or the last bit that is kept.
struct Bf16Rounding {
  std::uint32_t deciding_bit, if_set, if_clear;
};

constexpr Bf16Rounding bf16_rounding(Rounding mode) {
  constexpr std::uint32_t negative = 0x80000000, odd = 0x10000;
  constexpr std::uint32_t inward = 0, outward = 0xffff, tie_inward = 0x7fff, tie_outward = 0x8000;
  constexpr Bf16Rounding rules[] = {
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
  const Bf16Rounding rule = bf16_rounding(mode);
  return bf16::from_bits((bits + (bits & rule.deciding_bit ? rule.if_set : rule.if_clear)) >> 16);
}

/// `value / 2^shift`, for a shift from 0 to 62.
constexpr std::int64_t shift_rounding(std::int64_t value, int shift, Rounding mode) {
  if (shift == 0) return value;
  const std::int64_t half = std::int64_t{1} << (shift - 1), nearly_one = 2 * half - 1;
  const bool negative = value < 0, odd = (value >> shift & 1) != 0;
  const std::int64_t biases[] = {
      0,                          // floor
      nearly_one,                 // ceil
      negative ? nearly_one : 0,  // symmetric_floor
      negative ? 0 : nearly_one,  // symmetric_ceil
      half,                       // positive_inf
      half - 1,                   // negative_inf
      half - negative,            // symmetric_inf
      half - !negative,           // symmetric_zero
      half - !odd,                // conv_even
      half - odd,                 // conv_odd
  };
  return (value + biases[static_cast<int>(mode)]) >> shift;
}

/// An accumulator as an integer of at most 32 bits.
template <class T>
constexpr T saturate_to(std::int64_t value, Saturation mode) {
  if (mode == Saturation::none) return static_cast<T>(value);
  constexpr std::int64_t low = std::numeric_limits<T>::min(), high = std::numeric_limits<T>::max();
  const bool is_symmetric = mode == Saturation::symmetric && low < 0;
  return static_cast<T>(std::clamp(value, low + is_symmetric, high));
}

}  // namespace ironsand::builtin
