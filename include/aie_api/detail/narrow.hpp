#pragma once

// This takes an accumulator's lanes to those of a vector. It rounds and saturates as the core's
// modes ask.

#include "lanes.hpp"

namespace aie::detail {

/// Every mode adds a bias and drops the low bits. One bit of the value chooses between two biases,
/// each counted in halves of the dropped range and then less `short_by`.
struct rounding_rule {
  struct bias {
    uint8 halves;
    uint8 short_by;
    template <class T>
    constexpr T at(unsigned shift) const {
      return shift == 0 ? T(0) : static_cast<T>((T(halves) << (shift - 1)) - short_by);
    }
  };
  /// Whether the last bit that is kept chooses, rather than the sign.
  bool by_parity;
  bias if_clear;
  bias if_set;
};

constexpr rounding_rule::bias down{0, 0}, up{2, 1}, tie_down{1, 1}, tie_up{1, 0};

/// For two's complement, in the order of `ironsand::Rounding`.
inline constexpr rounding_rule integer_rules[] = {
    {false, down, down},       {false, up, up},           {false, down, up},
    {false, up, down},         {false, tie_up, tie_up},   {false, tie_down, tie_down},
    {false, tie_up, tie_down}, {false, tie_down, tie_up}, {true, tie_down, tie_up},
    {true, tie_up, tie_down}};

/// The nearest bfloat16 numbers in the mode's sense, in the high halves of the lanes.
template <class Floats>
IRONSAND_INLINE Floats round_to_bfloat16(const Floats& value,
                                         ironsand::Rounding mode = ironsand::this_core().rounding) {
  const ironsand_bfloat16_rule rule = ironsand_bfloat16_rules[static_cast<unsigned>(mode)];
  const auto bits = view<uint32>(value);
  const auto is_clear = ones_where_zero(bits & rule.deciding_bit_);
  const auto rounded = bits + rule.if_set_ + (is_clear & (rule.if_clear_ - rule.if_set_));
#ifdef __clang__
  // NOLINTNEXTLINE(misc-redundant-expression): true of NaN alone.
  const auto is_nan = view<uint32>(value != value);
#else
  const auto is_nan = view<uint32>(view<int32>(0x7f800000U - (bits & 0x7fffffffU)) >> 31);
#endif
  return view<float>((rounded & ~is_nan) | (is_nan & 0x7fc00000U));
}

/// `value / 2^shift`, for a shift less than the lanes' width by 2 or more.
template <class Simd>
IRONSAND_INLINE Simd shift_and_round(const Simd& value, unsigned shift) {
  using lane = lane_in<Simd>;
  const rounding_rule rule = integer_rules[static_cast<unsigned>(ironsand::this_core().rounding)];
  const Simd kept = value >> shift;
  const Simd dropped = value & ((lane(1) << shift) - 1);
  const lane deciding_bit = rule.by_parity ? 1 : std::numeric_limits<lane>::min();
  const Simd is_clear = (Simd)((kept & deciding_bit) == 0);
  const auto if_set = rule.if_set.at<lane>(shift);
  return kept +
         ((dropped + if_set + (is_clear & (rule.if_clear.at<lane>(shift) - if_set))) >> shift);
}

struct bounds {
  int64_t low, high;
};

template <class T>
constexpr bounds bounds_of = [] {
  constexpr bool is_signed = std::is_signed_v<lane_of<T>>;
  constexpr auto high = static_cast<int64_t>(~uint64_t{0} >> (64 - type_bits_v<T> + is_signed));
  return bounds{is_signed ? -high - 1 : 0, high};
}();

/// What lanes of type `Lane` are held to on their way to `T`.
template <class T, class Lane>
IRONSAND_INLINE bounds saturation_bounds() {
  constexpr bounds widest = bounds_of<Lane>;
  constexpr bounds own = bounds_of<T>;
  const ironsand::Saturation mode = ironsand::this_core().saturation;
  if (mode == ironsand::Saturation::none) return widest;
  return {own.low < 0 && mode == ironsand::Saturation::symmetric ? own.low + 1 : own.low,
          own.high < widest.high ? own.high : widest.high};
}

template <class T, class Simd>
IRONSAND_INLINE auto saturate(const Simd& value) {
  using lane = lane_in<Simd>;
  constexpr unsigned N = count_of<Simd>;
  const bounds limit = saturation_bounds<T, lane>();
  return convert<lane_of<T>>(
      lesser(greater(value, splat<N>(lane(limit.low))), splat<N>(lane(limit.high))));
}

/// One lane, for any shift; a negative one is to the left.
template <class T>
IRONSAND_OUT_OF_LINE int64_t narrow_one(int64_t value, int shift) {
  require(shift > -32 && shift < 63, "a shift is outside -31 to 62");
  const bounds limit = saturation_bounds<T, int64_t>();
  if (shift >= 0) {
    value = shift_and_round(simd<int64_t, 1>{value}, shift)[0];
  } else {
    if (limit.high != bounds_of<int64_t>.high) {
      if (value > limit.high >> -shift) return limit.high;
      if (value < limit.low >> -shift) return limit.low;
    }
    value = static_cast<int64_t>(static_cast<uint64_t>(value) << -shift);
  }
  return value < limit.low ? limit.low : value > limit.high ? limit.high : value;
}

/// Shift, round and saturate: accumulator lanes to those of the integer type `T`.
template <class T, class Simd>
IRONSAND_INLINE auto narrow(const Simd& value, int shift) {
  if (static_cast<unsigned>(shift) < (sizeof(lane_in<Simd>) == 4 ? 30 : max_shift + 1)) {
    return saturate<T>(shift == 0 ? value : shift_and_round(value, shift));
  }
  IRONSAND_HAZARD_IF(shift < min_shift || shift > max_shift,
                     "narrows an accumulator with a shift outside -4 to 59",
                     "the device has no such shift; do it in two steps")
  const Simd wide = value;
  simd<lane_of<T>, count_of<Simd>> narrowed{};
  for (unsigned i = 0; i < count_of<Simd>; ++i) {
    narrowed[i] = static_cast<lane_of<T>>(narrow_one<T>(wide[i], shift));
  }
  return narrowed;
}

}  // namespace aie::detail
