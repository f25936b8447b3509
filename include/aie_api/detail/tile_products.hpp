#pragma once

// This is the arithmetic of `mmul` for real numbers: `sum += a * b` for row-major tiles. Each sum
// takes its products in order, so its bits are the same on every host.

#include "../accum.hpp"

namespace aie::detail {

/// For each lane of the sum, the lanes of the two tiles that are multiplied in step `k`.
template <unsigned Inner, unsigned Columns, unsigned k>
constexpr unsigned left_index(unsigned i) {
  return i / Columns * Inner + k;
}
template <unsigned Columns, unsigned k>
constexpr unsigned right_index(unsigned i) {
  return k * Columns + i % Columns;
}

/// Applies `sums = step(left, right, sums)` for each step along the inner dimension.
template <unsigned Columns, class Sums, class Left, class Right, class Step, unsigned... k>
IRONSAND_INLINE Sums fold_steps(const Sums& start, const Left& left, const Right& right,
                                const Step& step, std::integer_sequence<unsigned, k...>) {
  constexpr unsigned N = count_of<Sums>, Inner = sizeof...(k);
  Sums sums = start;
  ((sums = step(pick<N, left_index<Inner, Columns, k>>(left, left),
                pick<N, right_index<Columns, k>>(right, right), sums)),
   ...);
  return sums;
}

/// A product of two bfloat16 is exact, so fusing it with the sum changes nothing but the speed.
template <bool is_exact>
struct MultiplyAdd {
  template <class Simd>
  IRONSAND_INLINE Simd operator()(const Simd& a, const Simd& b, const Simd& sum) const {
    if constexpr (!std::is_floating_point_v<lane_in<Simd>>) {
      return plus(sum, times(a, b));
    } else if constexpr (is_exact) {
#ifdef __clang__
#pragma clang fp contract(on)
#endif
      return a * b + sum;
    } else {
      const Simd product = a * b;
      return product + sum;
    }
  }
};

template <class Lane, Vector V>
IRONSAND_INLINE auto tile_lanes(const V& tile) {
  if constexpr (V::is_floating_point()) {
    return flush(lanes(tile)) - rest_of_split(lanes(tile));
  } else {
    return convert<Lane>(lanes(tile));
  }
}

/// For tiles of integers or of `float`.
template <unsigned Inner, unsigned Columns, bool is_exact, Accum Acc, class A, class B>
IRONSAND_INLINE void multiply_tiles(Acc& sum, const A& a, const B& b) {
  using Lane = lane_of<typename Acc::value_type>;
  auto total =
      fold_steps<Columns>(lanes(sum), tile_lanes<Lane>(a), tile_lanes<Lane>(b),
                          MultiplyAdd<is_exact>(), std::make_integer_sequence<unsigned, Inner>());
  if constexpr (Acc::is_floating_point()) total = flush(total);
  sum = from_lanes<Acc>(total);
}

}  // namespace aie::detail
