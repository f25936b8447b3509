#pragma once

// Products in block floating point, which only NPU2 has.

#include "common.h"

namespace twin {

using BlockTile = aie::block_vector<bfp16ebs8, 64>;

/// Eight rows of eight, `step` apart.
template <class T>
aie::vector<T, 64> load_square(const T* from, int step) {
  aie::vector<T, 64> square = aie::zeros<T, 64>();
  for (int row = 0; row < 8; ++row) square.insert(row, aie::load_v<8>(from + row * step));
  return square;
}

/// It rounds in the core's mode.
inline BlockTile blocks_at(const bfloat16* from, int step) {
  return aie::accum<accfloat, 64>(load_square(from, step)).to_vector<bfp16ebs8>();
}

/// `c += a b`, where `b_at(column, k)` is the transposed tile of `b` that starts there.
template <class Tiles>
void multiply_squares(Input a, Tiles b_at, Span<float> c, int m, int floors) {
  const int depth = a.size / m, n = c.size / m;
  const auto earlier =
      aie::swap_rounding(floors != 0 ? aie::rounding_mode::floor : aie::rounding_mode::conv_even);
  for (int row = 0; row < m; row += 8) {
    for (int column = 0; column < n; column += 8) {
      float* own = &c[row * n + column];
      aie::accum<accfloat, 64> sums(load_square(own, n));
      for (int k = 0; k < depth; k += 8)
        sums = mac_8x8_8x8T(blocks_at(&a[row * depth + k], depth), b_at(column, k), sums);
      const aie::vector<float, 64> square = sums.to_vector<float>();
      for (int i = 0; i < 8; ++i) aie::store_v(own + i * n, square.extract<8>(i));
    }
  }
  aie::set_rounding(earlier);
}

/// `b` is column-major.
inline void multiply_as_blocks(Input a, Input b, Span<float> c, int m, int floors) {
  const int depth = a.size / m;
  multiply_squares(
      a, [&](int column, int k) { return blocks_at(&b[column * depth + k], depth); }, c, m, floors);
}

/// `b` is packed blocks.
inline void multiply_by_blocks(Input a, Span<const uint8_t> b, Span<float> c, int m, int floors) {
  const int depth = a.size / m;
  const auto b_at = [&](int column, int k) {
    aie::block_vector_input_buffer_stream<bfp16ebs8, 64> tiles(
        reinterpret_cast<const bfp16ebs8*>(b.data));
    tiles.seek((column / 8 * depth + k) / 8);
    return tiles.pop();
  };
  multiply_squares(a, b_at, c, m, floors);
}

}  // namespace twin
