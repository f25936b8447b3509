#pragma once

/// @file
/// Functions that move elements between lanes. "Down" means toward lane 0. A chunk is a run of
/// neighbouring lanes that move together, and its size must be a power of two.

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
IRONSAND_INLINE auto every_other(const vector<T, N>& value, unsigned chunk, unsigned first) {
  IRONSAND_REFUSE_IF(small_vector, is_small_vector<T, N / 2>);
  require_chunk(chunk, N / 2);
  return rearrange<N / 2>(value,
                          [=](unsigned i) { return (i / chunk * 2 + first) * chunk + i % chunk; });
}

/// Lane `i` of the two results, end to end, is lane `index(i)` of the two operands.
template <Vector V, class Index>
IRONSAND_INLINE std::pair<V, V> interleaved(const V& a, const V& b, const Index& index) {
  const auto both = rearrange<2 * V::size()>(concat(a, b), index);
  return {both.template extract<V::size()>(0), both.template extract<V::size()>(1)};
}

}  // namespace detail

/// Moves the elements `by` lanes toward lane 0. The first lanes of `fill` come in at the top.
template <Vector V>
IRONSAND_INLINE V shuffle_down_fill(const V& value, const V& fill, unsigned by) {
  return detail::window(value, fill, by);
}

/// Moves the elements `by` lanes away from lane 0. The last lanes of `fill` come in at the bottom.
template <Vector V>
IRONSAND_INLINE V shuffle_up_fill(const V& value, const V& fill, unsigned by) {
  return detail::window(fill, value, V::size() - by);
}

/// Moves the elements `by` lanes toward lane 0. The lanes that come in are undefined on the device,
/// and zero here.
template <Vector V>
IRONSAND_INLINE V shuffle_down(const V& value, unsigned by) {
  return shuffle_down_fill(value, V{}, by);
}

/// Moves the elements `by` lanes away from lane 0. The lanes that come in are undefined on the
/// device, and zero here.
template <Vector V>
IRONSAND_INLINE V shuffle_up(const V& value, unsigned by) {
  return shuffle_up_fill(value, V{}, by);
}

/// Moves the elements `by` lanes toward lane 0. Those that fall off come back in at the top.
template <Vector V>
IRONSAND_INLINE V shuffle_down_rotate(const V& value, unsigned by) {
  return shuffle_down_fill(value, value, by);
}

/// Moves the elements `by` lanes away from lane 0. Those that fall off come back in at the bottom.
template <Vector V>
IRONSAND_INLINE V shuffle_up_rotate(const V& value, unsigned by) {
  return shuffle_up_fill(value, value, by);
}

/// Moves the elements `by` lanes toward lane 0. Copies of the last element come in at the top.
template <Vector V>
IRONSAND_INLINE V shuffle_down_replicate(const V& value, unsigned by) {
  return shuffle_down_fill(value, detail::as_vector<V>(value[V::size() - 1]), by);
}

/// Moves the elements `by` lanes away from lane 0. Copies of the first element come in at the
/// bottom.
template <Vector V>
IRONSAND_INLINE V shuffle_up_replicate(const V& value, unsigned by) {
  return shuffle_up_fill(value, detail::as_vector<V>(value[0]), by);
}

/// Returns the elements in the opposite order, so that the last comes first.
template <class T, unsigned N>
IRONSAND_INLINE vector<T, N> reverse(const vector<T, N>& value) {
  return detail::rearrange<N>(value, [](unsigned i) { return N - 1 - i; });
}

/// Takes the vector as a row-major `rows x columns` matrix, and swaps its rows and columns. The
/// shape must cover the whole vector.
template <class T, unsigned N>
IRONSAND_INLINE vector<T, N> transpose(const vector<T, N>& value, unsigned rows, unsigned columns) {
  detail::require(rows * columns == N, "the shape given to transpose is not the vector's size");
  detail::count_shuffle(sizeof value);
  return detail::transposed(value, rows, columns);
}

/// Returns a vector of half the length, with chunks 0, 2, 4 and so on.
template <Vector V>
IRONSAND_INLINE auto filter_even(const V& value, unsigned chunk = 1) {
  return detail::every_other(value, chunk, 0);
}

/// Returns a vector of half the length, with chunks 1, 3, 5 and so on.
template <Vector V>
IRONSAND_INLINE auto filter_odd(const V& value, unsigned chunk = 1) {
  return detail::every_other(value, chunk, 1);
}

/// Takes chunks from `a` and `b` in turn, and returns the first and the second half of that
/// sequence.
template <Vector V>
IRONSAND_INLINE std::pair<V, V> interleave_zip(const V& a, const V& b, unsigned chunk) {
  constexpr unsigned N = V::size();
  detail::require_chunk(chunk, N);
  return detail::interleaved(
      a, b, [=](unsigned i) { return i / chunk % 2 * N + i / chunk / 2 * chunk + i % chunk; });
}

/// Lays `a` and `b` end to end, and returns the even chunks and the odd chunks. It undoes
/// `interleave_zip`.
template <Vector V>
IRONSAND_INLINE std::pair<V, V> interleave_unzip(const V& a, const V& b, unsigned chunk) {
  return {filter_even(concat(a, b), chunk), filter_odd(concat(a, b), chunk)};
}

/// A chunk size for `interleave_zip`, which the device can prepare once before a loop.
template <class T, unsigned N>
struct interleave_zip_mode {
  /// Remembers the size, which is checked only when it is used.
  constexpr explicit interleave_zip_mode(unsigned chunk_size) : chunk(chunk_size) {}
  /// How many neighbouring lanes move together.
  unsigned chunk;
};

/// A chunk size for `interleave_unzip`, which the device can prepare once before a loop.
template <class T, unsigned N>
struct interleave_unzip_mode {
  /// Remembers the size, which is checked only when it is used.
  constexpr explicit interleave_unzip_mode(unsigned chunk_size) : chunk(chunk_size) {}
  /// How many neighbouring lanes move together.
  unsigned chunk;
};

/// Says which chunks `filter` keeps. The device can prepare it once before a loop.
template <class T, unsigned N>
struct filter_mode {
  /// Keeps chunks 0, 2, 4 and so on.
  static constexpr filter_mode even(unsigned chunk_size) { return {chunk_size, 0}; }
  /// Keeps chunks 1, 3, 5 and so on.
  static constexpr filter_mode odd(unsigned chunk_size) { return {chunk_size, 1}; }
  /// How many neighbouring lanes are kept or dropped together.
  unsigned chunk;
  /// The number of the lowest chunk that is kept, 0 or 1.
  unsigned first;
};

/// Takes chunks from `a` and `b` in turn, with a prepared chunk size.
template <class T, unsigned N>
IRONSAND_INLINE auto interleave_zip(const vector<T, N>& a, const vector<T, N>& b,
                                    interleave_zip_mode<T, N> mode) {
  return interleave_zip(a, b, mode.chunk);
}

/// Separates the even chunks from the odd ones, with a prepared chunk size.
template <class T, unsigned N>
IRONSAND_INLINE auto interleave_unzip(const vector<T, N>& a, const vector<T, N>& b,
                                      interleave_unzip_mode<T, N> mode) {
  return interleave_unzip(a, b, mode.chunk);
}

/// Does what `filter_even` or `filter_odd` does, as `mode` says.
template <class T, unsigned N>
IRONSAND_INLINE auto filter(const vector<T, N>& value, filter_mode<T, N> mode) {
  return detail::every_other(value, mode.chunk, mode.first);
}

/// Rearranges two vectors freely. With both pairs laid end to end, lane `i` of the results is lane
/// `picks[i]` of the operands.
template <Vector V, class... Picks>
  requires(sizeof...(Picks) == 2 * V::size())
IRONSAND_INLINE std::pair<V, V> interleave_custom(const V& a, const V& b, Picks... picks) {
  const unsigned from[] = {static_cast<unsigned>(picks)...};
  return detail::interleaved(a, b, [&](unsigned i) { return from[i]; });
}

/// Does what `interleave_custom` does, with the picks as template arguments.
template <unsigned... picks, Vector V>
IRONSAND_INLINE std::pair<V, V> interleave_custom_static(const V& a, const V& b) {
  return interleave_custom(a, b, picks...);
}

/// Takes chunks of `a` in turn with reversed chunks of `b`, as an FFT needs them. The vectors must
/// have 16 lanes.
template <class T>
IRONSAND_INLINE auto interleave_butterfly(const vector<T, 16>& a, const vector<T, 16>& b,
                                          unsigned chunk) {
  detail::require_chunk(chunk, 16);
  return detail::interleaved(a, b, [=](unsigned i) {
    if (chunk == 16) return i < 16 ? i : 47 - i;
    const unsigned result = i / 16, pair = i % 16 / (2 * chunk) * 2, within = i % chunk;
    if (i / chunk % 2 == 0) return (pair + result) * chunk + within;
    // A chunk of `a` meets the other chunk of its pair in `b`, except where they are halves.
    return 16 + (pair + (chunk == 8 ? result : 1 - result)) * chunk + chunk - 1 - within;
  });
}

/// Gives the same lanes as `interleave_butterfly`, as it does in AMD's header.
template <class T>
IRONSAND_INLINE auto interleave_butterfly_half(const vector<T, 16>& a, const vector<T, 16>& b,
                                               unsigned chunk) {
  return interleave_butterfly(a, b, chunk);
}

/// Returns two vectors of 16 lanes. The first takes the first half of each chunk from `a` and `b`
/// in turn. The second does the same with the second halves, in reverse. With chunks of 1 it
/// returns the operands unchanged.
template <class T>
IRONSAND_INLINE auto interleave_crossover(const vector<T, 16>& a, const vector<T, 16>& b,
                                          unsigned chunk) {
  detail::require_chunk(chunk, 16);
  return detail::interleaved(a, b, [=](unsigned i) {
    if (chunk == 1) return i;
    const unsigned start = i % 16 / chunk * chunk, within = i % chunk / 2;
    return i < 16 ? start + within + i % 2 * 16 : start + chunk - 1 - within + (1 - i % 2) * 16;
  });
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
