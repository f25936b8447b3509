#include "ops/gemm.hpp"

#include <cmath>

#include "ops/builtin.hpp"
#include "ops/q4.hpp"

namespace ironsand {

Tensor product_on_host(const Tensor& a, const Tensor& b, const ProductShape& shape,
                       std::int64_t rows, std::int64_t depth, bool sizes) {
  const auto [m, k, n, b_col_maj, c_col_maj] = shape;
  const Tensor wide_a = a.view(0, {a.dtype(), {rows * k}}).cast(DType::f64);
  const Tensor wide_b = b.cast(DType::f64);
  const double* left = wide_a.values<double>().data();
  const double* stored = wide_b.values<double>().data();
  std::vector<double> right(depth * n), sums(n);
  for (std::int64_t i = 0; i < depth; ++i) {
    OperatorDefinition::check_interrupt();
    for (std::int64_t j = 0; j < n; ++j) {
      const double value = stored[b_col_maj ? j * k + i : i * n + j];
      right[i * n + j] = sizes ? std::abs(value) : value;
    }
  }
  Tensor product = Tensor::zeros({DType::f64, {m * n}});
  double* out = product.values<double>().data();
  for (std::int64_t row = 0; row < rows; ++row) {
    OperatorDefinition::check_interrupt();
    std::ranges::fill(sums, 0);
    for (std::int64_t i = 0; i < depth; ++i) {
      const double factor = sizes ? std::abs(left[row * k + i]) : left[row * k + i];
      if (sizes && factor == 0) continue;
      double* sum = sums.data();
      const double* other = &right[i * n];
      for (std::int64_t j = 0; j < n; ++j) sum[j] += factor * other[j];
    }
    for (std::int64_t j = 0; j < n; ++j) out[c_col_maj ? j * m + row : row * n + j] = sums[j];
  }
  return product;
}

Tensor margins_of_product(const Tensor& a, const Tensor& b, ProductShape shape, double share) {
  if (a.elements() % shape.k != 0 || b.elements() != shape.k * shape.n) {
    reject(Location::unknown(),
           "the bound takes rows of {} and a matrix of {} by {}, not {} and {}", shape.k, shape.k,
           shape.n, a.type().text(), b.type().text());
  }
  shape.m = a.elements() / shape.k;
  const Tensor margins = product_on_host(a, b, shape, shape.m, shape.k, true);
  for (double& margin : margins.values<double>()) margin = margin * share + 0x1p-126;
  return margins.reshape(shape.c_col_maj ? Shape{shape.n, shape.m} : Shape{shape.m, shape.n});
}

namespace {

/// B is the blocks of a matrix of (N, K). A core expands each tile to bf16 before it multiplies.
struct Q4Gemm : Gemm {
  Q4Gemm() {
    b_col_maj.fix(false);
    input_dtype.fix(DType::bf16);
    B.set_extents(grid.extents());
    B.set_dtype(DType::u8);
  }
  Q4Grid grid{this};

  void infer(const Slot& slot, const Shape& shape) override {
    slot.infer_from(shape);
    if (&slot == &B) N.default_to(grid.rows * q4_side);
  }
  void validate() override {
    require_dtypes();
    grid.cover(*this, N, K);
  }
  void resolve() override {
    tile_k.default_to(largest_divisor(grid.columns, 2) * q4_side);
    tile_n.default_to(largest_divisor(grid.rows, 2) * q4_side);
    Gemm::resolve();
  }
  void compatible() const override {
    for (const Field* tile : {&tile_k, &tile_n}) {
      require_multiple(*tile, q4_side, "the side of a block");
    }
    if (padded_k() != grid.columns * q4_side || padded_n() != grid.rows * q4_side) {
      refuse("tile_k and tile_n must divide K and N, rounded up to 32");
    }
    Gemm::compatible();
  }
  Type staged_type(const Slot& slot) const override {
    return &slot == &B ? slot.type() : Gemm::staged_type(slot);
  }

  Type object_of_b() const override {
    return array_of<std::uint8_t>(tile_k * tile_n / (q4_side * q4_side) * builtin::q4_block_bytes);
  }
  std::int64_t unpacking_bytes() const override { return Gemm::object_of_b().bytes(); }
  Array unpacked(const Array& object) const override {
    Array tile = Buffer(Gemm::object_of_b()).array();
    builtin::call_kernel("q4_expand", {object, tile, *tile_n});
    return tile;
  }
  TransferPattern tiles_of_b(const Amount& left, const Amount& count, std::int64_t across,
                             const Amount& steps) const override {
    const std::int64_t row = grid.columns * builtin::q4_block_bytes;
    const std::int64_t run = tile_k / q4_side * builtin::q4_block_bytes;
    return {left / q4_side * row,
            {{count, across / q4_side * row}, {steps, run}, {tile_n / q4_side, row}, {run, 1}}};
  }
  bool has_adjacent_columns() const override { return false; }

  ProductShape dense_shape() const { return {M, K, N, true, c_col_maj}; }
  void reference(const HostCall& call) const override {
    multiply_on_host(call, dequantize_q4(call[B], N, K), dense_shape());
  }
  std::optional<Tolerance> tolerance() const override {
    return Tolerance::bounded([sizes = dense_shape(), b = B.type()](const auto& inputs) {
      const Tensor weights = dequantize_q4(inputs.at(1).reshape(b.shape), sizes.n, sizes.k);
      // The weights are rounded to bf16, and so is the result.
      return margins_of_product(inputs.at(0), weights, sizes, 0x1p-7);
    });
  }
};

const AtLoad gemm_operators([] {
  add_operator<Gemm>("GEMM", "A @ B");
  add_operator<Q4Gemm>("Q4GEMM", "A @ B.T, for 4-bit weights B");
});

}  // namespace
}  // namespace ironsand
