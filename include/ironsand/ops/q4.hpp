#pragma once

/// @file
/// Converts weights to and from the 4-bit form that the operators Q4GEMV and Q4GEMM read.

#include <cstdint>

#include "ironsand/core/location.hpp"
#include "ironsand/core/tensor.hpp"

namespace ironsand {

/// Converts a float matrix of shape `(out, in)` to a uint8 tensor of shape
/// `(out / 32, in / 32, 640)`, with both quotients rounded up. Each run of 32 inputs is rounded to
/// 16 evenly spaced levels. Throws for a weight that is not finite or is beyond 1e30.
Tensor quantize_q4(const Tensor& matrix, Location where = {});

/// Returns the float32 matrix of `rows` by `columns` that the blocks from `quantize_q4` stand for.
/// Throws `TypeError` if they are not the blocks of such a matrix.
Tensor dequantize_q4(const Tensor& blocks, std::int64_t rows, std::int64_t columns,
                     Location where = {});

}  // namespace ironsand
