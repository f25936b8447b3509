#pragma once

#include "common.h"

namespace twin {

/// 32 outputs by 32 inputs. A word holds the 4-bit codes of eight inputs, the first one lowest.
struct Q4Block {
  static constexpr int side = 32;

  /// For `lanes` outputs from `first` on.
  Halves codes(int first, int input) const {
    const int shift = 4 * (input % 8);
    const auto field = aie::bit_and(static_cast<int32_t>(15U << shift),
                                    aie::load_v<lanes>(&words[input / 8][first]));
    const Floats value = aie::to_float<float>(field, shift);
    // The highest code of a word has come out signed.
    return narrow(aie::select(value, aie::add(value, floats(16)), aie::lt(value, floats(0))));
  }

  bfloat16 scale[side], least[side];
  int32_t words[side / 8][side];
};

/// Adds the products of the blocks of `a` with `b`, from its element `first`. At the end of `b`,
/// it moves the sums to `c`, from its element `row`, and clears them.
inline void q4_matrix_vector(Span<const Q4Block> a, Input b, Span<float> sums, Output c, int first,
                             int row) {
  const NearestEven rounding;
  for (int index = 0; index < a.size; ++index, first += Q4Block::side) {
    const Q4Block& block = a[index];
    const Floats total = floats(total_of(
        aie::add(aie::add(floats(0), widen(load(&b[first]))), widen(load(&b[first + lanes])))));
    for (int i = 0; i < Q4Block::side; i += lanes) {
      Sums part = aie::zeros<accfloat, lanes>();
      for (int k = 0; k < Q4Block::side; ++k)
        part = aie::mac(part, block.codes(i, k), b[first + k]);
      const Floats term = aie::add(times(widen(load(block.scale + i)), part.to_vector<float>()),
                                   times(widen(load(block.least + i)), total));
      aie::store_v(&sums[i], aie::add(load(&sums[i]), term));
    }
  }
  for (int i = 0; first == b.size && i < Q4Block::side; i += lanes) {
    aie::store_v(&c[row + i], narrow(load(&sums[i])));
    aie::store_v(&sums[i], floats(0));
  }
}

/// `y` gets a row of `outputs` weights for each input.
inline void q4_expand(Span<const Q4Block> x, Output y, int outputs) {
  const NearestEven rounding;
  const Q4Block* block = x.data;
  for (int left = 0; left < outputs; left += Q4Block::side) {
    for (int top = 0; top < y.size; top += Q4Block::side * outputs, ++block) {
      for (int i = 0; i < Q4Block::side; i += lanes) {
        const Halves scale = load(block->scale + i);
        const Sums least(load(block->least + i));
        for (int k = 0; k < Q4Block::side; ++k) {
          aie::store_v(&y[top + k * outputs + left + i],
                       narrow(aie::mac(least, block->codes(i, k), scale)));
        }
      }
    }
  }
}

}  // namespace twin
