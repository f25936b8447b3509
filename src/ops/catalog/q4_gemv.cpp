#include <cmath>

#include "core/allocate.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"
#include "ops/q4.hpp"

namespace ironsand {
namespace {

/// `matrix @ vector` as float64. With `margins`, how far from that the kernel may be: one rounding,
/// and what float32 loses of terms as large as the largest weight makes them.
Tensor q4_product_on_host(const Tensor& blocks, const Tensor& vector, std::int64_t rows,
                          bool margins) {
  const std::int64_t length = vector.elements();
  const Shape grid = {ceil_div(rows, q4_side), ceil_div(length, q4_side), builtin::q4_block_bytes};
  const Tensor matrix = dequantize_q4(blocks.reshape(grid), rows, length);
  const auto right = vector.values<const bf16>();
  Tensor product = Tensor::zeros(array_of<double>(rows));
  const float* left = matrix.values<float>().data();
  for (double& result : product.values<double>()) {
    OperatorDefinition::check_interrupt();
    double sum = 0, largest = 0, total = 0;
    for (const double factor : right) {
      const double weight = *left++;
      sum += weight * factor;
      largest = std::max(largest, std::abs(weight));
      total += std::abs(factor);
    }
    result = margins ? std::abs(sum) * 0x1p-7 + largest * total * 0x1p-16 + 0x1p-126 : sum;
  }
  return product;
}

/// Each lane holds B, and streams its own run of the blocks of A past it.
struct Q4Gemv : LaneOperator {
  Param<> M{this, "M", {.help = "The number of outputs."}};
  Param<> K{this, "K", {.help = "The number of inputs."}};
  Q4Grid grid{this};
  Tunable<> tile_k{this, "tile_k", {.help = "How many inputs an object of A covers."}};
  Tunable<> tile_size_output{
      this, "tile_size_output", {.help = "How many results a core sends at a time."}};

  In A{this, "A", grid.extents(), {.dtype = DType::u8}};
  In B{this, "B", {K}};
  Out C{this, "C", {M}};

  std::int64_t rows() const { return grid.rows * q4_side; }
  std::int64_t length() const { return grid.columns * q4_side; }
  std::int64_t tiles() const { return rows() / tile_size_output; }
  std::int64_t object_bytes() const { return tile_k / q4_side * builtin::q4_block_bytes; }

  void infer(const Slot& slot, const Shape& shape) override {
    slot.infer_from(shape);
    if (&slot == &A) M.default_to(rows());
  }
  void validate() override { grid.cover(*this, M, K); }

  void resolve() override {
    tile_k.default_to(largest_divisor(length(), 768, q4_side));
    spread_over(rows() / tile_size_output.value_or(q4_side));
    tile_size_output.default_to(
        largest_divisor(rows(), std::min<std::int64_t>(rows() / lanes(), 512), q4_side));
  }

  void compatible() const override {
    LaneOperator::compatible();
    for (const Field* tile : {&tile_k, &tile_size_output}) {
      require_multiple(*tile, q4_side, "the side of a block");
    }
    if (length() % tile_k != 0) refuse("tile_k must divide K, rounded up to 32");
    if (rows() % tile_size_output != 0) refuse("tile_size_output must divide M, rounded up to 32");
    if (lanes() > device().columns()) refuse("a core takes two streams, and a shim has two");
    if (!fits_core({2 * object_bytes(), length() * 2, tile_size_output * 4, q4_side * 4})) {
      refuse("B and two objects of tile_k inputs do not fit a core's memory");
    }
  }

  Type staged_type(const Slot& slot) const override {
    return &slot == &A ? slot.type() : array_of<bf16>(&slot == &B ? length() : rows());
  }

  struct Lane {
    ObjectFifo a, b, c;
  };

  void work(const Lane& lane, std::int64_t own_tiles) const {
    const FifoEnd a = lane.a.cons(), b = lane.b.cons(), c = lane.c.prod();
    const Buffer sums(array_of<float>(q4_side));
    const Array vector = b.acquire();
    builtin::call_kernel("clear", {sums});
    repeat(own_tiles, [&] {
      const Array out = c.acquire();
      for_each_index(tile_size_output / q4_side, [&](const Amount& band) {
        for_each_index(length() / tile_k, [&](const Amount& step) {
          builtin::call_kernel("q4_matrix_vector",
                               {a.acquire(), vector, sums, out, step * *tile_k, band * q4_side});
          a.release();
        });
      });
      c.release();
    });
    b.release();
  }

  Design design() const override {
    Program program(device());
    const std::int64_t used = std::min(lanes(), tiles()), height = tile_size_output;
    std::vector<Lane> all;
    for (int i = 0; i < used; ++i) {
      all.push_back({lane_fifo("A", i, array_of<std::uint8_t>(object_bytes())),
                     lane_fifo("B", i, array_of<bf16>(length()), 1),
                     lane_fifo("C", i, array_of<bf16>(height))});
      program.worker([&] { work(all[i], *Share(tiles(), used, i).count.fixed()); }, worker_of(i));
    }
    const std::int64_t tile_bytes = height / q4_side * grid.columns * builtin::q4_block_bytes;
    return finish(program, [&](const TracedCall& call) {
      deal_units(used, used, [&](int i, const Amount&, const TaskGroup& group) {
        const Share share(tiles(), used, i);
        const auto blocks = run_at(share.first * tile_bytes, share.count * tile_bytes);
        all[i].b.prod().fill(call[B], {.group = group});
        all[i].a.prod().fill(call[A], {.pattern = blocks, .group = group});
        all[i].c.cons().drain(call[C],
                              {run_at(share.first * height, share.count * height), true, group});
      });
    });
  }

  void reference(const HostCall& call) const override {
    const Tensor product = q4_product_on_host(call[A], call[B], M, false).cast(DType::bf16);
    std::ranges::copy(product.values<bf16>(), call[C].values<bf16>().begin());
  }

  std::optional<Tolerance> tolerance() const override {
    return Tolerance::bounded([m = *M](const auto& inputs) {
      return q4_product_on_host(inputs.at(0), inputs.at(1), m, true);
    });
  }
  std::int64_t operations() const override { return 2 * M * K; }
};

const AtLoad q4_gemv_operator([] {
  add_operator<Q4Gemv>("Q4GEMV", "A @ B, for 4-bit weights A and a vector B");
});

}  // namespace
}  // namespace ironsand
