#pragma once

#include <type_traits>

#include "common.h"

namespace twin {

/// Element `(i, j)` is `data[i * row_step + j * column_step]`.
template <class T>
struct Matrix {
  const T& at(int row, int column) const { return data[row * row_step + column * column_step]; }
  Matrix transposed() const { return {data, column_step, row_step}; }

  const T* data;
  int row_step, column_step;
};

/// `c += a b`, where `c` is row-major. Each sum goes on in order.
template <class In, class Sum>
void multiply_add(Matrix<In> a, Matrix<In> b, Sum* c, int rows, int columns, int depth) {
  constexpr bool is_real = std::is_same_v<Sum, float>;
  using Factor = std::conditional_t<is_real, bfloat16, int16_t>;
  using Accumulator = aie::accum<std::conditional_t<is_real, accfloat, acc32>, lanes>;
  constexpr int panel_rows = 8;
  alignas(aie::vector_decl_align) Factor panel[panel_rows][lanes] = {};
  const bool is_aligned = columns % lanes == 0;
  for (int left = 0; left < columns; left += lanes) {
    const int width = lesser(lanes, columns - left);
    for (int first = 0; first < depth; first += panel_rows) {
      const int steps = lesser(panel_rows, depth - first);
      for (int k = 0; k < steps; ++k) {
        for (int j = 0; j < width; ++j) panel[k][j] = b.at(first + k, left + j);
      }
      for (int row = 0; row < rows; ++row) {
        Sum* own = c + row * columns + left;
        Accumulator sums(is_aligned ? aie::load_v<lanes>(own) : load_first(own, width));
        for (int k = 0; k < steps; ++k) {
          const Factor factor = a.at(row, first + k);
          sums = aie::mac(sums, aie::load_v<lanes>(panel[k]), factor);
        }
        if (is_aligned) {
          aie::store_v(own, sums.template to_vector<Sum>());
        } else {
          store_first(own, sums.template to_vector<Sum>(), width);
        }
      }
    }
  }
}

template <class In, class Sum>
void multiply_tile(Span<const In> a, Span<const In> b, Span<Sum> c, int m, int depth,
                   int b_by_column, int c_by_column) {
  const int k = a.size / m, n = c.size / m;
  const Matrix<In> left{a.data, k, 1};
  const Matrix<In> right{b.data, b_by_column != 0 ? 1 : n, b_by_column != 0 ? k : 1};
  if (c_by_column != 0) {
    multiply_add(right.transposed(), left.transposed(), c.data, n, m, depth);
  } else {
    multiply_add(left, right, c.data, m, n, depth);
  }
}

inline void clear(Span<uint8_t> bytes) {
  int i = 0;
  for (; i + 32 <= bytes.size && reinterpret_cast<uintptr_t>(bytes.data) % 32 == 0; i += 32)
    aie::store_v(&bytes[i], aie::zeros<uint8_t, 32>());
  for (; i < bytes.size; ++i) bytes[i] = 0;
}

template <class Sum, class Out>
void store_sums(Span<const Sum> sums, Span<Out> out) {
  for (int i = 0; i < out.size; ++i) out[i] = static_cast<Out>(sums[i]);
}

inline void store_halves(Span<const float> sums, Output out) {
  const NearestEven rounding;
  map(out.size, out.data, [](Floats values) { return narrow(values); }, sums.data);
}

}  // namespace twin
