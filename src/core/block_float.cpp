#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>

#include "core/fail.hpp"
#include "ironsand/core/weight_formats.hpp"

namespace ironsand::bfp16 {
namespace {

/// A block's unit is 2 to the power of its exponent less this: the bias, and 6 bits of fraction.
constexpr int unit_bias = 127 + 6;

int exponent_of(float value) {
  return static_cast<int>(std::bit_cast<std::uint32_t>(value) >> 23 & 0xff);
}

int shared_exponent(std::span<const float> block) {
  return exponent_of(std::ranges::max(block, {}, exponent_of));
}

/// The shape with the last axis counted in another unit of a block.
Shape rescaled(const Tensor& tensor, std::int64_t from, std::int64_t to, Location where) {
  Shape shape = tensor.shape();
  if (shape.empty() || shape.back() % from != 0) {
    reject(where, "the last axis of {} must be a multiple of {}", tensor.type().text(), from);
  }
  shape.back() = shape.back() / from * to;
  return shape;
}

void require_finite(std::span<const float> values, Location where) {
  const auto bad = std::ranges::find_if_not(values, [](float x) { return std::isfinite(x); });
  if (bad != values.end()) {
    reject(where, "block floating point holds only finite values, and element {} is {}",
           bad - values.begin(), *bad);
  }
}

std::int8_t mantissa_of(float value, int exponent, Rounding rounding) {
  // A value too far below its block to be shifted keeps only its sign.
  if (exponent - exponent_of(value) >= 32) return std::signbit(value) ? -1 : 0;
  // The format reads a subnormal's exponent as 0, where IEEE 754 reads it as 1.
  const double units = std::ldexp(double{value}, unit_bias - exponent - (exponent_of(value) == 0));
  const double whole = rounding == Rounding::floor ? std::floor(units) : std::nearbyint(units);
  return static_cast<std::int8_t>(std::min(whole, 127.0));
}

Tensor rearranged(const Tensor& bytes, std::array<std::int64_t, 2> matrix,
                  std::array<std::int64_t, 2> tile, bool into_pieces, Location where) {
  for (const int axis : {0, 1}) {
    if (tile[axis] < 1 || tile[axis] % block_values != 0 || matrix[axis] < 1 ||
        matrix[axis] % tile[axis] != 0) {
      reject(where, "a tile of {} x {} must be in multiples of {} and divide the matrix, {} x {}",
             tile[0], tile[1], block_values, matrix[0], matrix[1]);
    }
  }
  const std::int64_t width = matrix[1] / block_values, tile_width = tile[1] / block_values;
  const std::int64_t size = elements_of({matrix[0], width, block_bytes});
  if (std::ssize(bytes.values<std::uint8_t>(where)) != size) {
    reject(where, "an encoded matrix of {} x {} has {} bytes, not {}", matrix[0], matrix[1], size,
           bytes.elements());
  }
  Tensor result = Tensor::zeros(array_of<std::uint8_t>(matrix[0], width * block_bytes));
  for (std::int64_t row = 0; row < matrix[0]; ++row) {
    for (std::int64_t column = 0; column < width; ++column) {
      const std::int64_t y = row % tile[0], x = column % tile_width;
      const std::int64_t turn =
          (y / block_values * tile_width + x) * block_values + y % block_values;
      const std::int64_t plain = row * width + column;
      const std::int64_t moved =
          (row - y + turn / tile_width) * width + column - x + turn % tile_width;
      std::memcpy(result.data() + (into_pieces ? moved : plain) * block_bytes,
                  bytes.data() + (into_pieces ? plain : moved) * block_bytes, block_bytes);
    }
  }
  return result;
}

}  // namespace

Tensor encode(const Tensor& values, Rounding rounding, Location where) {
  const std::span<const float> all = values.values<const float>(where);
  require_finite(all, where);
  Tensor bytes = Tensor::zeros({DType::u8, rescaled(values, block_values, block_bytes, where)});
  auto next = bytes.values<std::uint8_t>().begin();
  for (std::size_t first = 0; first < all.size(); first += block_values) {
    const std::span<const float> block = all.subspan(first, block_values);
    const int exponent = shared_exponent(block);
    *next++ = static_cast<std::uint8_t>(exponent);
    for (const float value : block) {
      *next++ = static_cast<std::uint8_t>(mantissa_of(value, exponent, rounding));
    }
  }
  return bytes;
}

Tensor decode(const Tensor& bytes, Location where) {
  const std::span<const std::uint8_t> all = bytes.values<const std::uint8_t>(where);
  Tensor values = Tensor::zeros({DType::f32, rescaled(bytes, block_bytes, block_values, where)});
  auto next = values.values<float>().begin();
  for (std::size_t first = 0; first < all.size(); first += block_bytes) {
    for (const std::uint8_t mantissa : all.subspan(first + 1, block_values)) {
      *next++ = std::ldexp(float(static_cast<std::int8_t>(mantissa)), all[first] - unit_bias);
    }
  }
  return values;
}

Tensor quantize(const Tensor& values, Rounding rounding, Location where) {
  if (rounding == Rounding::floor) return decode(encode(values, rounding, where));
  require_finite(values.values<const float>(where), where);
  rescaled(values, block_values, block_values, where);
  Tensor result = values.clone();
  const std::span<float> all = result.values<float>();
  for (std::size_t first = 0; first < all.size(); first += block_values) {
    const std::span<float> block = all.subspan(first, block_values);
    double unit = std::ldexp(1.0, shared_exponent(block) - unit_bias);
    if (std::nearbyint(std::ranges::max(block) / unit) > 127) unit *= 2;
    for (float& value : block) value = static_cast<float>(std::nearbyint(value / unit) * unit);
  }
  return result;
}

Tensor shuffle(const Tensor& bytes, std::array<std::int64_t, 2> matrix,
               std::array<std::int64_t, 2> tile, Location where) {
  return rearranged(bytes, matrix, tile, true, where);
}

Tensor unshuffle(const Tensor& bytes, std::array<std::int64_t, 2> matrix,
                 std::array<std::int64_t, 2> tile, Location where) {
  return rearranged(bytes, matrix, tile, false, where);
}

}  // namespace ironsand::bfp16
