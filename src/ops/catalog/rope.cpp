#include "core/allocate.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

/// Each column takes a run of the angles, with the rows that they serve.
struct Rope : LaneOperator {
  Rope() { num_channels.redeclare(std::int64_t{1}, false); }

  Param<> rows{this, "rows", {.help = "The number of rows of x."}};
  Param<> cols{
      this, "cols", {.maximum = object_elements, .help = "The length of a row: a multiple of 32."}};
  Param<> angle_rows{
      this,
      "angle_rows",
      {.optional = true,
       .help = "The number of rows of angles, which divides rows. By default, one for each."}};
  Param<bool> two_halves{
      this,
      "two_halves",
      true,
      {.help =
           "Whether a pair is a column of each half of the row. Otherwise it is two neighbours."}};

  In x{this, "x", {rows, cols}};
  In angles{this, "angles", {angle_rows, cols}};
  Out y{this, "y", {rows, cols}, {.like = &x}};
  PerCall valid_rows{this, "valid_rows", rows};
  /// It adds nothing to `valid_rows`, but lets the angles carry a bound.
  PerCall valid_angles{this, "valid_angles", angle_rows};

  static constexpr std::int64_t object_elements = 4096;

  std::int64_t served() const { return rows / angle_rows; }
  /// An object of angles has several rows only if all that they serve fit one object of x.
  std::int64_t angles_per_object() const {
    const std::int64_t share = ceil_div(angle_rows, num_aie_columns.value_or(1));
    return largest_divisor(angle_rows, std::min(object_elements / cols / served(), share));
  }
  std::int64_t groups() const { return angle_rows / angles_per_object(); }

  void validate() override {
    angle_rows.default_to(rows);
    require_multiple(cols, 32);
    require_multiple(rows, angle_rows, "angle_rows");
  }
  void resolve() override { spread_over(groups()); }

  Design design() const override {
    const std::int64_t group_rows = angles_per_object() * served();
    const std::int64_t object_rows = largest_divisor(group_rows, object_elements / cols);
    const std::int64_t used = std::min(lanes(), groups());
    Program program(device());
    std::vector<ObjectFifo> in, turns, out;
    for (int i = 0; i < used; ++i) {
      in.push_back(lane_fifo("x", i, array_of<bf16>(object_rows * cols)));
      turns.push_back(lane_fifo("angles", i, array_of<bf16>(angles_per_object() * cols)));
      out.push_back(lane_fifo("y", i, array_of<bf16>(object_rows * cols)));
      const auto work = [&, from = in[i].cons(), by = turns[i].cons(), to = out[i].prod()] {
        const Array held = by.acquire();
        repeat(group_rows / object_rows, [&] {
          builtin::call_kernel("rotate",
                               {from.acquire(), held, to.acquire(), *cols, int{*two_halves}});
          from.release();
          to.release();
        });
        by.release();
      };
      program.worker(work, worker_of(i));
    }
    return finish(program, [&](const TracedCall& call) {
      const Amount needed = Amount(call, valid_rows).pieces_of(group_rows);
      deal_units(needed.at_most(used), used, [&](int i, const Amount&, const TaskGroup& group) {
        const Share share(needed, used, i);
        const auto run = [&](std::int64_t height) {
          return run_at(share.first * (height * cols), share.count * (height * cols));
        };
        turns[i].prod().fill(call[angles], {.pattern = run(angles_per_object()), .group = group});
        in[i].prod().fill(call[x], {.pattern = run(group_rows), .group = group});
        out[i].cons().drain(call[y], {.pattern = run(group_rows), .wait = true, .group = group});
      });
    });
  }

  void reference(const HostCall& call) const override {
    const auto from = call[x].values<const bf16>(), by = call[angles].values<const bf16>();
    const auto to = call[y].values<bf16>();
    const std::int64_t length = cols, apart = two_halves ? length / 2 : 1;
    for (std::int64_t row = 0; row < call[valid_rows]; ++row) {
      const bf16* turn = &by[row / served() * length];
      for (std::int64_t pair = 0; pair < length / 2; ++pair) {
        const std::int64_t at = row * length + (apart == 1 ? 2 * pair : pair);
        const double cosine = turn[2 * pair], sine = turn[2 * pair + 1];
        const double real = from[at], imaginary = from[at + apart];
        to[at] = bf16(static_cast<float>(real * cosine - imaginary * sine));
        to[at + apart] = bf16(static_cast<float>(imaginary * cosine + real * sine));
      }
    }
  }

  std::optional<Tolerance> tolerance() const override { return Tolerance::relative(0.05); }
  std::int64_t operations() const override { return 3 * rows * cols; }
};

const AtLoad rope_operator([] {
  add_operator<Rope>("RoPE", "Turns pairs of the columns of x by angles: a cosine, then a sine");
});

}  // namespace
}  // namespace ironsand
