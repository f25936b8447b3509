#pragma once

#include <span>
#include <type_traits>

#include "kernels/builtin/gemm.hpp"

namespace ironsand::builtin {

template <class T>
MatrixView matrix_in(std::span<T> values, std::int64_t rows, std::int64_t columns,
                     bool by_column = false) {
  using Element = std::remove_const_t<T>;
  auto* data = const_cast<Element*>(values.data());
  if (by_column) return MatrixView::plain(data, dtype_of<Element>(), columns, rows).transposed();
  return MatrixView::plain(data, dtype_of<Element>(), rows, columns);
}

/// As `multiply_add`, over the first `depth` of the inner dimension. The rest is never read, so it
/// may hold NaNs.
void multiply_add_first(MatrixView a, MatrixView b, const MatrixView& c, std::int64_t depth);

}  // namespace ironsand::builtin
