#pragma once

// This is `sum += a * b` for tiles of bfloat16, in which a denormal counts as zero in every step.
// It has one form for each kind of host. All give the bits that the built-in kernels give.

#include "tile_products.hpp"

namespace aie::detail {

/// Whether a factor is below 2^-51 and not zero. Without such a factor, every product is so large
/// that adding it cannot leave a denormal, so no sum needs to be flushed.
template <Vector V>
IRONSAND_INLINE bool has_tiny_factor(const V& tile) {
  constexpr uint16 bound = (127 - 51) << 7;
  constexpr unsigned width = V::size() < 16 ? V::size() : 16;
  struct Pieces {
    simd<uint16, width> of[V::size() / width];
  };
  const auto pieces = bits_as<Pieces>(cells(tile));
  auto least = splat<width>(uint16{0xffff});
  // Doubling drops the sign, and the subtraction wraps a zero round to the top.
  _Pragma("GCC unroll 8") for (const auto& bits : pieces.of) least = lesser(least, bits + bits - 1);
  const auto words = view<uint64_t>(least < uint16(2 * bound - 1));
  uint64_t any = 0;
  _Pragma("GCC unroll 4") for (unsigned i = 0; i < width / 4; ++i) any |= words[i];
  return any != 0;
}

/// For any factors. A double holds even the smallest product exactly.
template <unsigned Inner, unsigned Columns, Accum Acc, class A, class B>
[[gnu::cold]] IRONSAND_OUT_OF_LINE Acc add_tiny_products(const Acc& sum, const A& a, const B& b) {
  const auto step = [](const auto& left, const auto& right, const auto& sums) {
    const auto products = convert<double>(left) * convert<double>(right);
    return flush(convert<float>(products + convert<double>(sums)));
  };
  return from_lanes<Acc>(fold_steps<Columns>(lanes(sum), flush(lanes(a)), flush(lanes(b)), step,
                                             std::make_integer_sequence<unsigned, Inner>()));
}

/// For tiles that have no tiny factor.
template <unsigned Columns, Accum Acc, class A, class B, unsigned... k>
IRONSAND_INLINE Acc add_ordinary_products(const Acc& sum, const A& a, const B& b,
                                          std::integer_sequence<unsigned, k...> steps) {
  return from_lanes<Acc>(
      fold_steps<Columns>(lanes(sum), lanes(a), lanes(b), MultiplyAdd<true>(), steps));
}

#if defined(__clang__) && defined(__AVX2__) && defined(__FMA__) && !defined(__AVX512F__)

/// Turns two rows of eight sums into their left halves and their right halves, or back again.
IRONSAND_INLINE void swap_quarters(simd<float, 8> (&rows)[2]) {
  const simd<float, 8> upper = rows[0], lower = rows[1];
  rows[0] = __builtin_shufflevector(upper, lower, 0, 1, 2, 3, 8, 9, 10, 11);
  rows[1] = __builtin_shufflevector(upper, lower, 4, 5, 6, 7, 12, 13, 14, 15);
}
IRONSAND_INLINE void swap_quarters(simd<float, 8> (&)[1]) {}

/// Four bfloat16 as floats, in both halves of a register. The load does the spreading for free.
IRONSAND_INLINE simd<float, 8> widened_twice(const uint64_t& four) {
  simd<uint16, 16> spread;
  asm("vpbroadcastq %1, %0" : "=x"(spread) : "m"(four));
  return view<float>(__builtin_shufflevector(simd<uint16, 16>{}, spread, 0, 16, 1, 17, 2, 18, 3, 19,
                                             8, 24, 9, 25, 10, 26, 11, 27));
}

/// With AVX2, a shuffle is cheap only within each half of a register. So a register holds four sums
/// of one row in one half, and those of the next row in the other, as the left tile holds its rows.
template <unsigned Columns, Accum Acc, class A, class B, unsigned... k>
  requires(sizeof...(k) == 8)
IRONSAND_INLINE Acc add_ordinary_products(const Acc& sum, const A& a, const B& b,
                                          std::integer_sequence<unsigned, k...>) {
  constexpr unsigned row_pairs = A::size() / 16, fours = Columns / 4;
  struct Sums {
    simd<float, 8> of[row_pairs][fours];
  };
  struct Left {
    simd<float, 8> of[row_pairs];
  };
  struct Right {
    uint64_t of[8][fours];
  };
  auto sums = bits_as<Sums>(lanes(sum));
  const auto words = view<uint32>(cells(a));
  Left left[] = {bits_as<Left>(words << 16), bits_as<Left>(words & 0xffff0000)};
  const auto right = bits_as<Right>(cells(b));
#pragma unroll
  for (unsigned i = 0; i < row_pairs; ++i) {
    swap_quarters(sums.of[i]);
    // This keeps the compiler from merging the widening into each of the shuffles below.
    asm("" : "+x"(left[0].of[i]), "+x"(left[1].of[i]));
  }
  const auto add_step = [&]<unsigned step>() IRONSAND_AT_CALLER {
#pragma unroll
    for (unsigned j = 0; j < fours; ++j) {
      const auto columns = widened_twice(right.of[step][j]);
#pragma unroll
      for (unsigned i = 0; i < row_pairs; ++i) {
        const auto& rows = left[step % 2].of[i];
        const auto factors = pick<8, left_index<4, 4, step / 2>>(rows, rows);
        sums.of[i][j] = MultiplyAdd<true>()(factors, columns, sums.of[i][j]);
      }
    }
  };
  (add_step.template operator()<k>(), ...);
#pragma unroll
  for (auto& rows : sums.of) swap_quarters(rows);
  return from_lanes<Acc>(bits_as<simd<float, Acc::size()>>(sums));
}

#endif

#if defined(__clang__) && defined(__AVX512F__) && defined(IRONSAND_BFLOAT16_DOT)

/// Puts each element of an even row in the high half of a word, over the one below it.
template <unsigned Columns>
constexpr unsigned paired_rows_index(unsigned i) {
  return (i / 2 / Columns * 2 + 1 - i % 2) * Columns + i / 2 % Columns;
}

/// `vdpbf16ps` takes two steps at once, the high half of each word first, and flushes by itself.
template <unsigned Inner, unsigned Columns, Accum Acc, class A, class B>
  requires(Inner % 2 == 0)
IRONSAND_INLINE void multiply_bfloat16_tiles(Acc& sum, const A& a, const B& b) {
  struct Registers {
    simd<float, 16> of[Acc::size() / 16];
  };
  const auto step = [](const auto& left, const auto& right, const auto& sums) IRONSAND_AT_CALLER {
    const auto x = bits_as<Registers>(left), y = bits_as<Registers>(right);
    auto z = bits_as<Registers>(sums);
#pragma unroll
    for (unsigned i = 0; i < Acc::size() / 16; ++i)
      asm("vdpbf16ps %2, %1, %0" : "+v"(z.of[i]) : "v"(x.of[i]), "v"(y.of[i]));
    return bits_as<simd<float, Acc::size()>>(z);
  };
  const auto left = view<uint32>(cells(a));
  const auto right = view<uint32>(pick<B::size(), paired_rows_index<Columns>>(cells(b), cells(b)));
  sum = from_lanes<Acc>(fold_steps<Columns>(lanes(sum), left << 16 | left >> 16, right, step,
                                            std::make_integer_sequence<unsigned, Inner / 2>()));
}

#endif

/// `sum` must hold no denormal.
template <unsigned Inner, unsigned Columns, Accum Acc, class A, class B>
IRONSAND_INLINE void multiply_bfloat16_tiles(Acc& sum, const A& a, const B& b) {
  // Both are tested, since one branch is faster than two.
  if (int{has_tiny_factor(a)} | int{has_tiny_factor(b)}) [[unlikely]] {
    // Copies, so that the tiles themselves can stay in registers.
    sum = add_tiny_products<Inner, Columns>(Acc(sum), A(a), B(b));
  } else {
    sum = add_ordinary_products<Columns>(sum, a, b, std::make_integer_sequence<unsigned, Inner>());
  }
}

}  // namespace aie::detail
