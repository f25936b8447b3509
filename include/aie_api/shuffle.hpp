#pragma once

// Moving elements between lanes. "Down" is toward lane 0.

#include "vector.hpp"

namespace aie {
namespace detail {

/// One vector's worth of `low` and `high`, end to end, from lane `start` on.
template <Register R>
IRONSAND_INLINE R window(const R& low, const R& high, unsigned start) {
  require(start <= R::size(), "it shifted a vector by more lanes than it has");
  count_shuffle(R::bytes());
  decltype(cells(low)) both[] = {cells(low), cells(high)};
  decltype(cells(low)) part;
  __builtin_memcpy(&part, reinterpret_cast<const char*>(both) + start * sizeof part[0],
                   sizeof part);
  return from_cells<R>(part);
}

template <unsigned N, class T, unsigned From, class Index>
IRONSAND_INLINE vector<T, N> rearrange(const vector<T, From>& value, const Index& index) {
  count_shuffle(vector<T, N>::bytes());
  return from_cells<vector<T, N>>(gather<N>(cells(value), index));
}

/// It is not counted as work.
template <class T, unsigned N>
IRONSAND_INLINE vector<T, N> transposed(const vector<T, N>& value, unsigned rows,
                                        unsigned columns) {
  return from_cells<vector<T, N>>(
      gather<N>(cells(value), [=](unsigned i) { return i % rows * columns + i / rows; }));
}

IRONSAND_INLINE void require_chunk(unsigned chunk, unsigned most) {
  require(chunk != 0 && (chunk & (chunk - 1)) == 0 && chunk <= most,
          "a chunk must be a power of two that fits the vector");
}

template <class T, unsigned N>
IRONSAND_INLINE vector<T, N / 2> every_other(const vector<T, N>& value, unsigned chunk,
                                             unsigned first) {
  require_chunk(chunk, N / 2);
  return rearrange<N / 2>(value,
                          [=](unsigned i) { return (i / chunk * 2 + first) * chunk + i % chunk; });
}

}  // namespace detail

/// The lanes that come in are those of `fill`, from its start.
template <Vector V>
IRONSAND_INLINE V shuffle_down_fill(const V& value, const V& fill, unsigned by) {
  return detail::window(value, fill, by);
}

/// The lanes that come in are those of `fill`, from its end.
template <Vector V>
IRONSAND_INLINE V shuffle_up_fill(const V& value, const V& fill, unsigned by) {
  return detail::window(fill, value, V::size() - by);
}

/// The lanes that come in are undefined on the device, and zero here.
template <Vector V>
IRONSAND_INLINE V shuffle_down(const V& value, unsigned by) {
  return shuffle_down_fill(value, V{}, by);
}

template <Vector V>
IRONSAND_INLINE V shuffle_up(const V& value, unsigned by) {
  return shuffle_up_fill(value, V{}, by);
}

template <Vector V>
IRONSAND_INLINE V shuffle_down_rotate(const V& value, unsigned by) {
  return shuffle_down_fill(value, value, by);
}

template <Vector V>
IRONSAND_INLINE V shuffle_up_rotate(const V& value, unsigned by) {
  return shuffle_up_fill(value, value, by);
}

template <Vector V>
IRONSAND_INLINE V shuffle_down_replicate(const V& value, unsigned by) {
  return shuffle_down_fill(value, detail::as_vector<V>(value[V::size() - 1]), by);
}

template <Vector V>
IRONSAND_INLINE V shuffle_up_replicate(const V& value, unsigned by) {
  return shuffle_up_fill(value, detail::as_vector<V>(value[0]), by);
}

template <class T, unsigned N>
IRONSAND_INLINE vector<T, N> reverse(const vector<T, N>& value) {
  return detail::rearrange<N>(value, [](unsigned i) { return N - 1 - i; });
}

/// Of a row-major matrix with that shape.
template <class T, unsigned N>
IRONSAND_INLINE vector<T, N> transpose(const vector<T, N>& value, unsigned rows, unsigned columns) {
  detail::require(rows * columns == N, "the shape given to transpose is not the vector's size");
  detail::count_shuffle(sizeof value);
  return detail::transposed(value, rows, columns);
}

template <Vector V>
IRONSAND_INLINE auto filter_even(const V& value, unsigned chunk = 1) {
  return detail::every_other(value, chunk, 0);
}

template <Vector V>
IRONSAND_INLINE auto filter_odd(const V& value, unsigned chunk = 1) {
  return detail::every_other(value, chunk, 1);
}

/// Chunks of `a` and `b` in turn, in two halves.
template <Vector V>
IRONSAND_INLINE std::pair<V, V> interleave_zip(const V& a, const V& b, unsigned chunk) {
  constexpr unsigned N = V::size();
  detail::require_chunk(chunk, N);
  const auto zipped = detail::rearrange<2 * N>(concat(a, b), [=](unsigned i) {
    return i / chunk % 2 * N + i / chunk / 2 * chunk + i % chunk;
  });
  return {zipped.template extract<N>(0), zipped.template extract<N>(1)};
}

/// The even chunks of `a` and `b`, and the odd ones.
template <Vector V>
IRONSAND_INLINE std::pair<V, V> interleave_unzip(const V& a, const V& b, unsigned chunk) {
  return {filter_even(concat(a, b), chunk), filter_odd(concat(a, b), chunk)};
}

namespace detail {

/// Kernels reach into the device library for this.
template <class T, unsigned N>
struct transpose {
  IRONSAND_INLINE static vector<T, N> run(const vector<T, N>& value, unsigned rows,
                                          unsigned columns) {
    return aie::transpose(value, rows, columns);
  }
};

}  // namespace detail
}  // namespace aie
