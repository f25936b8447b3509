#pragma once

// Lane by lane: sums, signs, bits and shifts.

#include "accum.hpp"

namespace aie {
namespace detail {

/// A vector, a number or another accumulator, as the lanes of the accumulator `A`.
template <Accum A, class Operand>
IRONSAND_INLINE auto lanes_as(const Operand& operand) {
  if constexpr (Number<Operand>) {
    using T = std::conditional_t<A::is_floating_point() && A::is_real(), float, Operand>;
    return lanes(A(broadcast<T, A::size()>(operand)));
  } else {
    static_assert(
        Operand::size() == A::size() && Operand::is_floating_point() == A::is_floating_point(),
        "the operand does not suit the accumulator");
    return lanes(A(operand));
  }
}

template <Vector V, class Simd>
IRONSAND_INLINE V clamped(const Simd& wide) {
  constexpr bounds limit = bounds_of<typename V::value_type>;
  const Simd held =
      lesser(greater(wide, splat<V::size()>(limit.low)), splat<V::size()>(limit.high));
  return from_lanes<V>(convert<lane_of<typename V::value_type>>(held));
}

template <Vector V>
using accum_for =
    accum<tag_or_default<accauto, typename V::value_type, typename V::value_type>, V::size()>;

}  // namespace detail

// Integers wrap. A bfloat16 is rounded in the core's mode.
#define IRONSAND_SUM(name, operation, op)                                                         \
  template <class A, class B>                                                                     \
    requires detail::Lanewise<A, B>                                                               \
  IRONSAND_INLINE auto name(const A& a, const B& b) {                                             \
    using V = detail::vector_among<A, B>;                                                         \
    detail::count_steps(V::bytes(), std::is_same_v<typename V::value_type, bfloat16> ? 2 : 1);    \
    return detail::rounded<V>(detail::operation(detail::lanes_as<V>(a), detail::lanes_as<V>(b))); \
  }                                                                                               \
  template <Accum A, class B>                                                                     \
  IRONSAND_INLINE A name(const A& a, const B& b) {                                                \
    detail::count_products(detail::pieces(A::bytes(), 128));                                      \
    return detail::from_lanes<A>(detail::operation(detail::lanes(a), detail::lanes_as<A>(b)));    \
  }                                                                                               \
  template <class A, class B>                                                                     \
    requires detail::Lanewise<A, B>                                                               \
  IRONSAND_INLINE auto saturating_##name(const A& a, const B& b) {                                \
    using V = detail::vector_among<A, B>;                                                         \
    static_assert(V::is_integral() && V::is_real(), "only integers saturate");                    \
    detail::count_steps(V::bytes(), 3);                                                           \
    return detail::clamped<V>(detail::convert<int64_t>(detail::lanes_as<V>(a))                    \
                                  op detail::convert<int64_t>(detail::lanes_as<V>(b)));           \
  }
IRONSAND_SUM(add, plus, +)
IRONSAND_SUM(sub, minus, -)
#undef IRONSAND_SUM

template <detail::Register R>
IRONSAND_INLINE R neg(const R& value) {
  detail::count_steps(R::bytes());
  return detail::from_lanes<R>(detail::negated(detail::lanes(value)));
}

template <Vector V>
IRONSAND_INLINE V abs(const V& value) {
  static_assert(V::is_real(), "a complex vector has abs_square, but no abs");
  detail::count_steps(V::bytes());
  const auto lanes = detail::lanes(value);
  if constexpr (V::is_floating_point()) {
    return detail::from_lanes<V>(detail::view<uint32>(lanes) & 0x7fffffffU);
  } else if constexpr (V::is_signed()) {
    return detail::from_lanes<V>(detail::greater(lanes, detail::negated(lanes)));
  } else {
    return value;
  }
}

template <class Part, unsigned N>
IRONSAND_INLINE vector<Part, N> real(const vector<detail::complex<Part>, N>& value) {
  return detail::from_lanes<vector<Part, N>>(detail::evens(detail::lanes(value)));
}

template <class Part, unsigned N>
IRONSAND_INLINE vector<Part, N> imag(const vector<detail::complex<Part>, N>& value) {
  return detail::from_lanes<vector<Part, N>>(detail::odds(detail::lanes(value)));
}

template <Vector V>
IRONSAND_INLINE V conj(const V& value) {
  if constexpr (V::is_real()) {
    return value;
  } else {
    const auto lanes = detail::lanes(value);
    return detail::from_lanes<V>(
        detail::zip(detail::evens(lanes), detail::negated(detail::odds(lanes))));
  }
}

#define IRONSAND_BITWISE(name, op)                                               \
  template <class A, class B>                                                    \
    requires detail::Lanewise<A, B>                                              \
  IRONSAND_INLINE auto name(const A& a, const B& b) {                            \
    using V = detail::vector_among<A, B>;                                        \
    detail::count_steps(V::bytes());                                             \
    return detail::from_cells<V>(detail::cells(detail::as_vector<V>(a))          \
                                     op detail::cells(detail::as_vector<V>(b))); \
  }
IRONSAND_BITWISE(bit_and, &)
IRONSAND_BITWISE(bit_or, |)
IRONSAND_BITWISE(bit_xor, ^)
#undef IRONSAND_BITWISE

template <Vector V>
IRONSAND_INLINE V bit_not(const V& value) {
  detail::count_steps(V::bytes());
  return detail::from_cells<V>(~detail::cells(value));
}

// The device shifts through an accumulator, so the core's modes apply.
template <Vector V>
IRONSAND_INLINE V upshift(const V& value, unsigned shift) {
  static_assert(V::is_integral(), "only integers shift");
  detail::count_steps(V::bytes(), 2);
  return detail::accum_for<V>(value, shift).template to_vector<typename V::value_type>();
}

template <Vector V>
IRONSAND_INLINE V downshift(const V& value, unsigned shift) {
  static_assert(V::is_integral(), "only integers shift");
  detail::count_steps(V::bytes(), 2);
  return detail::accum_for<V>(value).template to_vector<typename V::value_type>(shift);
}

template <class T, unsigned N>
IRONSAND_INLINE vector<T, N> logical_downshift(const vector<T, N>& value, unsigned shift) {
  return downshift(value.template cast_to<std::make_unsigned_t<T>>(), shift).template cast_to<T>();
}

}  // namespace aie
