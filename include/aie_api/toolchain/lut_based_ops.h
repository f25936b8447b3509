#pragma once

/// @file
/// Stands in for the header of this name in mlir-aie's runtime library. It has exp, 1/x and tanh in
/// bfloat16, and gives the same values as that library's lookup tables.

#include "../aie.hpp"

namespace aie::detail {

/// `e^(step * i)` for `i` below `Count`, to the nearest bfloat16, held to the largest power
/// of `e` that is finite.
template <unsigned Count>
constexpr std::array<uint16, Count> powers_of_e(double step) {
  double ratio = 1;
  double term = 1;
  for (int k = 1; k < 30; ++k) ratio += term *= step / k;
  std::array<uint16, Count> table{};
  double power = 1;
  for (uint16& entry : table) {
    entry = ironsand_nearest_bfloat16(power);
    if (power * ratio < 3e38) power *= ratio;
  }
  return table;
}

inline constexpr auto exp_of_whole = powers_of_e<128>(1);
inline constexpr auto exp_of_negative_whole = powers_of_e<129>(-1);
inline constexpr auto exp_of_fraction = powers_of_e<256>(1.0 / 256);

/// Slope and offset from 0 upward, a quarter wide each. The function is odd.
inline constexpr float tanh_segments[16][2] = {{1, 0},
                                               {0x1.bcp-1F, 0x1.f8p-6F},
                                               {0x1.62p-1F, 0x1.eap-4F},
                                               {0x1.02p-1F, 0x1.0ap-2F},
                                               {0x1.64p-2F, 0x1.aap-2F},
                                               {0x1.d6p-3F, 0x1.2p-1F},
                                               {0x1.2ap-3F, 0x1.6p-1F},
                                               {0x1.78p-4F, 0x1.9p-1F},
                                               {0x1.cep-5F, 0x1.b4p-1F},
                                               {0x1.22p-5F, 0x1.ccp-1F},
                                               {0x1.5cp-6F, 0x1.dep-1F},
                                               {0x1.ap-7F, 0x1.eap-1F},
                                               {0x1.ecp-8F, 0x1.f2p-1F},
                                               {0x1.4ep-8F, 0x1.f6p-1F},
                                               {0x1.74p-9F, 0x1.fap-1F},
                                               {0, 1}};

}  // namespace aie::detail

/// Approximates `exp(x)` in each lane, as the product of table entries for the whole part of `x`
/// and for its fraction. `x` is taken as 8.8 fixed point, so it wraps outside -128 to 128.
IRONSAND_INLINE v16accfloat getExpBf16(v16bfloat16 x) {
  using namespace aie::detail;
  const auto fixed = aie::to_fixed<int16>(x, 8);
  count_lookup(16);
  count_lookup(16);
  v16uint16 wholes;
  v16uint16 fractions;
  for (unsigned i = 0; i < 16; ++i) {
    const int whole = fixed[i] >> 8;
    wholes[i] = whole < 0 ? exp_of_negative_whole[-whole] : exp_of_whole[whole];
    fractions[i] = exp_of_fraction[fixed[i] & 255];
  }
  return aie::mul(v16bfloat16(wholes), v16bfloat16(fractions));
}

/// Approximates `1 / x` as a bfloat16. The sign of `x` is dropped.
inline bfloat16 getInvBf16(float x) {
  const uint32 near = (aie::detail::bits_as<uint32>(x) + 0x8000U) >> 16;
  const uint32 mantissa = 128 + (near & 127U);
  // 256 for a power of two, which carries into the exponent.
  const uint32 inverse = (2 * 32768 + mantissa) / (2 * mantissa);
  const uint32 exponent = 252 - (near >> 7 & 255U);
  return aie::detail::bits_as<bfloat16>(static_cast<uint16>((exponent << 7) + inverse));
}

/// Approximates the hyperbolic tangent of each lane by 32 straight segments between -4 and 4.
/// Beyond those it gives -1 or 1.
IRONSAND_INLINE v16bfloat16 getTanhBf16(v16bfloat16 x) {
  const auto quarters = aie::clamp(aie::to_fixed<int32>(x, 2), -16, 15);
  aie::detail::count_lookup(32);
  v16float slopes;
  v16float offsets;
  for (unsigned i = 0; i < 16; ++i) {
    const bool is_negative = quarters[i] < 0;
    const auto& [slope, offset] =
        aie::detail::tanh_segments[is_negative ? ~quarters[i] : quarters[i]];
    slopes[i] = slope;
    offsets[i] = is_negative ? 0 - offset : offset;
  }
  // Every slope is a bfloat16.
  return aie::mac(v16accfloat(offsets),
                  aie::detail::from_lanes<v16bfloat16>(aie::detail::lanes(slopes)), x)
      .to_vector<bfloat16>();
}
