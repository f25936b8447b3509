#pragma once

/// @file
/// Conversions between floats and fixed point, and between widths of integers, and casts that keep
/// the bits.

#include "accum.hpp"

namespace aie {
namespace detail {

IRONSAND_INLINE float power_of_two(int exponent) {
  require(exponent > -127 && exponent < 128, "a shift is outside -126 to 127");
  return bits_as<float>(static_cast<uint32>(exponent + 127) << 23);
}

/// `value * 2^shift` within the bounds of `T`, rounded down or else to nearest with ties toward
/// zero. NaN gives 0.
template <class T, bool rounds_down, class Floats>
IRONSAND_INLINE auto float_to_integer(const Floats& value, int shift) {
  constexpr unsigned N = count_of<Floats>;
  // A float cannot hold the bounds of 32 bits.
  using real = std::conditional_t<(type_bits_v<T> < 32), float, double>;
  using whole = std::conditional_t<std::is_same_v<T, uint32>, int64_t, int32>;
  // NOLINTNEXTLINE(misc-redundant-expression): false of NaN alone.
  auto scaled = convert<real>(value == value ? value : Floats{}) * real(power_of_two(shift));
  scaled =
      lesser(greater(scaled, splat<N>(real(bounds_of<T>.low))), splat<N>(real(bounds_of<T>.high)));
  const auto truncated = convert<whole>(scaled);
  const auto rest = scaled - convert<real>(truncated);
  // A true comparison is -1.
  if constexpr (rounds_down) {
    return convert<lane_of<T>>(truncated + convert<whole>(rest < 0));
  } else {
    return convert<lane_of<T>>(truncated + convert<whole>(rest < real(-0.5)) -
                               convert<whole>(rest > real(0.5)));
  }
}

template <class Asked, class From, class Real, class Complex>
using asked_or = std::conditional_t<!std::is_void_v<Asked>, Asked,
                                    std::conditional_t<is_complex_v<From>, Complex, Real>>;

}  // namespace detail

/// Returns `value * 2^shift` as integers, which are int32 unless `To` says otherwise. From bfloat16
/// to int16 or int32 it rounds down, and int16 keeps the low half of the int32. Every other
/// conversion rounds to nearest with ties toward zero, and saturates. A NaN gives 0.
template <class To = void, class T, unsigned N>
IRONSAND_INLINE auto to_fixed(const vector<T, N>& value, int shift = 0) {
  static_assert(detail::is_floating_point_v<T>, "to_fixed takes floats");
  detail::count_float_steps(N, 4);
  using R = detail::asked_or<To, T, int32, cint32>;
  const auto lanes = detail::lanes(value);
  if constexpr (std::is_same_v<T, bfloat16> &&
                (std::is_same_v<R, int16> || std::is_same_v<R, int32>)) {
    return detail::from_lanes<vector<R, N>>(
        detail::convert<R>(detail::float_to_integer<int32, true>(lanes, shift)));
  } else {
    return detail::from_lanes<vector<R, N>>(
        detail::float_to_integer<detail::part_of<R>, false>(lanes, shift));
  }
}

/// Returns one number times `2^shift` as an integer. It rounds to nearest with ties toward zero,
/// and saturates.
template <class To = void, detail::Number T>
IRONSAND_INLINE auto to_fixed(T value, int shift = 0) {
  IRONSAND_REFUSE_IF(
      fixed_type, !detail::is_complex_v<T> && !detail::is_one_of_v<To, void, int8, int16, int32>);
  if constexpr (detail::is_complex_v<T>) {
    return to_fixed<To>(broadcast<T, 4>(value), shift).get(0);
  } else {
    using R = detail::asked_or<To, float, int32, void>;
    detail::count_float_steps(1, 4);
    return R(detail::float_to_integer<R, false>(detail::splat<2>(float(value)), shift)[0]);
  }
}

/// Returns `value / 2^shift` for a vector or an accumulator of integers. The lanes are `float`
/// unless `To` says otherwise.
template <class To = void, detail::Register From>
IRONSAND_INLINE auto to_float(const From& value, int shift = 0) {
  static_assert(From::is_integral(), "to_float takes integers");
  IRONSAND_REFUSE_IF(accumulator_to_bfloat16, Accum<From> && std::is_same_v<To, bfloat16>);
  detail::count_float_steps(From::size(), 4);
  using R = detail::asked_or<To, typename From::value_type, float, cfloat>;
  return detail::rounded<vector<R, From::size()>>(detail::convert<float>(detail::lanes(value)) *
                                                  detail::power_of_two(-shift));
}

/// Returns one integer divided by `2^shift`, as a float.
template <class To = void, detail::Number T>
IRONSAND_INLINE auto to_float(T value, int shift = 0) {
  using From = std::conditional_t<detail::is_complex_v<T>, T, int32>;
  return to_float<To>(broadcast<From, 8>(value), shift).get(0);
}

/// Returns the same bits as a vector of `To`, or as an accumulator if `To` is a tag. The number of
/// lanes changes to fit.
template <class To, detail::Register From>
IRONSAND_INLINE auto vector_cast(const From& value) {
  return detail::bits_as<decltype(zeros<To, From::bits() / detail::type_bits_v<To>>())>(value);
}

/// Widens each integer to twice its bits.
template <Vector V>
IRONSAND_INLINE auto unpack(const V& value) {
  return value.unpack();
}

/// Narrows each integer to half its bits, wrapping or saturating in the core's mode.
template <Vector V>
IRONSAND_INLINE auto pack(const V& value) {
  return value.pack();
}

}  // namespace aie
