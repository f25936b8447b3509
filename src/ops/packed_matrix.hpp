#pragma once

// ProjectionGEMM reads its B in the order that its cores use it, and DequantBFP writes that order.
// This header has the order, on the host.

#include "ironsand/core/weight_formats.hpp"

namespace ironsand {

/// From the outside in: `tile_n` columns, `tile_k` rows, 8 columns, 8 rows. The 8 x 8 values that
/// are left are row-major bfloat16, or a block of bfp16 for each column.
struct PackedMatrix {
  std::int64_t k, n, tile_k, tile_n;
  bool is_bfp16;

  Type type() const;
  /// `columns` is `(n, k)`.
  Tensor pack(const Tensor& columns, bfp16::Rounding rounding, Location where) const;
  /// To bfloat16 `(n, k)`.
  Tensor unpack(const Tensor& packed) const;
};

}  // namespace ironsand
