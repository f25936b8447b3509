#pragma once

// Packed formats that kernels read, made and unmade on the host.

#include <array>
#include <cstdint>

#include "ironsand/core/tensor.hpp"

/// NPU2's block floating point. A block of 8 values along the last axis takes 9 bytes: the largest
/// exponent among them, then a signed byte for each, in units of 2^(exponent - 133).
namespace ironsand::bfp16 {

constexpr std::int64_t block_values = 8;
constexpr std::int64_t block_bytes = 9;

enum class Rounding { floor, nearest_even };

/// Finite float32 `(..., n)` to uint8 `(..., n * 9 / 8)`. A value that rounds to 128 is kept at
/// 127.
Tensor encode(const Tensor& values, Rounding rounding = Rounding::floor, Location where = {});
Tensor decode(const Tensor& bytes, Location where = {});
/// The float32 values that a core's own conversion leaves. Where one rounds to 128, a core raises
/// the block's exponent.
Tensor quantize(const Tensor& values, Rounding rounding = Rounding::floor, Location where = {});

/// Rearranges an encoded matrix within each tile, so that a tile read row by row gives one piece of
/// 8 x 8 values after another, as a matrix product loads them. Shapes are rows by columns of
/// values.
Tensor shuffle(const Tensor& bytes, std::array<std::int64_t, 2> matrix,
               std::array<std::int64_t, 2> tile, Location where = {});
Tensor unshuffle(const Tensor& bytes, std::array<std::int64_t, 2> matrix,
                 std::array<std::int64_t, 2> tile, Location where = {});

}  // namespace ironsand::bfp16

/// Rows of bfloat16 in about three quarters of the space, with nothing lost. A row has
/// - the low byte of each weight;
/// - a 4-bit code for each high byte, the even weight's in the low half of a byte. Codes 0 to 7
///   count from the row's positive base, and 8 to 15 from its negative base;
/// - from the next multiple of 64 bytes: the two bases, the number of exceptions, and a zero;
/// - for each weight that no code reaches: its index in 16 bits, its high byte, and a zero.
namespace ironsand::coded {

constexpr int default_capacity = 15;

/// `weights` is a multiple of 64, up to 65536. A row has room for `capacity` exceptions, up to 255.
std::int64_t row_bytes(std::int64_t weights, std::int64_t capacity = default_capacity,
                       Location where = {});
/// bfloat16 `(..., rows, weights)` to uint8 `(..., rows, row_bytes)`.
Tensor encode_rows(const Tensor& weights, std::int64_t capacity = default_capacity,
                   Location where = {});
Tensor decode_rows(const Tensor& rows, std::int64_t weights, Location where = {});

}  // namespace ironsand::coded

/// FastFlowLM's weights, of 5 bits each. A block is bfloat16 `scale[8][32]`, bfloat16 `min[8][32]`
/// and 4-bit `code[2][256][16]`, the low half of a byte first. The weight for its output `n` and
/// input `k` is `min[k / 32][n] + scale[k / 32][n] * code[n / 16][k][n % 16]`.
namespace ironsand::q4nx {

constexpr std::int64_t block_outputs = 32, block_inputs = 256, group_inputs = 32,
                       block_bytes = 5120;

/// Finite `(outputs, inputs)` to uint8 `(outputs / 32, inputs / 256, 5120)`. The codes of a group
/// span its least weight to its greatest.
Tensor encode(const Tensor& weights, Location where = {});
/// The float32 matrix that such blocks stand for.
Tensor decode(const Tensor& blocks, Location where = {});

}  // namespace ironsand::q4nx
