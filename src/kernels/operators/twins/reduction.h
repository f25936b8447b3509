#pragma once

// A row passes in blocks, and `partial` carries its state from one to the next. It starts as zeros.

#include "common.h"

namespace twin {

inline void add_block(Input x, Span<float> partial, int count) {
  Floats sums = load(partial.data);
  for (int i = 0; i < lesser(count, x.size); i += lanes)
    sums = aie::add(sums, widen(aie::select(halves(0), load(&x[i]), first_lanes(count - i))));
  aie::store_v(partial.data, sums);
}

inline void store_sum(Span<const float> partial, Output y, int row, int divisor) {
  y[row] = to_half(total_of(load(partial.data)) / static_cast<float>(divisor));
}

// A maximum compares integers that are ordered as the numbers are, with NaN above them all.
// `partial[0]` is how far it is above that of -infinity.
constexpr int16_t infinity_rank = 0x7f80, nan_rank = 0x7fc0, lowest_rank = -1 - infinity_rank;

inline void max_block(Input x, Span<float> partial, int count) {
  const auto all = [](int rank) {
    return aie::broadcast<int16_t, lanes>(static_cast<int16_t>(rank));
  };
  auto greatest = all(lowest_rank + static_cast<int>(partial[0]));
  for (int i = 0; i < lesser(count, x.size); i += lanes) {
    const auto bits = aie::vector_cast<int16_t>(load(&x[i]));
    const auto size = aie::bit_and(bits, all(0x7fff));
    auto rank = aie::select(size, aie::sub(all(-1), size), aie::lt(bits, all(0)));
    rank = aie::select(rank, all(nan_rank), aie::gt(size, all(infinity_rank)));
    greatest = aie::select(greatest, aie::max(greatest, rank), first_lanes(count - i));
  }
  partial[0] = static_cast<float>(aie::reduce_max(greatest) - lowest_rank);
}

inline void store_max(Span<const float> partial, Output y, int row) {
  const int rank = lowest_rank + static_cast<int>(partial[0]);
  const auto bits = static_cast<uint16_t>(rank < 0 ? 0x8000 | (-1 - rank) : rank);
  y[row] = __builtin_bit_cast(bfloat16, bits);
}

}  // namespace twin
