#pragma once

/// @file
/// Host functions that encode and decode the packed formats in which kernels read weights.

#include <array>
#include <cstdint>

#include "ironsand/core/tensor.hpp"

/// NPU2's block floating point. A block of 8 values along the last axis takes 9 bytes: the largest
/// exponent among them, then a signed byte for each, in units of 2^(exponent - 133).
namespace ironsand::bfp16 {

/// How many values share one exponent.
constexpr std::int64_t block_values = 8;
/// The size of an encoded block: one byte for the exponent, and one for each value.
constexpr std::int64_t block_bytes = 9;

/// How a value is rounded to a whole number of its block's units.
enum class Rounding {
  floor,         ///< Toward minus infinity.
  nearest_even,  ///< To nearest, with ties to even.
};

/// Encodes a float32 tensor of shape `(..., n)` as a uint8 tensor of shape `(..., n * 9 / 8)`. A
/// value that rounds to 128 units is kept at 127. Throws unless `n` is a multiple of 8 and all
/// values are finite.
Tensor encode(const Tensor& values, Rounding rounding = Rounding::floor, Location where = {});
/// Returns the float32 values that encoded uint8 blocks stand for. The last axis must be a multiple
/// of 9.
Tensor decode(const Tensor& bytes, Location where = {});
/// Returns the float32 values that are left after a core has converted `values` to blocks. Unlike
/// `encode`, a core raises a block's exponent where a value rounds to 128 units.
Tensor quantize(const Tensor& values, Rounding rounding = Rounding::floor, Location where = {});

/// Rearranges an encoded matrix within each tile, so that a tile read row by row gives one piece of
/// 8 x 8 values after another, as a matrix product loads them. `matrix` and `tile` count rows and
/// columns of values. The tile's extents must be multiples of 8 that divide the matrix.
Tensor shuffle(const Tensor& bytes, std::array<std::int64_t, 2> matrix,
               std::array<std::int64_t, 2> tile, Location where = {});
/// Undoes `shuffle` with the same sizes, which gives the encoded matrix in row-major order again.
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

/// How many exceptions a row has room for by default. With the header, 15 of them fill 64 bytes.
constexpr int default_capacity = 15;

/// Returns the size of one coded row. Throws unless `weights` is a multiple of 64 up to 65536, and
/// `capacity`, the number of exceptions that there is room for, is from 0 to 255.
std::int64_t row_bytes(std::int64_t weights, std::int64_t capacity = default_capacity,
                       Location where = {});
/// Encodes a bfloat16 tensor of shape `(..., rows, weights)` as a uint8 tensor of shape
/// `(..., rows, row_bytes)`. Throws if a row has more than `capacity` exceptions.
Tensor encode_rows(const Tensor& weights, std::int64_t capacity = default_capacity,
                   Location where = {});
/// Restores the exact bfloat16 rows, each of `weights` elements, from their coded form. Throws if a
/// row is too short or malformed.
Tensor decode_rows(const Tensor& rows, std::int64_t weights, Location where = {});

}  // namespace ironsand::coded

/// FastFlowLM's weights, of 5 bits each. A block is bfloat16 `scale[8][32]`, bfloat16 `min[8][32]`
/// and 4-bit `code[2][256][16]`, the low half of a byte first. The weight for its output `n` and
/// input `k` is `min[k / 32][n] + scale[k / 32][n] * code[n / 16][k][n % 16]`.
namespace ironsand::q4nx {

/// The rows of the weight matrix that one block covers.
constexpr std::int64_t block_outputs = 32;
/// The columns of the weight matrix that one block covers.
constexpr std::int64_t block_inputs = 256;
/// How many neighbouring weights of a row share a scale and a minimum.
constexpr std::int64_t group_inputs = 32;
/// The size of an encoded block, with its scales, minimums and codes.
constexpr std::int64_t block_bytes = 5120;

/// Quantises a matrix of finite weights, of shape `(outputs, inputs)`, to a uint8 tensor of shape
/// `(outputs / 32, inputs / 256, 5120)`. The codes of a group span its least weight to its
/// greatest.
Tensor encode(const Tensor& weights, Location where = {});
/// Returns the float32 matrix that the blocks from `encode` stand for.
Tensor decode(const Tensor& blocks, Location where = {});

}  // namespace ironsand::q4nx
