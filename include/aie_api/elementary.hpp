#pragma once

// The device approximates these in ways that are not published. Here they are computed in floats
// and then rounded, so they are close to the device's results but not the same bits.

#include <initializer_list>

#include "multiply.hpp"

namespace aie {
namespace detail {

template <class T>
concept RealFloat = Number<T> && is_floating_point_v<T> && !is_complex_v<T>;

template <Register R, class Function>
IRONSAND_INLINE auto each_lane(const R& value, const Function& function) {
  static_assert(R::is_floating_point() && R::is_real(), "this function takes real floats");
  // The scalar unit does these, a lane at a time.
  count_steps(64, 2 * R::size());
  auto result = lanes(value);
  for (unsigned i = 0; i < R::size(); ++i) result[i] = function(result[i]);
  return result;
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
  count_steps(sizeof value, 2);
  const auto result = round_to_bfloat16(flush(value), rounding_mode::conv_even);
  return from_lanes<vector<T, count_of<Floats>>>(view<uint32>(result) & 0xffff0000U);
}

}  // namespace detail

#define IRONSAND_ELEMENTARY(name, formula)                                                   \
  template <detail::Number T>                                                                \
  IRONSAND_INLINE auto name(T value) {                                                       \
    const auto x = static_cast<float>(value);                                                \
    return std::conditional_t<std::is_same_v<T, bfloat16>, T, float>(formula);               \
  }                                                                                          \
  template <Vector V>                                                                        \
  IRONSAND_INLINE V name(const V& value) {                                                   \
    return detail::rounded<V>(detail::each_lane(value, [](float x) { return formula; }));    \
  }                                                                                          \
  template <Accum A>                                                                         \
  IRONSAND_INLINE A name(const A& value) {                                                   \
    return detail::from_lanes<A>(detail::each_lane(value, [](float x) { return formula; })); \
  }
IRONSAND_ELEMENTARY(sqrt, __builtin_sqrtf(x))
IRONSAND_ELEMENTARY(inv, 1.0F / x)
IRONSAND_ELEMENTARY(invsqrt, 1.0F / __builtin_sqrtf(x))
#undef IRONSAND_ELEMENTARY

template <class T = bfloat16, unsigned N>
IRONSAND_INLINE vector<T, N> tanh(const vector<float, N>& value) {
  return detail::nonlinear_result<T>(detail::hyperbolic_tangent(detail::lanes(value)));
}

template <class T = bfloat16, unsigned N>
IRONSAND_INLINE vector<T, N> exp2(const vector<float, N>& value) {
  return detail::nonlinear_result<T>(detail::power_of_two_of(detail::lanes(value)));
}

/// `a * inv(b)`, so the inverse is rounded first.
template <class A, class B>
  requires detail::Factors<A, B>
IRONSAND_INLINE auto div(const A& a, const B& b) {
  return aie::mul(a, aie::inv(b));
}

// Scalar forms of the vector functions, which the device has for floats.
inline float div(float a, float b) { return a * inv(b); }

#define IRONSAND_SCALAR(name, Result, formula) \
  template <detail::RealFloat T>               \
  constexpr Result name(T a, T b) {            \
    return formula;                            \
  }
// clang-format off
IRONSAND_SCALAR(add, T, a + b)
IRONSAND_SCALAR(sub, T, a - b)
IRONSAND_SCALAR(mul, T, a * b)
IRONSAND_SCALAR(max, T, a < b ? b : a)
IRONSAND_SCALAR(min, T, b < a ? b : a)
IRONSAND_SCALAR(lt, bool, a < b)
IRONSAND_SCALAR(le, bool, a <= b)
IRONSAND_SCALAR(gt, bool, a > b)
IRONSAND_SCALAR(ge, bool, a >= b)
IRONSAND_SCALAR(eq, bool, a == b)
IRONSAND_SCALAR(neq, bool, a != b)
// clang-format on
#undef IRONSAND_SCALAR

template <detail::Number T>
constexpr T abs(T value) {
  return value < T(0) ? T(-value) : value;
}

template <detail::Number T>
constexpr T neg(T value) {
  return T(-value);
}

}  // namespace aie
