#include <numeric>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "ironsand/core/weight_formats.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

/// Each lane holds B, and streams its own run of the rows of A past it.
struct Gemv : LaneOperator {
  Param<> M{this, "M", {.help = "The number of rows of A."}};
  Param<> K{this, "K", {.help = "The length of a row of A, and of B."}};
  Param<> num_batches{
      this,
      "num_batches",
      {.optional = true, .help = "The number of vectors, if there is an axis for them."}};
  Param<> repeats{this, "repeat", 1, {.help = "How many consecutive vectors share a matrix."}};
  Param<> num_matrices{
      this,
      "num_matrices",
      {.optional = true, .help = "The number of matrices, which is num_batches / repeat."}};
  Tunable<> tile_size_input{
      this,
      "tile_size_input",
      {.maximum = max_task_runs, .help = "How many rows of A a core takes at a time."}};
  Tunable<> tile_size_output{
      this, "tile_size_output", {.help = "How many results a core sends at a time."}};
  Tunable<> kernel_vector_size{
      this,
      "kernel_vector_size",
      32,
      {.help = "The width of upstream's kernel: 16, 32 or 64. Ours has one width for all."}};
  Tunable<bool> feed_b{
      this,
      "feed_b",
      {.help = "Whether B has a stream of its own. Otherwise it travels ahead of A."}};
  Tunable<bool> coded_a{this,
                        "coded_a",
                        false,
                        {.help = "Whether A is passed as coded rows, which are about a quarter "
                                 "shorter and give the same bits."}};
  Param<> a_capacity{
      this,
      "a_capacity",
      coded::default_capacity,
      {.minimum = 0, .maximum = 255, .help = "How many exceptions a coded row has room for."}};
  Param<bool> uses_extra{
      this,
      "uses_extra",
      false,
      {.settable = false,
       .help = "Whether a step that was folded into this one brings another input."}};

  In A{this, "A", {num_matrices, M, K}, {.coded = Coding{&coded_a, a_capacity}}};
  In B{this, "B", {num_batches, K}};
  Out C{this, "C", {num_batches, M}};
  PerCall valid_rows{this, "valid_rows", M};

  static constexpr std::int64_t object_elements = 8192;
  /// A transfer steps its outermost dimension at most this often.
  static constexpr std::int64_t most_repeats = 64;

  std::int64_t batches() const { return num_batches.value_or(1); }
  std::int64_t rows() const { return round_up(M, 2); }
  std::int64_t length() const { return round_up(K, 32); }
  std::int64_t tiles() const { return rows() / tile_size_output; }
  /// The elements of a row of A as it travels, which are bytes if it is coded.
  std::int64_t stored_length() const { return coded_a ? A.device_type().shape.back() : length(); }
  Type object_of_a() const { return {A.device_type().dtype, {tile_size_input * stored_length()}}; }
  /// How many objects of A's stream carry B, if it has none of its own.
  std::int64_t objects_of_b() const {
    return coded_a ? ceil_div(length() * 2, object_of_a().bytes()) : 1;
  }
  bool fits(int depth) const {
    const std::int64_t decoded = coded_a ? tile_size_input * length() * 2 : 0;
    return fits_core({depth * object_of_a().bytes(), decoded, length() * 2, tile_size_output * 4});
  }
  bool can_be_coded() const { return K % 64 == 0 && repeats == 1; }

  void validate() override {
    if (batches() % repeats != 0) refuse("repeat must divide num_batches");
    if (batches() > repeats) num_matrices.default_to(batches() / repeats);
    if (num_matrices.value_or(1) * repeats != batches()) {
      refuse("num_batches must be num_matrices * repeat");
    }
    if (coded_a && !can_be_coded()) refuse("coded_a needs K to be a multiple of 64, and no repeat");
  }

  void resolve() override {
    // A program that chooses tiles counts on upstream's default, which leaves a stream free.
    if (tile_size_input.has_value() || tile_size_output.has_value()) feed_b.default_to(false);
    const std::int64_t room = std::min<std::int64_t>(
        object_elements / length(), feed_b.value_or(true) ? max_task_runs : most_repeats);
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
    if (coded_a) require_npu2(*this, "coded rows");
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
    if (&tunable == &kernel_vector_size || (&tunable == &coded_a && !can_be_coded())) return {};
    return LaneOperator::candidates(tunable);
  }

  Type staged_type(const Slot& slot) const override {
    Type type = slot.device_type();
    type.shape.back() = &slot == &C ? rows() : &slot == &A ? stored_length() : length();
    if (&slot == &A) type.shape[type.shape.size() - 2] = rows();
    return type;
  }

  struct Lane {
    ObjectFifo a, c;
    std::optional<ObjectFifo> b;
    /// How many tiles of C it makes from each B.
    WorkerSetting tiles;
  };

  /// In a worker: an object of A as rows of bf16.
  Array decoded(const Array& object) const {
    if (!coded_a) return object;
    Array plain = Buffer(array_of<bf16>(tile_size_input * length())).array();
    builtin::call_kernel("decode_rows", {object, plain, length()});
    return plain;
  }

  void work(const Lane& lane) const {
    const FifoEnd a = lane.a.cons(), c = lane.c.prod();
    const auto multiply_by = [&](const Array& vector) {
      repeat(lane.tiles.read(), [&] {
        const Array out = c.acquire();
        for_each_index(tile_size_output / tile_size_input, [&](const Amount& i) {
          builtin::call_kernel("matrix_vector",
                               {decoded(a.acquire()), vector, out, i * *tile_size_input});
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
      for (std::int64_t done = 0; done < length() * 2; done += object_of_a().bytes()) {
        builtin::call_kernel("copy", {a.acquire(), vector, 0, done});
        a.release();
      }
      multiply_by(vector);
    }
  }

  void send_b(const TracedCall& call, const Lane& lane, const Amount& batch,
              const TaskGroup& group) const {
    const bool repeats_b = !feed_b && !coded_a && tile_size_input <= most_repeats;
    const std::int64_t times = repeats_b ? *tile_size_input : 1;
    const FifoEnd end = lane.b.value_or(lane.a).prod();
    end.fill(call[B], {.pattern = run_at(batch * length(), length(), times), .group = group});
    if (feed_b || repeats_b) return;
    // Any bytes will do to complete the last object.
    const std::int64_t rest =
        objects_of_b() * object_of_a().elements() - length() * (coded_a ? 2 : 1);
    if (rest > 0) end.fill(call[A], {.pattern = run_at(0, rest), .group = group});
  }

  Design design() const override {
    Program program(device());
    const std::int64_t used = std::min(lanes(), tiles()), height = tile_size_output;
    std::vector<Lane> all;
    for (int i = 0; i < used; ++i) {
      all.push_back({lane_fifo("A", i, object_of_a(), fits(2) ? 2 : 1),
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
          send_b(call, all[i], batch, group);
          const auto block = run_at((batch / *repeats * rows() + first) * stored_length(),
                                    count * stored_length());
          all[i].a.prod().fill(call[A], {.pattern = block, .group = group});
          all[i].c.cons().drain(call[C], {run_at(batch * rows() + first, count), true, group});
        });
      });
    });
  }

  void reference(const HostCall& call) const override {
    const Tensor matrix = A.logical_form(call[A]);
    const auto a = matrix.values<const bf16>(), b = call[B].values<const bf16>();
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
