#pragma once

// GEMM and attention multiply tiles that are plain row-major matrices. This header declares that
// product, which is faster on the host than the library's product of blocks.

#include <cstdint>

#include "ironsand/core/bf16.hpp"

namespace ironsand::builtin {

/// `c += a b` of row-major matrices, over the first `depth` of the inner dimension. The rest may
/// hold NaNs.
struct PlainProduct {
  /// `columns` and `stride` are multiples of this.
  static constexpr std::int64_t unit = 16;

  const bf16* a;
  const bf16* b;
  float* c;
  std::int64_t rows, columns, depth;
  /// The whole inner dimension.
  std::int64_t stride;
  /// `b` is stored transposed.
  bool b_by_column;
};

/// Each sum goes on in order, so that its bits do not depend on the target or on the tiling.
void multiply_add(const PlainProduct& product);

}  // namespace ironsand::builtin
