#pragma once

/// @file
/// Reductions, which turn a vector into one number. They combine its two halves again and again, so
/// a sum of floats is the same on every host.

#include "accum.hpp"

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

/// The element that the lanes of a whole reduction stand for.
template <class T, class Simd>
IRONSAND_INLINE T element_from(const Simd& last) {
  if constexpr (std::is_same_v<part_of<T>, bfloat16>) {
    count_float_steps(1);
    return bits_as<T>(convert<uint16>(view<uint32>(round_to_bfloat16(last)) >> 16));
  } else if constexpr (is_complex_v<T>) {
    return bits_as<T>(last);
  } else {
    return T(last[0]);
  }
}

template <class T, unsigned N, class Combine>
IRONSAND_INLINE T reduce(const vector<T, N>& value, const Combine& combine) {
  count_steps(64, 2 * __builtin_ctz(N));
  return element_from<T>(fold_halves<element<T>::parts>(lanes(value), combine));
}

}  // namespace detail

/// Returns the sum of all the lanes. A sum of bfloat16 is made in floats, and rounded once.
/// Integers wrap in their own type. For 8- and 16-bit lanes, however, the last 128 bits are summed
/// in an accumulator, and so follow the core's saturation mode.
template <class T, unsigned N>
IRONSAND_INLINE T reduce_add(const vector<T, N>& value) {
  const auto add = [](const auto& a, const auto& b) { return detail::plus(a, b); };
  if constexpr (detail::is_one_of_v<T, int8, uint8, int16, uint16>) {
    detail::count_steps(64, 2 * __builtin_ctz(N));
    const auto last = detail::fold_halves<16 / sizeof(T)>(detail::lanes(value), add);
    return detail::saturate<T>(detail::fold_halves<1>(detail::convert<int32>(last), add))[0];
  } else {
    return detail::reduce(value, add);
  }
}

/// Returns the sum of all the lanes of an accumulator of floats.
template <unsigned N>
IRONSAND_INLINE float reduce_add(const accum<accfloat, N>& value) {
  return reduce_add(value.to_vector());
}

/// Returns the product of all the lanes of a real vector. Integers wrap.
template <class T, unsigned N>
IRONSAND_INLINE T reduce_mul(const vector<T, N>& value) {
  static_assert(!detail::is_complex_v<T>, "reduce_mul takes a real vector");
  return detail::reduce(value,
                        [](const auto& a, const auto& b) { return detail::times_of<T>(a, b); });
}

/// Returns the greatest lane of a real vector.
template <class T, unsigned N>
IRONSAND_INLINE T reduce_max(const vector<T, N>& value) {
  static_assert(!detail::is_complex_v<T>, "complex numbers have no order");
  return detail::reduce(value,
                        [](const auto& a, const auto& b) { return detail::greater_of<T>(a, b); });
}

/// Returns the least lane of a real vector.
template <class T, unsigned N>
IRONSAND_INLINE T reduce_min(const vector<T, N>& value) {
  static_assert(!detail::is_complex_v<T>, "complex numbers have no order");
  return detail::reduce(value,
                        [](const auto& a, const auto& b) { return detail::lesser_of<T>(a, b); });
}

/// Returns a vector whose first lanes hold the sum of each argument. The device takes up to four
/// arguments.
template <Vector V, class... Others>
IRONSAND_INLINE V reduce_add_v(const V& first, const Others&... others) {
  IRONSAND_REFUSE_IF(many_reductions, sizeof...(Others) > 3);
  return V(reduce_add(first), reduce_add(others)...);
}

// These are older names.
#define IRONSAND_OLDER_NAME(older, name)                  \
  template <Vector... Vectors>                            \
  IRONSAND_INLINE auto older(const Vectors&... vectors) { \
    return name(vectors...);                              \
  }
/// An older name for `reduce_add`.
IRONSAND_OLDER_NAME(add_reduce, reduce_add)
/// An older name for `reduce_add_v`.
IRONSAND_OLDER_NAME(add_reduce_v, reduce_add_v)
/// An older name for `reduce_max`.
IRONSAND_OLDER_NAME(max_reduce, reduce_max)
/// An older name for `reduce_min`.
IRONSAND_OLDER_NAME(min_reduce, reduce_min)
/// An older name for `reduce_mul`.
IRONSAND_OLDER_NAME(mul_reduce, reduce_mul)
#undef IRONSAND_OLDER_NAME

}  // namespace aie
