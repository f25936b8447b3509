#pragma once

/// @file
/// Square roots, inverses, `tanh` and `exp2`, and the forms of the vector functions that take
/// single floats. Where the device's approximation is published, the same steps are taken here.

#include <initializer_list>

#include "detail/approximations.hpp"
#include "multiply.hpp"

namespace aie {
namespace detail {

template <class T>
concept RealFloat = Number<T> && is_floating_point_v<T> && !is_complex_v<T>;

/// Applies `function` to each lane. It works on an array, where the compiler vectorises the loop.
template <class Floats, class Function>
IRONSAND_INLINE Floats map_lanes(const Floats& value, const Function& function) {
  struct {
    float at[count_of<Floats>];
  } each;
  __builtin_memcpy(&each, &value, sizeof each);
#ifdef __clang__
#pragma clang loop unroll(disable)
#endif
  for (unsigned i = 0; i < count_of<Floats>; ++i) each.at[i] = function(each.at[i]);
  return bits_as<Floats>(each);
}

enum class elementary { sqrt, inv, invsqrt };

/// Whether the device's library computes it in the vector unit, by a published approximation.
template <elementary function, class T, bool is_vector>
constexpr bool is_approximated =
    function != elementary::sqrt && (std::is_same_v<T, bfloat16> || (is_vector && !is_npu2));

/// One lane. A result for a bfloat16 is exactly a bfloat16.
template <elementary function, class T, bool is_vector>
IRONSAND_INLINE auto elementary_of(float x, ironsand::Rounding mode) {
  constexpr bool is_narrow = std::is_same_v<T, bfloat16>;
  constexpr bool is_inverse = function == elementary::inv;
  if constexpr (!is_approximated<function, T, is_vector>) {
    IRONSAND_REFUSE_IF(square_root, !is_npu2 && !is_inverse);
    if constexpr (function == elementary::sqrt) {
      return is_narrow ? to_bfloat16(__builtin_sqrtf(x), mode) : __builtin_sqrtf(x);
    } else {
      return 1.0F / (is_inverse ? x : __builtin_sqrtf(x));
    }
  } else if constexpr (is_narrow) {
    return is_inverse ? bfloat16_inv(x, mode) : bfloat16_invsqrt(x, mode);
  } else {
    return is_inverse ? npu1_inv(x) : npu1_invsqrt(x, mode);
  }
}

template <elementary function, Register R>
IRONSAND_INLINE auto each_lane(const R& value) {
  static_assert(R::is_floating_point() && R::is_real(), "this function takes real floats");
  using T = typename R::value_type;
  if constexpr (is_approximated<function, T, true>) {
    count_products((function == elementary::inv ? 5 : 4) * product_cycles<T, T>(R::size()));
    count_float_steps(R::size(), 5);
  } else {
    // The scalar unit does these, a lane at a time.
    count_steps(64, 2 * R::size());
  }
  const ironsand::Rounding mode = ironsand::this_core().rounding;
  return from_lanes<R>(map_lanes(lanes(value), [mode](float x) __attribute__((always_inline)) {
    return elementary_of<function, T, true>(x, mode);
  }));
}

/// An integer gives an integer, with the fraction dropped.
template <elementary function, class T>
IRONSAND_INLINE auto one_lane(T value) {
  const float result =
      elementary_of<function, T, false>(static_cast<float>(value), ironsand::this_core().rounding);
  if constexpr (std::is_same_v<T, bfloat16>) {
    return bits_as<T>(static_cast<uint16>(bits_of_float(result) >> 16));
  } else if constexpr (std::is_integral_v<T>) {
    require(result < 0x1p31F, "it took the inverse of 0, or the square root of a negative integer");
    return static_cast<T>(result);
  } else {
    return result;
  }
}

/// Within 3e-7 of its size. Not the C library's, which is slower and differs between hosts.
template <class Floats>
IRONSAND_INLINE Floats power_of_two_of(const Floats& x) {
  constexpr unsigned N = count_of<Floats>;
  constexpr float rounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
  const Floats held = lesser(greater(x, splat<N>(-130.0F)), splat<N>(130.0F));
  const Floats shifted = held + rounder;
  const Floats t = (held - (shifted - rounder)) * 0.69314718F;
  Floats series = t * (1.0F / 720) + 1.0F / 120;
  for (const float coefficient : {1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = series * t + coefficient;
  // In two factors, so that neither overflows.
  const auto whole = view<uint32>(shifted) - bits_as<uint32>(rounder) + 254U;
  return series * view<float>(whole / 2 << 23) * view<float>((whole - whole / 2) << 23);
}

template <class Floats>
IRONSAND_INLINE Floats hyperbolic_tangent(const Floats& x) {
  const Floats square = x * x;
  const Floats near_zero =
      x + x * square * (square * (square * (-17.0F / 315) + 2.0F / 15) - 1.0F / 3);
  return square < 0.03F ? near_zero : 1.0F - 2.0F / (power_of_two_of(x * 2.88539008F) + 1.0F);
}

/// As NPU2's instructions from float to bfloat16, which pay no heed to the core's mode.
template <class T, class Floats>
IRONSAND_INLINE auto nonlinear_result(const Floats& value) {
  static_assert(is_npu2 || sizeof(T) == 0, "NPU1 has no tanh or exp2; use lut_based_ops.h");
  IRONSAND_REFUSE_IF(nonlinear_result, !std::is_same_v<T, bfloat16>);
  count_steps(sizeof value, 2);
  const auto result = round_to_bfloat16(flush(value), ironsand::Rounding::conv_even);
  return from_lanes<vector<T, count_of<Floats>>>(view<uint32>(result) & 0xffff0000U);
}

}  // namespace detail

#define IRONSAND_ELEMENTARY(name)                                                 \
  template <detail::Number T>                                                     \
  IRONSAND_INLINE auto name(T value) {                                            \
    return detail::one_lane<detail::elementary::name, detail::plain_t<T>>(value); \
  }                                                                               \
  template <detail::Register R>                                                   \
  IRONSAND_INLINE R name(const R& value) {                                        \
    IRONSAND_REFUSE_IF(function_of_accumulator, Accum<R>);                        \
    return detail::each_lane<detail::elementary::name>(value);                    \
  }
/// Returns the square root of a number, or of each lane of a float vector. An integer gives an
/// integer. NPU1 refuses it, since its library lacks `sqrtf`.
IRONSAND_ELEMENTARY(sqrt)
/// Returns `1 / x` for a number, or for each lane of a float vector. It is an approximation for
/// bfloat16, and for vectors on NPU1.
IRONSAND_ELEMENTARY(inv)
/// Returns `1 / sqrt(x)` for a number, or for each lane of a float vector. It is an approximation
/// for bfloat16, and for vectors on NPU1.
IRONSAND_ELEMENTARY(invsqrt)
#undef IRONSAND_ELEMENTARY

/// Returns the hyperbolic tangent of each lane as the nearest bfloat16. Only NPU2 has it, and the
/// device's result is coarser than this one.
template <class T = bfloat16, unsigned N>
IRONSAND_INLINE vector<T, N> tanh(const vector<float, N>& value) {
  return detail::nonlinear_result<T>(detail::hyperbolic_tangent(detail::lanes(value)));
}

/// Approximates `2^x` in each lane as a bfloat16. Only NPU2 has it. Like the device, it runs in a
/// straight line between whole powers of two, so it is up to 6% high near zero.
template <class T = bfloat16, unsigned N>
IRONSAND_INLINE vector<T, N> exp2(const vector<float, N>& value) {
  return detail::nonlinear_result<T>(detail::map_lanes(
      detail::lanes(value),
      [](float x) __attribute__((always_inline)) { return detail::coarse_exp2(x); }));
}

/// Returns `a * inv(b)` in an accumulator, so the inverse is rounded before the product.
template <class A, class B>
  requires detail::Factors<A, B>
IRONSAND_INLINE auto div(const A& a, const B& b) {
  if constexpr (std::is_integral_v<detail::plain_t<B>>) {
    IRONSAND_REFUSE(factor_types, B);
    return aie::mul(a, 1.0F / static_cast<float>(b));
  } else {
    return aie::mul(a, aie::inv(b));
  }
}

/// Returns `a / b` for two single floats.
inline float div(float a, float b) { return a / b; }

#define IRONSAND_SCALAR(name, Result, formula) \
  template <detail::RealFloat T>               \
  constexpr Result name(T a, T b) {            \
    return formula;                            \
  }
// clang-format off
/// Returns `a + b` for two single floats.
IRONSAND_SCALAR(add, T, a + b)
/// Returns `a - b` for two single floats.
IRONSAND_SCALAR(sub, T, a - b)
/// Returns `a * b` for two single floats.
IRONSAND_SCALAR(mul, T, a * b)
/// Returns the greater of two single floats.
IRONSAND_SCALAR(max, T, a < b ? b : a)
/// Returns the lesser of two single floats.
IRONSAND_SCALAR(min, T, b < a ? b : a)
/// Returns `a < b` for two single floats.
IRONSAND_SCALAR(lt, bool, a < b)
/// Returns `a <= b` for two single floats.
IRONSAND_SCALAR(le, bool, a <= b)
/// Returns `a > b` for two single floats.
IRONSAND_SCALAR(gt, bool, a > b)
/// Returns `a >= b` for two single floats.
IRONSAND_SCALAR(ge, bool, a >= b)
/// Returns `a == b` for two single floats.
IRONSAND_SCALAR(eq, bool, a == b)
/// Returns `a != b` for two single floats.
IRONSAND_SCALAR(neq, bool, a != b)
// clang-format on
#undef IRONSAND_SCALAR

/// Returns `sum + a * b` for single floats.
template <detail::RealFloat T>
constexpr T mac(T sum, T a, T b) {
  return sum + a * b;
}

/// Returns `sum - a * b` for single floats.
template <detail::RealFloat T>
constexpr T msc(T sum, T a, T b) {
  return sum - a * b;
}

/// Returns the magnitude of a single number.
template <detail::Number Value, class T = detail::plain_t<Value>>
constexpr T abs(const Value& value) {
  return T(value) < T(0) ? T(-T(value)) : T(value);
}

/// Reverses the sign of a single number. As on the device, an unsigned one comes back unchanged.
template <detail::Number Value, class T = detail::plain_t<Value>>
constexpr T neg(const Value& value) {
  return std::is_unsigned_v<detail::lane_of<T>> ? T(value) : T(-T(value));
}

}  // namespace aie
