// The kernels that ProjectionGEMM adds to those of GEMM.

#include "kernels/operators/projection.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "aie_api/detail/approximations.hpp"
#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"
#include "kernels/simd/gemm.hpp"

namespace ironsand::builtin {
namespace {

using aie::detail::flush_denormal;

constexpr std::int64_t square_side = 8;

/// What a mantissa of 1 is worth in a block with this exponent field.
float block_unit(int exponent) { return std::bit_cast<float>(exponent << 23) / 64; }

/// Each run of 8 values, as a core leaves it when it converts them to a block.
std::vector<bf16> rounded_to_blocks(Read<bf16> values, bool floors) {
  std::vector<bf16> rounded(values.size());
  for (std::size_t first = 0; first < values.size(); first += square_side) {
    const Read<bf16> block = values.subspan(first, square_side);
    int exponent = 0;
    for (const bf16 value : block) exponent = std::max(exponent, value.bits >> 7 & 0xff);
    const double unit = block_unit(std::min(exponent, 0xfe));
    for (std::size_t i = 0; exponent > 0 && i < block.size(); ++i) {
      const double units = flush_denormal(block[i]) / unit;
      const double whole = floors ? std::floor(units) : std::nearbyint(units);
      rounded[first + i] = bf16(static_cast<float>((whole == 128 ? 127 : whole) * unit));
    }
  }
  return rounded;
}

/// The sizes of a product, from those of `a` and `c`.
struct Squares {
  Squares(Read<bf16> a, Updated<float> c, std::int64_t rows)
      : m(rows),
        k(std::ssize(a) / std::max<std::int64_t>(m, 1)),
        n(std::ssize(c) / std::max<std::int64_t>(m, 1)) {}
  bool are_whole(Read<bf16> a) const {
    return m > 0 && m * k == std::ssize(a) && (m | k | n) % square_side == 0;
  }
  /// `b` is column-major.
  Cycles multiply(Read<bf16> a, Read<bf16> b, Updated<float> c, bool through_bfp16) const {
    multiply_add(matrix_in(a, m, k), matrix_in(b, k, n, true), matrix_in<float>(c, m, n),
                 {.through_bfp16 = through_bfp16});
    return m * k * n / products_per_cycle;
  }

  std::int64_t m, k, n;
};

/// `c += a b`, where `b` is column-major and both are first rounded to blocks.
Cycles multiply_as_blocks(Read<bf16> a, Read<bf16> b, Updated<float> c, std::int64_t m,
                          std::int64_t floors) {
  const Squares sizes(a, c, m);
  if (!sizes.are_whole(a) || std::ssize(b) != sizes.k * sizes.n) return {};
  if (floors == 0) return sizes.multiply(a, b, c, true);
  return sizes.multiply(rounded_to_blocks(a, true), rounded_to_blocks(b, true), c, false);
}

/// The same, where `b` is blocks already: by 8 columns, then 8 rows, then one for each column.
Cycles multiply_by_blocks(Read<bf16> a, Read<std::uint8_t> b, Updated<float> c, std::int64_t m,
                          std::int64_t floors) {
  const Squares sizes(a, c, m);
  if (!sizes.are_whole(a) || std::ssize(b) != sizes.k * sizes.n / square_side * 9) return {};
  std::vector<bf16> columns(sizes.k * sizes.n);
  for (std::int64_t n = 0; n < sizes.n; ++n) {
    for (std::int64_t k = 0; k < sizes.k; k += square_side) {
      const std::uint8_t* block = &b[(n / square_side * sizes.k + k + n % square_side) * 9];
      const float unit = block_unit(block[0]);
      for (std::int64_t i = 0; i < square_side; ++i) {
        columns[n * sizes.k + k + i] =
            bf16(static_cast<float>(static_cast<std::int8_t>(block[1 + i])) * unit);
      }
    }
  }
  return sizes.multiply(rounded_to_blocks(a, floors != 0), columns, c, false);
}

/// From runs of 8 columns, each row-major, to column-major.
Cycles unpack_columns(Read<bf16> packed, Written<bf16> tile, std::int64_t depth) {
  if (depth < 1 || packed.size() != tile.size() || std::ssize(tile) % (square_side * depth) != 0)
    return {};
  for (std::int64_t column = 0; column < std::ssize(tile) / depth; ++column) {
    const bf16* from = &packed[column / square_side * square_side * depth + column % square_side];
    for (std::int64_t k = 0; k < depth; ++k) tile[column * depth + k] = from[k * square_side];
  }
  return std::ssize(tile) / elements_per_cycle;
}

Cycles store_activated(Read<float> sums, Written<bf16> out, std::int64_t number,
                       std::int64_t floors) {
  if (sums.size() != out.size()) return {};
  const auto epilogue = static_cast<Epilogue>(number);
  const auto rounded = [&](float value) -> float {
    return narrow_one(flush_denormal(value), floors != 0 ? Rounding::floor : Rounding::conv_even);
  };
  const auto activated = [&](float sum) {
    const float x = rounded(sum);
    switch (epilogue) {
      case Epilogue::gelu:
        return rounded(sum * table_sigmoid(bf16(sum * 1.702F)));
      case Epilogue::gelu_in_steps:
        return rounded(x * table_sigmoid(bf16(x * bf16(1.702F))));
      case Epilogue::silu:
        return rounded(x * table_sigmoid(x));
      case Epilogue::sigmoid:
        return table_sigmoid(x);
      default:
        return x;
    }
  };
  std::ranges::transform(sums, out.begin(), [&](float sum) {
    const float result = std::isnan(sum) ? sum : activated(sum);
    return std::isnan(result) ? bf16::from_bits(0x7fc0) : bf16(result);
  });
  return (epilogue == Epilogue::none ? 1 : 16) * std::ssize(out) / elements_per_cycle;
}

/// Like the library's products through blocks, which convert their factors as these do.
Price block_product_price(const PricedCall& call) {
  return {sum_cycles(call), products_per_cycle / block_products_per_cycle};
}

}  // namespace

void add_projection_kernels(Registry& registry) {
  const Cost product(block_product_price);
  registry.add("op_multiply_as_blocks", host_code(multiply_as_blocks), product,
               Twin{"blocks", "multiply_as_blocks"});
  registry.add("op_multiply_by_blocks", host_code(multiply_by_blocks), product,
               Twin{"blocks", "multiply_by_blocks"});
  registry.add("op_unpack_columns", host_code(unpack_columns), counted_steps({2, 2}),
               Twin{"projection", "unpack_columns"});
  registry.add("op_store_activated", host_code(store_activated), counted_steps({3, 1}),
               Twin{"projection", "store_activated"});
}

}  // namespace ironsand::builtin
