#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand::builtin {
namespace {

/// A DMA cannot part the two values of a word, so cores turn the tiles. Each takes a band of `m`
/// rows at a time.
struct Transpose : LaneOperator {
  Param<> M{this, "M", {.help = "The number of rows of x."}};
  Param<> N{this, "N", {.help = "The length of a row of x."}};
  Param<> num_batches{
      this,
      "num_batches",
      {.optional = true, .help = "The number of matrices, if there is an axis for them."}};
  Tunable<> m{this, "m", {.help = "The rows of a core's tile."}};
  Tunable<> n{this, "n", {.help = "The columns of a core's tile."}};
  Tunable<> s{this, "s", 8, {.help = "The side of the blocks that a tile is made of."}};

  In x{this, "x", {num_batches, M, N}};
  Out y{this, "y", {num_batches, N, M}};

  static constexpr std::int64_t largest_tile = 8192;

  std::int64_t bands() const { return num_batches.value_or(1) * ceil_div(M, m); }

  void resolve() override {
    m.default_to(largest_divisor(round_up(M, s), 64, s));
    n.default_to(largest_divisor(round_up(N, s), 64, s));
    spread_over(bands());
  }
  void compatible() const override {
    LaneOperator::compatible();
    require_multiple(s, 2, "a word");
    require_multiple(m, s, "s");
    require_multiple(n, s, "s");
    if (m * n > largest_tile) refuse(fmt::format("m * n is at most {}", largest_tile));
  }
  std::vector<FieldValue> candidates(const Field& tunable) const override {
    if (&tunable == &s) return {};
    return LaneOperator::candidates(tunable);
  }
  Type staged_type(const Slot& slot) const override {
    Type type = slot.type();
    type.shape.end()[&slot == &x ? -2 : -1] = round_up(M, m);
    type.shape.end()[&slot == &x ? -1 : -2] = round_up(N, n);
    return type;
  }

  Design design() const override {
    const std::int64_t used = std::min(lanes(), bands());
    const std::int64_t height = round_up(M, m), width = round_up(N, n);
    const int depth = fits_core({8 * m * n}) ? 2 : 1;
    Program program(device());
    std::vector<ObjectFifo> in, out;
    for (int i = 0; i < used; ++i) {
      in.push_back(lane_fifo("x", i, array_of<bf16>(m * n), depth));
      out.push_back(lane_fifo("y", i, array_of<bf16>(m * n), depth));
      const auto work = [&, from = in[i].cons(), to = out[i].prod()] {
        call_kernel("transpose_tile", {from.acquire(), to.acquire(), *m});
        from.release();
        to.release();
      };
      program.worker(work, worker_of(i));
    }
    return finish(program, [&](const TracedCall& call) {
      deal_units(bands(), used, [&](int i, const Amount& band, const TaskGroup& group) {
        const Amount top = band * *m;
        const TransferPattern tiles(top * width, {{width / n, *n}, {*m, width}, {*n, 1}});
        const TransferPattern turned(top / height * (height * width) + top % height,
                                     {{width, height}, {*m, 1}});
        in[i].prod().fill(call[x], {.pattern = tiles, .group = group});
        out[i].cons().drain(call[y], {.pattern = turned, .wait = true, .group = group});
      });
    });
  }

  void reference(const HostCall& call) const override {
    const std::int64_t rows = M, columns = N;
    const AccessPattern walk{
        0, {{num_batches.value_or(1), rows * columns}, {columns, 1}, {rows, columns}}};
    const auto from = call[x].values<const bf16>();
    std::ranges::transform(walk.offsets(), call[y].values<bf16>().begin(),
                           [&](std::int64_t offset) { return from[offset]; });
  }

  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
  std::int64_t operations() const override { return 0; }
};

const AtLoad transpose_operator([] {
  add_operator<Transpose>("Transpose", "x with its last two axes swapped");
});

}  // namespace
}  // namespace ironsand::builtin
