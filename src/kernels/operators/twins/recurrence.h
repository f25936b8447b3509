#pragma once

#include "common.h"
#include "precise.h"

namespace twin {

/// Five taps over the rows of `x`. `earlier` holds the four rows before them, the oldest first.
inline void filter_rows(Input x, Input taps, Output earlier, Output y) {
  const NearestEven rounding;
  const int width = taps.size / 5;
  for (int i = 0; i < width; i += lanes) {
    for (int at = i; at < x.size; at += width) {
      Sums sums = aie::zeros<accfloat, lanes>();
      for (int tap = 0; tap < 5; ++tap) {
        const Halves values = load(tap < 4 ? &earlier[tap * width + i] : &x[at]);
        sums = aie::mac(sums, values, load(&taps[tap * width + i]));
        if (tap > 0) aie::store_v(&earlier[(tap - 1) * width + i], values);
      }
      aie::store_v(&y[at], narrow(sums));
    }
  }
}

/// One row's step for one row of the state. Returns the new state's product with `c`.
inline float advance(float* state, const bfloat16* b, const bfloat16* c, int size, float decay,
                     float input) {
  const bool is_whole = size % lanes == 0;
  Floats sums = floats(0);
  for (int i = 0; i < size; i += lanes) {
    const int count = lesser(lanes, size - i);
    const auto at = [&](const auto* from) {
      return is_whole ? load(from + i) : load_first(from + i, count);
    };
    const Floats next =
        aie::add(times(at(state), floats(decay)), times(widen(at(b)), floats(input)));
    sums = aie::add(sums, times(next, widen(at(c))));
    if (is_whole) {
      aie::store_v(state + i, next);
    } else {
      store_first(state + i, next, count);
    }
  }
  return total_of(sums);
}

/// The first `count` rows of a block, whose layout `ScanBlock` of the host's kernel describes.
inline void scan_rows(Input block, Span<float> state, Output y, int size, int count, int parity) {
  const int width = state.size / size, rows = y.size / width;
  const bfloat16 *x = &block[rows * 2 * size], *steps = x + rows * width;
  float head[3];
  __builtin_memcpy(head, steps + 2 * rows, sizeof head);
  for (int row = 0; row < count; ++row) {
    const float step = precise::softplus(to_float(steps[2 * row + parity]) + head[0]);
    const float decay = precise::exponential(step * head[1]);
    const bfloat16* b = &block[row * 2 * size];
    for (int i = 0; i < width; ++i) {
      const float value = to_float(x[row * width + i]);
      const float total = advance(&state[i * size], b, b + size, size, decay, step * value);
      y[row * width + i] = to_half(total + head[2] * value);
    }
  }
  for (int i = count * width; i < y.size; ++i) y[i] = to_half(0);
}

}  // namespace twin
