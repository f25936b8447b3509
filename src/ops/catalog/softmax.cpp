#include <cmath>
#include <limits>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

/// Each core takes whole rows. A row longer than `block` is streamed through it twice: once for its
/// greatest value and its sum, and once for the results.
struct Softmax : LaneOperator {
  Param<> rows{this, "rows", {.help = "The number of rows."}};
  Param<> cols{this, "cols", {.help = "The length of a row."}};
  Param<DType> input_dtype{
      this, "input_dtype", DType::bf16, {.help = "The dtype of x: bfloat16 or float32."}};
  Tunable<> block{
      this,
      "block",
      {.maximum = object_elements, .help = "How many elements of a row a core holds at a time."}};
  Tunable<bool> streamed{
      this, "streamed", {.help = "Whether a row passes through its core twice, in blocks."}};

  In x{this, "x", {rows, cols}};
  Out y{this, "y", {rows, cols}, {.like = &x}};
  PerCall valid_rows{this, "valid_rows", rows};
  PerCall valid_cols{this, "valid_cols", cols};

  static constexpr std::int64_t object_elements = 4096, vector = 16;

  std::int64_t length() const { return round_up(cols, block); }
  std::int64_t object_rows() const {
    const std::int64_t share = ceil_div(rows, num_aie_columns.value_or(1) * num_channels);
    return streamed ? 1 : largest_divisor(rows, std::min(object_elements / block, share));
  }

  void validate() override {
    if (*input_dtype != DType::bf16) {
      fail(Kind::unsupported, where(), "Softmax of {} is not built", name_of(input_dtype));
    }
  }
  void resolve() override {
    const std::int64_t divisor = largest_divisor(cols, object_elements, vector);
    const std::int64_t even = round_up(ceil_div(cols, ceil_div(cols, object_elements)), vector);
    block.default_to(cols % divisor == 0 && divisor >= even / 4 ? divisor : even);
    streamed.default_to(block < cols);
    spread_over(rows / object_rows());
  }
  void compatible() const override {
    LaneOperator::compatible();
    require_multiple(block, vector, "what its kernel takes at a time");
    if (!streamed && block < cols) refuse("a row longer than block must be streamed");
  }
  Type staged_type(const Slot& /*slot*/) const override { return array_of<bf16>(*rows, length()); }

  void work(const FifoEnd& in, const FifoEnd& out, const WorkerSetting& setting) const {
    const Buffer scratch(array_of<float>(block));
    const Array first = in.acquire();
    const Amount count = setting.read();
    if (!streamed) {
      builtin::call_kernel("softmax_rows", {first, out.acquire(), scratch, count});
      in.release();
      out.release();
      return;
    }
    const Buffer state(array_of<float>(2));
    const auto count_in = [&](const Amount& i) {
      return (count - i * *block).at_least(0).at_most(*block);
    };
    builtin::call_kernel("clear", {state});
    for_each_index(length() / block, [&](const Amount& i) {
      builtin::call_kernel("softmax_scan", {in.acquire(), state, scratch, count_in(i)});
      in.release();
    });
    for_each_index(length() / block, [&](const Amount& i) {
      builtin::call_kernel("softmax_block",
                           {in.acquire(), state, out.acquire(), scratch, count_in(i)});
      in.release();
      out.release();
    });
  }

  Design design() const override {
    const std::int64_t used = std::min(lanes(), rows / object_rows());
    Program program(device());
    std::vector<ObjectFifo> in, out;
    std::vector<WorkerSetting> counts;
    for (int i = 0; i < used; ++i) {
      in.push_back(lane_fifo("x", i, array_of<bf16>(object_rows() * block)));
      out.push_back(lane_fifo("y", i, array_of<bf16>(object_rows() * block)));
      counts.emplace_back(valid_cols.varies(), cols);
      program.worker([&] { work(in[i].cons(), out[i].prod(), counts[i]); }, worker_of(i));
    }
    return finish(program, [&](const TracedCall& call) {
      for (const WorkerSetting& count : counts) count.write(Amount(call, valid_cols));
      const Amount needed = Amount(call, valid_rows).pieces_of(object_rows());
      const std::int64_t size = object_rows() * length();
      const Amount units = streamed ? needed : needed.at_most(used);
      deal_units(units, used, [&](int i, const Amount& unit, const TaskGroup& group) {
        const Share share(needed, streamed ? needed : Amount(used), unit);
        const Amount first = share.first * size, count = share.count * size;
        in[i].prod().fill(call[x], {run_at(first, count, streamed ? 2 : 1), false, group});
        out[i].cons().drain(call[y], {run_at(first, count), true, group});
      });
    });
  }

  void reference(const HostCall& call) const override {
    std::vector<double> row(call[valid_cols]);
    for (std::int64_t start = 0; start < call[valid_rows] * cols; start += cols) {
      check_interrupt();
      std::ranges::copy(call[x].values<const bf16>().subspan(start, row.size()), row.begin());
      double greatest = -std::numeric_limits<double>::infinity(), total = 0;
      for (const double value : row) greatest = std::max(greatest, value);
      for (double& value : row) total += value = std::exp(value - greatest);
      const auto out = call[y].values<bf16>().subspan(start, *cols);
      std::ranges::fill(out, bf16{});
      std::ranges::transform(row, out.begin(),
                             [&](double value) { return bf16(static_cast<float>(value / total)); });
    }
  }

  std::optional<Tolerance> tolerance() const override {
    return Tolerance::relative(0.04, 0.1 / static_cast<double>(*cols));
  }
  std::int64_t operations() const override { return 4 * rows * cols; }
};

const AtLoad softmax_operator([] {
  add_operator<Softmax>("Softmax", "exp(x) / sum(exp(x)), by row");
});

}  // namespace
}  // namespace ironsand
