#pragma once

// The library's matrix products and convolutions all rest on one product. This header declares it,
// with the views through which it reads matrices of any layout.

#include <bit>
#include <cstddef>
#include <cstdint>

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

  template <class T>
  T& at(std::int64_t row, std::int64_t column) const {
    return reinterpret_cast<T*>(data)[rows.offset(row) + columns.offset(column)];
  }
};

struct ProductModes {
  Rounding rounding = Rounding::floor;
  Saturation saturation = Saturation::none;
  /// Each run of 8 along the inner dimension first becomes block floating point.
  bool through_bfp16 = false;
};

/// `c += a b`. Each sum starts from `c`, goes on in order in 32 bits, and is narrowed once.
///
/// `a` is int8, uint8 or int16 with an int8 or int16 `b` and a signed `c`, or both are bf16 and `c`
/// is bf16 or float. Each matrix has runs of 4 along one axis; unless that is the columns of all
/// three, every extent is a multiple of 4.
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
