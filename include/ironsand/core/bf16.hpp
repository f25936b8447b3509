#pragma once

/// @file
/// The bfloat16 number type, for use in host code.

#include <bit>
#include <cstdint>

namespace ironsand {

/// A bfloat16 number, which is the upper 16 bits of a float. It has a float's range and 8 bits of
/// precision. Arithmetic on it is done in float.
struct bf16 {
  /// Leaves the value uninitialised, as for a float.
  bf16() = default;
  /// Rounds to the nearest bfloat16, with ties to even. A NaN stays a NaN. A core does not round
  /// this way by default: it follows its rounding mode.
  constexpr explicit bf16(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (wide & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<std::uint16_t>(is_nan ? (wide >> 16) | 0x40U
                                             : (wide + 0x7fffU + ((wide >> 16) & 1U)) >> 16);
  }

  /// Returns the number that has this bit pattern, with no conversion.
  static constexpr bf16 from_bits(std::uint16_t bits) { return std::bit_cast<bf16>(bits); }
  /// Widens to a float, which is always exact.
  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

  /// The sign, 8 bits of exponent and 7 bits of fraction, from the highest bit down.
  std::uint16_t bits;
};

}  // namespace ironsand
