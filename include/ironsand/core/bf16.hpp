#pragma once

#include <bit>
#include <cstdint>

namespace ironsand {

/// A host bfloat16: the top half of a float. It converts to nearest, ties to even; a core's own
/// narrowing follows its rounding mode instead.
struct bf16 {
  bf16() = default;
  constexpr explicit bf16(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (wide & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<std::uint16_t>(is_nan ? (wide >> 16) | 0x40U
                                             : (wide + 0x7fffU + ((wide >> 16) & 1U)) >> 16);
  }

  static constexpr bf16 from_bits(std::uint16_t bits) { return std::bit_cast<bf16>(bits); }
  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

  std::uint16_t bits;
};

}  // namespace ironsand
