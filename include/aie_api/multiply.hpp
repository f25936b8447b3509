#pragma once

/// @file
/// Products that are taken lane by lane. Each goes to an accumulator, whose width follows from the
/// factors' types unless a tag is given. One factor may be a number, which then stands for every
/// lane.

#include <array>

#include "arithmetic.hpp"

namespace aie {
namespace detail {

template <class Operand>
struct factor {
  using type = std::conditional_t<
      std::is_same_v<Operand, double>, float,
      std::conditional_t<std::is_enum_v<Operand> || std::is_same_v<Operand, bool>, int,
                         plain_t<Operand>>>;
};
template <class T, unsigned N>
struct factor<vector<T, N>> {
  using type = T;
};
/// The element type of a vector or of a number.
template <class Operand>
using factor_t = typename factor<Operand>::type;

/// Two vectors of one size, or a vector and a number. Their types may differ.
template <class A, class B>
concept Factors = (Vector<A> && Vector<B> && A::size() == B::size()) || (Vector<A> && Number<B>) ||
                  (Number<A> && Vector<B>);

/// Whether the device multiplies elements of these types. Integers may differ by one step in width.
template <class A, class B>
constexpr bool is_valid_product() {
  constexpr unsigned a_bits = type_bits_v<part_of<A>>;
  constexpr unsigned b_bits = type_bits_v<part_of<B>>;
  if (!is_valid_element_type_v<A> || !is_valid_element_type_v<B>) return false;
  if (is_floating_point_v<A> || is_floating_point_v<B>)
    return std::is_same_v<part_of<A>, part_of<B>>;
  return a_bits <= 2 * b_bits && b_bits <= 2 * a_bits;
}

/// The type that a factor has as it is written.
template <class Operand>
using written_t = std::conditional_t<Vector<Operand>, factor_t<Operand>, plain_t<Operand>>;

template <class Tag, class A, class B>
using product_accum =
    accum<tag_or_default<Tag, factor_t<A>, factor_t<B>>, vector_among<A, B>::size()>;

template <Accum Acc, class Operand>
IRONSAND_INLINE auto widened(const Operand& operand) {
  using lane = lane_of<typename Acc::value_type>;
  static_assert(Acc::is_floating_point() == is_floating_point_v<factor_t<Operand>> ||
                    (Acc::is_floating_point() && Number<Operand>),
                "the device does not multiply integers by floats");
  using T = factor_t<Operand>;
  if constexpr (Vector<Operand> || is_complex_v<T>) {
    return convert<lane>(lanes(as_vector<vector<T, Acc::size()>>(operand)));
  } else {
    return splat<Acc::size()>(static_cast<lane>(T(operand)));
  }
}

/// Wider factors are put together from products of 16 bits, and floats from those of bfloat16.
template <class A, class B>
constexpr unsigned product_cycles(unsigned lanes) {
  constexpr unsigned bits = type_bits_v<part_of<A>> + type_bits_v<part_of<B>>;
  const unsigned products = lanes * element<A>::parts * element<B>::parts;
  if constexpr (is_floating_point_v<A> || is_floating_point_v<B>) {
    return pieces(products, is_npu2 ? 32 : 16) * (bits <= 32 ? 1 : bits <= 48 ? 12 : 32);
  } else {
    return pieces(products, bits <= 16 ? 64 : bits <= 32 ? 32 : 16) * (bits > 48 ? 4 : 1);
  }
}

template <Accum Acc, class A, class B>
IRONSAND_INLINE auto product(const A& a, const B& b) {
  constexpr bool is_a_complex = is_complex_v<factor_t<A>>;
  constexpr bool is_b_complex = is_complex_v<factor_t<B>>;
  static_assert(Acc::is_complex() == (is_a_complex || is_b_complex),
                "a complex product needs a complex accumulator, and a real one a real one");
  IRONSAND_REFUSE_IF(factor_types, !is_valid_product<written_t<A>, written_t<B>>());
  // A number is given the type of the vector.
  using T = factor_t<vector_among<A, B>>;
  count_products(product_cycles<T, factor_t<vector_among<B, A>>>(Acc::size()));
  const auto x = widened<Acc>(a);
  const auto y = widened<Acc>(b);
  if constexpr (is_a_complex && is_b_complex) {
    return zip(minus(times_of<T>(evens(x), evens(y)), times_of<T>(odds(x), odds(y))),
               plus(times_of<T>(evens(x), odds(y)), times_of<T>(odds(x), evens(y))));
  } else if constexpr (is_a_complex) {
    return times_of<T>(x, zip(y, y));
  } else if constexpr (is_b_complex) {
    return times_of<T>(zip(x, x), y);
  } else {
    return times_of<T>(x, y);
  }
}

}  // namespace detail

/// Returns `a * b` in an accumulator. The device wants floats of one type, or integers of which one
/// is at most twice as wide as the other.
template <class Tag = accauto, class A, class B>
  requires detail::Factors<A, B>
IRONSAND_INLINE auto mul(const A& a, const B& b) {
  using Acc = detail::product_accum<Tag, A, B>;
  return detail::from_lanes<Acc>(detail::product<Acc>(a, b));
}

/// Returns `-(a * b)` in an accumulator.
template <class Tag = accauto, class A, class B>
  requires detail::Factors<A, B>
IRONSAND_INLINE auto negmul(const A& a, const B& b) {
  return neg(aie::mul<Tag>(a, b));
}

/// Returns `sum + a * b`, and leaves `sum` as it is.
template <Accum Acc, class A, class B>
  requires detail::Factors<A, B>
IRONSAND_INLINE auto mac(const Acc& sum, const A& a, const B& b) {
  return detail::from_lanes<Acc>(detail::plus(detail::lanes(sum), detail::product<Acc>(a, b)));
}

/// Returns `sum - a * b`, and leaves `sum` as it is.
template <Accum Acc, class A, class B>
  requires detail::Factors<A, B>
IRONSAND_INLINE auto msc(const Acc& sum, const A& a, const B& b) {
  return detail::from_lanes<Acc>(detail::minus(detail::lanes(sum), detail::product<Acc>(a, b)));
}

/// Returns `value * value` in an accumulator.
template <class Tag = accauto, Vector V>
IRONSAND_INLINE auto mul_square(const V& value) {
  return aie::mul<Tag>(value, value);
}

/// Returns `sum + value * value`.
template <Accum Acc, Vector V>
IRONSAND_INLINE Acc mac_square(const Acc& sum, const V& value) {
  return mac(sum, value, value);
}

/// Returns `sum - value * value`.
template <Accum Acc, Vector V>
IRONSAND_INLINE Acc msc_square(const Acc& sum, const V& value) {
  return msc(sum, value, value);
}

/// Returns `real^2 + imag^2` for each complex lane. Integers are shifted right by `shift` bits and
/// narrowed to `T`. Floats keep their type.
template <class T = int32, class Part, unsigned N>
IRONSAND_INLINE auto abs_square(const vector<detail::complex<Part>, N>& value, int shift = 0) {
  constexpr bool is_float = detail::is_floating_point_v<Part>;
  using Tag = std::conditional_t<is_float, accfloat, acc64>;
  return mac_square(mul_square<Tag>(real(value)), imag(value))
      .template to_vector<std::conditional_t<is_float, Part, T>>(shift);
}

/// Returns `sum + coefficients[start] * data[0] + coefficients[start + 1] * data[1] +
/// ...`, over the first `Lanes` lanes of each vector of data.
template <unsigned Lanes, Accum Acc, Vector Coefficients, Vector... Data>
IRONSAND_INLINE auto accumulate(const Acc& sum, const Coefficients& coefficients, unsigned start,
                                const Data&... data) {
  Acc total = sum;
  ((total = mac(total, coefficients[start++], data.template extract<Lanes>(0))), ...);
  return total;
}

/// Returns the same weighted sum of vectors, starting from zero.
template <unsigned Lanes, class Tag = accauto, Vector Coefficients, Vector First, Vector... Rest>
IRONSAND_INLINE auto accumulate(const Coefficients& coefficients, unsigned start,
                                const First& first, const Rest&... rest) {
  using Acc = accum<
      detail::tag_or_default<Tag, typename Coefficients::value_type, typename First::value_type>,
      Lanes>;
  return accumulate<Lanes>(Acc{}, coefficients, start, first, rest...);
}

/// Returns the same weighted sum of vectors, with the data in an array.
template <unsigned Lanes, Accum Acc, Vector Coefficients, Vector Data, size_t Count>
IRONSAND_INLINE auto accumulate(const Acc& sum, const Coefficients& coefficients, unsigned start,
                                const std::array<Data, Count>& data) {
  Acc total = sum;
  for (const Data& each : data) total = accumulate<Lanes>(total, coefficients, start++, each);
  return total;
}

template <unsigned Lanes, class Tag = accauto, Vector Coefficients, Vector Data, size_t Count>
IRONSAND_INLINE auto accumulate(const Coefficients& coefficients, unsigned start,
                                const std::array<Data, Count>& data) {
  using Acc = decltype(accumulate<Lanes, Tag>(coefficients, start, data[0]));
  return accumulate<Lanes>(Acc{}, coefficients, start, data);
}

}  // namespace aie
