#pragma once

// Every built-in matrix product, convolution and attention rests on one product. This header
// declares it, with the views through which it reads matrices of any layout.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "ironsand/core/type.hpp"
#include "kernels/simd/rounding.hpp"

namespace ironsand::builtin {

/// Where the rows, or the columns, of a matrix lie: in blocks of 4, 8, 16 or so on.
struct MatrixAxis {
  std::int64_t count;
  std::int64_t stride;  ///< Within a block.
  std::uint64_t block = std::uint64_t{1} << 40;
  std::int64_t block_stride = 0;

  std::int64_t offset(std::int64_t index) const {
    return (index >> std::countr_zero(block)) * block_stride + (index & (block - 1)) * stride;
  }
  /// Whether `offset(index)` is `index`.
  bool is_plain() const { return stride == 1 && offset(count - 1) == count - 1; }
  /// Whether it can be read `run` elements at a time.
  bool has_runs_of(std::int64_t run) const {
    return stride == 1 && count % run == 0 && block % run == 0;
  }
};

struct MatrixView {
  std::byte* data;
  DType dtype;
  MatrixAxis rows, columns;

  static MatrixView plain(void* data, DType dtype, std::int64_t rows, std::int64_t columns) {
    return {static_cast<std::byte*>(data), dtype, {rows, columns}, {columns, 1}};
  }
  /// A row-major grid of row-major blocks.
  static MatrixView blocked(void* data, DType dtype, std::int64_t rows, std::int64_t columns,
                            unsigned block_rows, unsigned block_columns) {
    return {static_cast<std::byte*>(data),
            dtype,
            {rows, block_columns, block_rows, block_rows * columns},
            {columns, 1, block_columns, block_rows * block_columns}};
  }
  MatrixView transposed() const { return {data, dtype, columns, rows}; }
  /// At most `height` rows, from `top` on, which is the first row of a block.
  MatrixView band(std::int64_t top, std::int64_t height) const {
    MatrixView part = *this;
    part.data += rows.offset(top) * size_of(dtype);
    part.rows.count = std::min(height, rows.count - top);
    return part;
  }

  template <class T>
  T& at(std::int64_t row, std::int64_t column) const {
    return reinterpret_cast<T*>(data)[rows.offset(row) + columns.offset(column)];
  }
};

/// A matrix without gaps at the start of `values`.
template <class T>
MatrixView matrix_in(std::span<T> values, std::int64_t rows, std::int64_t columns,
                     bool by_column = false) {
  using Element = std::remove_const_t<T>;
  auto* data = const_cast<Element*>(values.data());
  if (by_column) return MatrixView::plain(data, dtype_of<Element>(), columns, rows).transposed();
  return MatrixView::plain(data, dtype_of<Element>(), rows, columns);
}

struct ProductModes {
  Rounding rounding = Rounding::floor;
  Saturation saturation = Saturation::none;
  /// Each run of 8 along the inner dimension first becomes block floating point.
  bool through_bfp16 = false;
  /// Only this much of the inner dimension counts. The rest may hold anything, even NaN.
  std::optional<std::int64_t> depth = {};
};

/// `c += a b`. Each sum starts from `c`, goes on in order in 32 bits with subnormals as zeros, and
/// is narrowed once. So its bits depend neither on the target nor on the tiling.
///
/// `c` is a signed integer for two int16 factors, or for int8 or uint8 times int8. It is bf16 or
/// float for two bf16 factors. Each matrix has runs of 4 along one axis. The inner dimension and
/// the columns are multiples of 4, and so are the rows unless `a` and `c` have their runs along
/// them.
void multiply_add(const MatrixView& a, const MatrixView& b, const MatrixView& c,
                  ProductModes modes = {});

/// `c += a b` for int16, wrapping, where `a[row, k]` is at `(k / 2 * rows + row) * 2 + k % 2`.
/// `rows` is a multiple of 16, and `columns` is even.
void multiply_add_vector(const std::int16_t* a, const std::int16_t* b, std::int32_t* c,
                         std::int64_t rows, std::int64_t columns);

/// Shifts right by 0 to 30 bits, rounds and clamps, in place.
void requantize(std::int32_t* values, std::int64_t count, int shift, Rounding mode,
                IntegerRange range);

}  // namespace ironsand::builtin
