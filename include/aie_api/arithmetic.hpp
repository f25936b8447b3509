#pragma once

/// @file
/// Sums, signs, bit operations and shifts, each of which works lane by lane. Integers wrap, and a
/// bfloat16 result is rounded in the core's mode.
///
/// Where a function takes two operands, one may be a number, which then stands for every lane. The
/// device wants that number to have exactly the lanes' type.

#include "accum.hpp"

namespace aie {
namespace detail {

/// A vector, a number or another accumulator, as the lanes of the accumulator `A`.
template <Accum A, class Operand>
IRONSAND_INLINE auto lanes_as(const Operand& operand) {
  if constexpr (Number<Operand>) {
    using T = plain_t<Operand>;
    if constexpr (A::is_complex()) {
      return lanes(A(broadcast<T, A::size()>(operand)));
    } else {
      IRONSAND_REFUSE_IF(scalar_type, !is_valid_element_type_v<T>);
      return splat<A::size()>(static_cast<lane_of<typename A::value_type>>(T(operand)));
    }
  } else {
    static_assert(
        Operand::size() == A::size() && Operand::is_floating_point() == A::is_floating_point(),
        "the operand does not suit the accumulator");
    return lanes(A(operand));
  }
}

/// A sum or a difference with no product. NPU1 flushes only its result, so two denormals can add up
/// to a normal number.
template <bool is_difference, class Simd>
IRONSAND_INLINE Simd sum_of(const Simd& a, const Simd& b) {
  if constexpr (!is_npu2 && std::is_floating_point_v<lane_in<Simd>>) {
    return flush(is_difference ? a - b : a + b);
  } else {
    return is_difference ? minus(a, b) : plus(a, b);
  }
}

/// The bits of two operands, for the bit operations that the native types have on floats too.
#define IRONSAND_ON_BITS(name, op)                                            \
  template <class A, class B>                                                 \
  IRONSAND_INLINE auto name(const A& a, const B& b) {                         \
    using V = vector_among<A, B>;                                             \
    count_steps(V::bytes());                                                  \
    return from_cells<V>(cells(as_operand<V>(a)) op cells(as_operand<V>(b))); \
  }
IRONSAND_ON_BITS(and_of_bits, &)
IRONSAND_ON_BITS(or_of_bits, |)
IRONSAND_ON_BITS(xor_of_bits, ^)
#undef IRONSAND_ON_BITS

template <Vector V>
IRONSAND_INLINE V flipped_bits(const V& value) {
  count_steps(V::bytes());
  return from_cells<V>(~cells(value));
}

template <Vector V>
using accum_for =
    accum<tag_or_default<accauto, typename V::value_type, typename V::value_type>, V::size()>;

}  // namespace detail

// The saturating forms pass through an accumulator and set no mode, so they too wrap unless the
// core's mode says otherwise.
#define IRONSAND_SUM(name, is_difference, op)                                                  \
  template <class A, class B>                                                                  \
    requires detail::Lanewise<A, B>                                                            \
  IRONSAND_INLINE auto name(const A& a, const B& b) {                                          \
    using V = detail::vector_among<A, B>;                                                      \
    detail::count_steps(V::bytes(), std::is_same_v<typename V::value_type, bfloat16> ? 2 : 1); \
    return detail::rounded<V>(                                                                 \
        detail::sum_of<is_difference>(detail::lanes_as<V>(a), detail::lanes_as<V>(b)));        \
  }                                                                                            \
  template <Accum A, class B>                                                                  \
  IRONSAND_INLINE A name(const A& a, const B& b) {                                             \
    detail::count<detail::WorkUnit::vector>(detail::pieces(A::bytes(), 128));                  \
    return detail::from_lanes<A>(                                                              \
        detail::sum_of<is_difference>(detail::lanes(a), detail::lanes_as<A>(b)));              \
  }                                                                                            \
  template <class A, class B>                                                                  \
    requires detail::Lanewise<A, B>                                                            \
  IRONSAND_INLINE auto saturating_##name(const A& a, const B& b) {                             \
    using V = detail::vector_among<A, B>;                                                      \
    static_assert(V::is_integral(), "only integers saturate");                                 \
    detail::count_steps(V::bytes(), 3);                                                        \
    using T = typename V::value_type;                                                          \
    using wide = std::conditional_t<sizeof(detail::lane_of<T>) < 4, int32, int64_t>;           \
    return detail::from_lanes<V>(detail::saturate<detail::part_of<T>>(detail::convert<wide>(   \
        detail::lanes_as<V>(a)) op detail::convert<wide>(detail::lanes_as<V>(b))));            \
  }
/// `add` returns `a + b` for two vectors, or for an accumulator and a vector, a number or another
/// accumulator. `saturating_add` takes integer vectors and follows the core's saturation mode, so
/// by default it wraps too.
IRONSAND_SUM(add, false, +)
/// `sub` returns `a - b` for two vectors, or for an accumulator and a vector, a number or another
/// accumulator. `saturating_sub` takes integer vectors and follows the core's saturation mode, so
/// by default it wraps too.
IRONSAND_SUM(sub, true, -)
#undef IRONSAND_SUM

/// Reverses the sign of each lane of a vector or an accumulator. As on the device, an unsigned
/// vector comes back unchanged.
template <detail::Register R>
IRONSAND_INLINE R neg(const R& value) {
  if constexpr (!R::is_signed()) return value;
  detail::count_steps(R::bytes());
  return detail::from_lanes<R>(detail::negated(detail::lanes(value)));
}

/// Returns the magnitude of each lane of a real vector. The most negative integer has no positive
/// twin, and stays as it is.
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

/// Returns a vector of the real parts of a complex vector's lanes.
template <class Part, unsigned N>
IRONSAND_INLINE vector<Part, N> real(const vector<detail::complex<Part>, N>& value) {
  return detail::from_lanes<vector<Part, N>>(detail::evens(detail::lanes(value)));
}

/// Returns a vector of the imaginary parts of a complex vector's lanes.
template <class Part, unsigned N>
IRONSAND_INLINE vector<Part, N> imag(const vector<detail::complex<Part>, N>& value) {
  return detail::from_lanes<vector<Part, N>>(detail::odds(detail::lanes(value)));
}

/// Negates the imaginary part of each lane. The device refuses a real vector.
template <Vector V>
IRONSAND_INLINE V conj(const V& value) {
  IRONSAND_REFUSE_IF(real_conjugate, V::is_real());
  if constexpr (V::is_real()) {
    return value;
  } else {
    const auto lanes = detail::lanes(value);
    return detail::from_lanes<V>(
        detail::zip(detail::evens(lanes), detail::negated(detail::odds(lanes))));
  }
}

#define IRONSAND_BITWISE(name, operation)                                                \
  template <class A, class B>                                                            \
    requires detail::Lanewise<A, B>                                                      \
  IRONSAND_INLINE auto name(const A& a, const B& b) {                                    \
    IRONSAND_REFUSE_IF(bits_of_floats, detail::vector_among<A, B>::is_floating_point()); \
    IRONSAND_REFUSE_IF(scalar_second, !Vector<B>);                                       \
    return detail::operation(a, b);                                                      \
  }
/// Keeps the bits that are set in both integer operands. The device wants a number to come first.
IRONSAND_BITWISE(bit_and, and_of_bits)
/// Keeps the bits that are set in either integer operand. The device wants a number to come first.
IRONSAND_BITWISE(bit_or, or_of_bits)
/// Keeps the bits that are set in exactly one integer operand. The device wants a number to come
/// first.
IRONSAND_BITWISE(bit_xor, xor_of_bits)
#undef IRONSAND_BITWISE

/// Inverts every bit of an integer vector.
template <Vector V>
IRONSAND_INLINE V bit_not(const V& value) {
  IRONSAND_REFUSE_IF(bits_of_floats, V::is_floating_point());
  return detail::flipped_bits(value);
}

/// Shifts each integer left by `shift` bits. The device does this through an accumulator, so the
/// result wraps or saturates in the core's mode.
template <Vector V>
IRONSAND_INLINE V upshift(const V& value, unsigned shift) {
  static_assert(V::is_integral(), "only integers shift");
  detail::count_steps(V::bytes(), 2);
  return detail::accum_for<V>(value, shift).template to_vector<typename V::value_type>();
}

/// Shifts each integer right by `shift` bits, keeping its sign and rounding in the core's mode.
template <Vector V>
IRONSAND_INLINE V downshift(const V& value, unsigned shift) {
  static_assert(V::is_integral(), "only integers shift");
  detail::count_steps(V::bytes(), 2);
  return detail::accum_for<V>(value).template to_vector<typename V::value_type>(shift);
}

/// Shifts each integer right as if it were unsigned, so that zeros come in. It rounds in the core's
/// mode.
template <class T, unsigned N>
IRONSAND_INLINE vector<T, N> logical_downshift(const vector<T, N>& value, unsigned shift) {
  return downshift(value.template cast_to<std::make_unsigned_t<T>>(), shift).template cast_to<T>();
}

}  // namespace aie
