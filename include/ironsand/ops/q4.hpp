#pragma once

// Weights of four bits each, as the operators Q4GEMV and Q4GEMM read them.

#include <cstdint>

#include "ironsand/core/location.hpp"
#include "ironsand/core/tensor.hpp"

namespace ironsand {

/// A float matrix of (out, in) as uint8 blocks of (out / 32, in / 32, 640), both rounded up. Each
/// run of 32 inputs gets 16 evenly spaced levels. Throws for a weight that is not finite.
Tensor quantize_q4(const Tensor& matrix, Location where = {});

/// The float32 matrix of `rows` by `columns` that such blocks stand for.
Tensor dequantize_q4(const Tensor& blocks, std::int64_t rows, std::int64_t columns,
                     Location where = {});

}  // namespace ironsand
