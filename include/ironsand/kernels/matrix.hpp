#pragma once

/// @file
/// Built-in kernels for matrix products. Each is called as `(a, b, c)` and adds the product to `c`,
/// so each comes with a kernel `zero` that clears `c` first.

#include <cstdint>

#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// The size of the blocks that a core multiplies in one step. Blocks of `a` are r x s, those of `b`
/// are s x t, and those of `c` are r x t.
struct MacDims {
  /// The rows in a block of `a` and of `c`.
  int r;
  /// The columns in a block of `a`, and the rows in a block of `b`.
  int s;
  /// The columns in a block of `b` and of `c`.
  int t;
  /// Two block sizes are equal if all three extents are.
  bool operator==(const MacDims&) const = default;
};

/// The sizes, types and layouts for `mm`, in which `a` is m x k and `b` is k x n.
struct MatmulOptions {
  /// The rows of `a` and of `c`.
  std::int64_t m = 64;
  /// The columns of `a`, and the rows of `b`.
  std::int64_t k = 64;
  /// The columns of `b` and of `c`.
  std::int64_t n = 64;
  /// The type of `a` and `b`: int8, int16 or bf16.
  DType input = DType::i16;
  /// The type of `c`. It is an integer of up to 32 bits that is no narrower than an integer input,
  /// or else bf16 or float32 for bf16.
  DType output = DType::i16;
  /// If true, each matrix is a row-major grid of row-major blocks, of the sizes in
  /// `Matmul::blocks`. If false, it is plainly row-major.
  bool vectorized = true;
  /// The array for `b` holds its transpose.
  bool b_column_major = false;
  /// The array for `c` holds its transpose.
  bool c_column_major = false;
  /// On NPU2, bf16 inputs are first rounded to block floating point.
  bool through_bfp16 = false;
};

/// The kernels that `mm` declares, and the layout that they expect.
struct Matmul {
  /// Called as `(a, b, c)`, it adds the product of `a` and `b` to `c`.
  Kernel multiply;
  /// Called as `(c)`, it clears the result before the first product.
  Kernel zero;
  /// The block sizes of the vectorized layout, which depend on the device and the input type.
  MacDims blocks;
};

/// Declares a matrix product for the current device, as in `kernels::mm({.input = DType::bf16,
/// .output = DType::f32})`. Throws for a pair of types that it does not have.
Matmul mm(const MatmulOptions& options = {}, Location where = {});

/// The sizes, types and layout for `mv`, in which `a` is a matrix and `b` and `c` are vectors.
struct MatvecOptions {
  /// The rows of `a`, and the length of `c`.
  std::int64_t m = 32;
  /// The columns of `a`, and the length of `b`.
  std::int64_t k = 32;
  /// The type of `a` and `b`, which can only be int16.
  DType input = DType::i16;
  /// The type of `c`, which can only be int32.
  DType output = DType::i32;
  /// If true, `a[row, i]` is stored at `(i / 2 * m + row) * 2 + i % 2`. If false, `a` is row-major.
  bool vectorized = true;
};

/// The two kernels that `mv` declares.
struct Matvec {
  /// Called as `(a, b, c)`, it adds the product of the matrix `a` and the vector `b` to `c`.
  Kernel multiply;
  /// Called as `(c)`, it clears the result before the first product.
  Kernel zero;
};

/// Declares a product of a matrix and a vector for the current device. Throws unless it is from
/// int16 to int32.
Matvec mv(const MatvecOptions& options = {}, Location where = {});

/// The sizes and types for `cascade_mm`. Its matrices are plainly row-major.
struct CascadeMatmulOptions {
  /// The rows of `a` and of `c`.
  std::int64_t m = 64;
  /// The columns of `a`, and the rows of `b`, that each core holds.
  std::int64_t k = 64;
  /// The columns of `b` and of `c`.
  std::int64_t n = 64;
  /// The type of `a` and `b`: int16 or bf16.
  DType input = DType::i16;
  /// The type of `c`: int16 or int32 for int16, and bf16 or float32 for bf16.
  DType output = DType::i16;
};

/// The kernels for a line of cores that each compute a part of every sum, and pass it on over the
/// cascade. Sums travel as int32, even those of floats.
struct CascadeMatmul {
  /// For the first core, which only sends its sums.
  Kernel put_only;
  /// For a middle core, which adds its sums to those that it receives and sends them on.
  Kernel put_get;
  /// For the last core, which adds its own sums and those that it receives to `c`.
  Kernel get_only;
  /// Called as `(c)`, it clears the result before the first product.
  Kernel zero;
};

/// Declares a matrix product that several cores share. Join their tiles with `Program::cascade`.
CascadeMatmul cascade_mm(const CascadeMatmulOptions& options = {}, Location where = {});

}  // namespace ironsand::kernels
