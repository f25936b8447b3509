#include <numeric>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

/// Each lane holds B, and streams its own run of the rows of A past it.
struct Gemv : LaneOperator {
  Param<> M{this, "M"};
  Param<> K{this, "K"};
  Param<> num_batches{this, "num_batches", {.optional = true}};
  Param<> repeats{this, "repeat", 1};
  Param<> num_matrices{this, "num_matrices", {.optional = true}};
  Tunable<> tile_size_input{this, "tile_size_input", {.maximum = max_task_runs}};
  Tunable<> tile_size_output{this, "tile_size_output"};
  Tunable<> kernel_vector_size{this, "kernel_vector_size", 32};
  /// B has a stream of its own. Otherwise it travels ahead of A.
  Tunable<bool> feed_b{this, "feed_b"};
  Tunable<bool> coded_a{this, "coded_a", false};

  In A{this, "A", {num_matrices, M, K}};
  In B{this, "B", {num_batches, K}};
  Out C{this, "C", {num_batches, M}};
  PerCall valid_rows{this, "valid_rows", M};

  static constexpr std::int64_t object_elements = 8192;

  std::int64_t batches() const { return num_batches.value_or(1); }
  std::int64_t rows() const { return round_up(M, 2); }
  std::int64_t length() const { return round_up(K, 32); }
  std::int64_t tiles() const { return rows() / tile_size_output; }
  bool fits(int depth) const {
    return fits_core({depth * tile_size_input * length() * 2, length() * 2, tile_size_output * 4});
  }

  void validate() override {
    if (batches() % repeats != 0) refuse("repeat must divide num_batches");
    if (batches() > repeats) num_matrices.default_to(batches() / repeats);
    if (num_matrices.value_or(1) * repeats != batches()) {
      refuse("num_batches must be num_matrices * repeat");
    }
  }

  void resolve() override {
    const std::int64_t room = std::min<std::int64_t>(object_elements / length(), max_task_runs);
    // The kernel is fastest on four rows at a time.
    const std::int64_t among = tile_size_output.value_or(rows());
    const std::int64_t share = ceil_div(rows(), num_aie_columns.value_or(1) * num_channels);
    const bool by_fours = std::min(room, share) >= 4 && among % 4 == 0;
    tile_size_input.default_to(largest_divisor(among, std::min(room, share), by_fours ? 4 : 1));
    const std::int64_t unit = std::lcm(*tile_size_input, 2);
    spread_over(rows() / tile_size_output.value_or(unit));
    tile_size_output.default_to(
        largest_divisor(rows(), std::min<std::int64_t>(rows() / lanes(), 512), unit));
    feed_b.default_to(lanes() <= device().columns());
  }

  void compatible() const override {
    LaneOperator::compatible();
    if (coded_a) fail(Kind::unsupported, where(), "GEMV's coded_a is not built");
    if (kernel_vector_size != 16 && kernel_vector_size != 32 && kernel_vector_size != 64) {
      refuse("kernel_vector_size must be 16, 32 or 64");
    }
    require_multiple(tile_size_output, std::lcm(*tile_size_input, 2), "of 2 and tile_size_input");
    if (rows() % tile_size_output != 0) refuse("tile_size_output must divide M");
    if (feed_b && lanes() > device().columns()) {
      refuse("with feed_b a core takes two streams, and a shim has two");
    }
    if (!fits(1)) refuse("B and tile_size_input rows of A do not fit a core's memory");
  }

  std::vector<FieldValue> candidates(const Field& tunable) const override {
    if (&tunable == &kernel_vector_size || &tunable == &coded_a) return {};
    return LaneOperator::candidates(tunable);
  }

  Type staged_type(const Slot& slot) const override {
    Type type = slot.type();
    type.shape.back() = &slot == &C ? rows() : length();
    if (&slot == &A) type.shape[type.shape.size() - 2] = rows();
    return type;
  }

  struct Lane {
    ObjectFifo a, c;
    std::optional<ObjectFifo> b;
    /// How many tiles of C it makes from each B.
    WorkerSetting tiles;
  };

  void work(const Lane& lane) const {
    const FifoEnd a = lane.a.cons(), c = lane.c.prod();
    const auto multiply_by = [&](const Array& vector) {
      repeat(lane.tiles.read(), [&] {
        const Array out = c.acquire();
        for_each_index(tile_size_output / tile_size_input, [&](const Amount& i) {
          builtin::call_kernel("matrix_vector", {a.acquire(), vector, out, i * *tile_size_input});
          a.release();
        });
        c.release();
      });
    };
    if (lane.b) {
      const FifoEnd b = lane.b->cons();
      multiply_by(b.acquire());
      b.release();
    } else {
      const Array vector = Buffer(array_of<bf16>(length())).array();
      vector.assign(a.acquire().view({0}, {length()}));
      a.release();
      multiply_by(vector);
    }
  }

  Design design() const override {
    Program program(device());
    const std::int64_t used = std::min(lanes(), tiles()), height = tile_size_output;
    std::vector<Lane> all;
    for (int i = 0; i < used; ++i) {
      const Type block = array_of<bf16>(tile_size_input * length());
      all.push_back({lane_fifo("A", i, block, fits(2) ? 2 : 1),
                     lane_fifo("C", i, array_of<bf16>(height)),
                     {},
                     {valid_rows.varies(), *Share(tiles(), used, i).count.fixed()}});
      if (feed_b) all[i].b = lane_fifo("B", i, array_of<bf16>(length()), 1);
      program.worker([&] { work(all[i]); }, worker_of(i));
    }
    return finish(program, [&](const TracedCall& call) {
      const Amount needed = Amount(call, valid_rows).pieces_of(height);
      for (int i = 0; i < used; ++i) all[i].tiles.write(Share(needed, used, i).count);
      for_each_index(batches(), [&](const Amount& batch) {
        deal_units(needed.at_most(used), used, [&](int i, const Amount&, const TaskGroup& group) {
          const Share share(needed, used, i);
          const Amount first = share.first * height, count = share.count * height;
          const auto vector = run_at(batch * length(), length(), feed_b ? 1 : *tile_size_input);
          all[i].b.value_or(all[i].a).prod().fill(call[B], {.pattern = vector, .group = group});
          const auto block =
              run_at((batch / *repeats * rows() + first) * length(), count * length());
          all[i].a.prod().fill(call[A], {.pattern = block, .group = group});
          all[i].c.cons().drain(call[C], {run_at(batch * rows() + first, count), true, group});
        });
      });
    });
  }

  void reference(const HostCall& call) const override {
    const auto a = call[A].values<const bf16>(), b = call[B].values<const bf16>();
    const auto c = call[C].values<bf16>();
    const std::int64_t m = M, k = K;
    for (std::int64_t batch = 0; batch < batches(); ++batch) {
      for (std::int64_t row = 0; row < call[valid_rows]; ++row) {
        check_interrupt();
        const bf16* left = &a[(batch / repeats * m + row) * k];
        const bf16* right = &b[batch * k];
        double sum = 0;
        for (std::int64_t i = 0; i < k; ++i) sum += double{left[i]} * double{right[i]};
        c[batch * m + row] = bf16(static_cast<float>(sum));
      }
    }
  }

  std::optional<Tolerance> tolerance() const override { return Tolerance::relative(0.04, 1e-3); }
  std::int64_t operations() const override { return 2 * batches() * M * K; }
};

const AtLoad gemv_operator([] { add_operator<Gemv>("GEMV", "A @ B, for a vector B"); });

}  // namespace
}  // namespace ironsand
