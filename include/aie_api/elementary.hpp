#pragma once

// The device approximates these in ways that are not published. Here they are computed in floats
// and then rounded, so they are close to the device's results but not the same bits.

#include "multiply.hpp"

namespace aie {
namespace detail {

template <class T>
concept RealFloat = Number<T> && is_floating_point_v<T> && !is_complex_v<T>;

template <Register R, class Function>
IRONSAND_INLINE auto each_lane(const R& value, const Function& function) {
  static_assert(R::is_floating_point() && R::is_real(), "this function takes real floats");
  auto result = lanes(value);
  for (unsigned i = 0; i < R::size(); ++i) result[i] = function(result[i]);
  return result;
}

/// As NPU2's instructions from float to bfloat16, which pay no heed to the core's mode.
template <class T, unsigned N, class Function>
IRONSAND_INLINE vector<T, N> nonlinear(const vector<float, N>& value, const Function& function) {
  static_assert(is_npu2 || N == 0, "NPU1 has no tanh or exp2; use lut_based_ops.h");
  const auto result =
      round_to_bfloat16(flush(each_lane(value, function)), rounding_mode::conv_even);
  return from_lanes<vector<T, N>>(view<uint32>(result) & 0xffff0000U);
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
  return detail::nonlinear<T>(value, [](float x) { return __builtin_tanhf(x); });
}

template <class T = bfloat16, unsigned N>
IRONSAND_INLINE vector<T, N> exp2(const vector<float, N>& value) {
  return detail::nonlinear<T>(value, [](float x) { return __builtin_exp2f(x); });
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
