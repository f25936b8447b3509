#pragma once

// Matrix products. Each kernel is called as `(a, b, c)` and adds to `c`; `zero(c)` clears it.

#include <cstdint>

#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// Blocks of `a` are r x s, of `b` s x t, and of `c` r x t.
struct MacDims {
  int r, s, t;
  bool operator==(const MacDims&) const = default;
};

/// `a` is m x k, and `b` is k x n.
struct MatmulOptions {
  std::int64_t m = 64, k = 64, n = 64;
  /// int8 to int8, int16 or int32; int16 to int16 or int32; bf16 to bf16 or float.
  DType input = DType::i16, output = DType::i16;
  /// Each matrix is a row-major grid of row-major blocks. Otherwise it is plainly row-major.
  bool vectorized = true;
  /// The matrix's transpose is stored.
  bool b_column_major = false, c_column_major = false;
  /// On NPU2, bf16 inputs are first rounded to block floating point.
  bool through_bfp16 = false;
};

struct Matmul {
  Kernel multiply, zero;
  MacDims blocks;
};

/// `kernels::mm({.input = DType::bf16, .output = DType::f32})`.
Matmul mm(const MatmulOptions& options = {}, Location where = {});

struct MatvecOptions {
  std::int64_t m = 32, k = 32;
  /// The only pair.
  DType input = DType::i16, output = DType::i32;
  /// `a[row, i]` is at `(i / 2 * m + row) * 2 + i % 2`. Otherwise it is row-major.
  bool vectorized = true;
};

struct Matvec {
  Kernel multiply, zero;
};

Matvec mv(const MatvecOptions& options = {}, Location where = {});

/// Row-major matrices, of the int16 and bf16 pairs.
struct CascadeMatmulOptions {
  std::int64_t m = 64, k = 64, n = 64;
  DType input = DType::i16, output = DType::i16;
};

/// For the first, middle and last cores of a cascade. Sums travel as int32, even those of floats.
struct CascadeMatmul {
  Kernel put_only, put_get, get_only, zero;
};

CascadeMatmul cascade_mm(const CascadeMatmulOptions& options = {}, Location where = {});

}  // namespace ironsand::kernels
