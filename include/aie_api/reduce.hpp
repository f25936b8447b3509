#pragma once

// From a vector to one number. The halves are combined again and again, so that a sum of floats is
// the same on every host.

#include "vector.hpp"

namespace aie {
namespace detail {

template <unsigned Start>
constexpr unsigned index_from(unsigned i) {
  return Start + i;
}

template <unsigned Kept, class Simd, class Combine>
IRONSAND_INLINE auto fold_halves(const Simd& value, const Combine& combine) {
  constexpr unsigned half = count_of<Simd> / 2;
  if constexpr (half < Kept) {
    return value;
  } else {
    return fold_halves<Kept>(
        combine(pick<half, same_index>(value, value), pick<half, index_from<half>>(value, value)),
        combine);
  }
}

template <class T, unsigned N, class Combine>
IRONSAND_INLINE T reduce(const vector<T, N>& value, const Combine& combine) {
  count_steps(64, 2 * __builtin_ctz(N));
  const auto last = fold_halves<element<T>::parts>(lanes(value), combine);
  if constexpr (type_bits_v<T> == 4) {
    return T(last[0]);
  } else {
    return rounded<vector<T, 1>>(last).get(0);
  }
}

}  // namespace detail

/// Integers wrap in their own type. A sum of bfloat16 is made in floats, and rounded once.
template <class T, unsigned N>
IRONSAND_INLINE T reduce_add(const vector<T, N>& value) {
  return detail::reduce(value, [](const auto& a, const auto& b) { return detail::plus(a, b); });
}

template <class T, unsigned N>
IRONSAND_INLINE T reduce_mul(const vector<T, N>& value) {
  static_assert(!detail::is_complex_v<T>, "reduce_mul takes a real vector");
  return detail::reduce(value, [](const auto& a, const auto& b) { return detail::times(a, b); });
}

template <class T, unsigned N>
IRONSAND_INLINE T reduce_max(const vector<T, N>& value) {
  static_assert(!detail::is_complex_v<T>, "complex numbers have no order");
  return detail::reduce(value, [](const auto& a, const auto& b) { return detail::greater(a, b); });
}

template <class T, unsigned N>
IRONSAND_INLINE T reduce_min(const vector<T, N>& value) {
  static_assert(!detail::is_complex_v<T>, "complex numbers have no order");
  return detail::reduce(value, [](const auto& a, const auto& b) { return detail::lesser(a, b); });
}

/// The sum of each vector, in the first lanes.
template <Vector V, class... Others>
IRONSAND_INLINE V reduce_add_v(const V& first, const Others&... others) {
  return V(reduce_add(first), reduce_add(others)...);
}

}  // namespace aie
