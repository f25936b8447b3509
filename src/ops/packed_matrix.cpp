#include "ops/packed_matrix.hpp"

#include "ironsand/ops/definition.hpp"

namespace ironsand {
namespace {

/// Calls `visit` with each value's place in `(n, k)`, and its place in the packed order.
template <class Visit>
void for_each_place(const PackedMatrix& matrix, const Visit& visit) {
  const auto [k, n, tile_k, tile_n, is_bfp16] = matrix;
  for (std::int64_t column = 0; column < n; ++column) {
    OperatorDefinition::check_interrupt();
    for (std::int64_t row = 0; row < k; ++row) {
      const std::int64_t tile = (column / tile_n * (k / tile_k) + row / tile_k) * tile_k * tile_n;
      const std::int64_t square = (column % tile_n / 8 * (tile_k / 8) + row % tile_k / 8) * 64;
      const std::int64_t within = is_bfp16 ? column % 8 * 8 + row % 8 : row % 8 * 8 + column % 8;
      visit(column * k + row, tile + square + within);
    }
  }
}

}  // namespace

Type PackedMatrix::type() const {
  return is_bfp16 ? array_of<std::uint8_t>(k * n / bfp16::block_values * bfp16::block_bytes)
                  : array_of<bf16>(k * n);
}

Tensor PackedMatrix::pack(const Tensor& columns, bfp16::Rounding rounding, Location where) const {
  const Tensor wide = columns.cast(DType::f32), ordered = Tensor::zeros(array_of<float>(k * n));
  const auto from = wide.values<float>(), to = ordered.values<float>();
  for_each_place(*this, [&](std::int64_t plain, std::int64_t moved) { to[moved] = from[plain]; });
  return is_bfp16 ? bfp16::encode(ordered, rounding, where) : ordered.cast(DType::bf16);
}

Tensor PackedMatrix::unpack(const Tensor& packed) const {
  const Tensor ordered = is_bfp16 ? bfp16::decode(packed).cast(DType::bf16) : packed;
  Tensor columns = Tensor::zeros(array_of<bf16>(n, k));
  const auto from = ordered.values<bf16>(), to = columns.values<bf16>();
  for_each_place(*this, [&](std::int64_t plain, std::int64_t moved) { to[plain] = from[moved]; });
  return columns;
}

}  // namespace ironsand
