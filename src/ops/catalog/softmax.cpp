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
  Param<double> soft_cap{
      this,
      "soft_cap",
      {.optional = true, .help = "For float32: scores become soft_cap * tanh(score / soft_cap)."}};
  Param<bool> has_addend{this,
                         "has_addend",
                         false,
                         {.help = "For float32: whether an addend is added to x, before the cap. A "
                                  "step that passes one sets this."}};
  Param<> window{
      this,
      "window",
      {.optional = true, .help = "For float32: the most columns of a row that are not masked."}};
  Param<> period{
      this,
      "period",
      {.optional = true, .help = "After how many rows the positions of the window start again."}};
  Tunable<> block{
      this,
      "block",
      {.maximum = object_elements, .help = "How many elements of a row a core holds at a time."}};
  Tunable<bool> streamed{
      this, "streamed", {.help = "Whether a row passes through its core twice, in blocks."}};

  In x{this, "x", {rows, cols}, {.dtype = input_dtype}};
  In addend{this, "addend", {rows, cols}, {.dtype = DType::f32, .when = &has_addend}};
  Out y{this, "y", {rows, cols}, {.like = &x}};
  PerCall valid_rows{this, "valid_rows", rows};
  PerCall valid_cols{this, "valid_cols", cols};

  static constexpr std::int64_t object_elements = 4096, vector = 16;

  /// Upstream streams a bounded row in blocks of up to this, if a core has few enough rows.
  static constexpr std::int64_t bounded_block = 1024, streamed_rows = 48;

  bool is_wide() const { return *input_dtype == DType::f32; }
  std::int64_t length() const { return round_up(cols, block); }
  std::int64_t object_rows() const {
    const std::int64_t share = ceil_div(rows, num_aie_columns.value_or(1) * num_channels);
    return streamed || is_wide() ? 1
                                 : largest_divisor(rows, std::min(object_elements / block, share));
  }

  void validate() override {
    if (*input_dtype != DType::bf16 && !is_wide())
      refuse("input_dtype must be bfloat16 or float32");
    if (!is_wide() &&
        (soft_cap.has_value() || has_addend || window.has_value() || period.has_value())) {
      refuse("soft_cap, addend, window and period need an input_dtype of float32");
    }
    if (is_wide() && cols > object_elements) {
      refuse(fmt::format("a row of float32 is held whole, so cols is at most {}", object_elements));
    }
    if (window.has_value() != period.has_value()) refuse("window and period go together");
    if (window.value_or(0) >= cols) refuse("window must be below cols");
    if (soft_cap.value_or(1) < 1e-6 || soft_cap.value_or(1) > 1e4)
      refuse("soft_cap must be from 1e-6 to 10000");
  }
  void resolve() override {
    const std::int64_t cores = num_aie_columns.value_or(device().columns()) * num_channels;
    if (valid_cols.varies() && !is_wide() && streamed.value_or(true) && cols % 32 == 0 &&
        rows <= streamed_rows * cores) {
      block.default_to(largest_divisor(cols, bounded_block, 32));
    }
    if (is_wide()) block.default_to(round_up(cols, vector));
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
    if (is_wide() && streamed) refuse("a row of float32 is not streamed");
    if (has_addend && lanes() > device().columns())
      refuse("with an addend a core takes two streams, and a shim has two");
  }
  Type staged_type(const Slot& slot) const override {
    return {slot.type().dtype, {*rows, length()}};
  }

  /// The columns of a row that the window leaves. Those of an odd position start one later.
  struct Band {
    Amount low, high;
  };
  Band band_of(const Amount& row, const Amount& count) const {
    if (!window.has_value()) return {0, count};
    const Amount position = row % *period, shift = position % 2;
    return {(Amount(window - 1) - position).at_least(0) + shift, (shift + *window).at_most(count)};
  }

  /// Each core takes a run of the rows, and counts them to know each one's band.
  Design wide_design() const {
    struct Lane {
      ObjectFifo x, y;
      std::optional<ObjectFifo> addend;
      WorkerSetting first, rows, cols;
    };
    const auto work = [&](const Lane& lane) {
      std::vector ends = {lane.x.cons()};
      if (lane.addend) ends.push_back(lane.addend->cons());
      ends.push_back(lane.y.prod());
      const Buffer scratch(array_of<float>(block));
      ends[0].acquire();
      const Amount first = lane.first.read(), count = lane.cols.read();
      for_each_index(lane.rows.read(), [&](const Amount& i) {
        const Band band = band_of(first + i, count);
        std::vector<KernelOperand> arguments;
        arguments.reserve(ends.size() + 4);
        for (const FifoEnd& end : ends) arguments.emplace_back(end.acquire());
        arguments.insert(arguments.end(), {scratch, band.low, band.high, soft_cap.value_or(0)});
        builtin::call_kernel(has_addend ? "softmax_sums" : "softmax_floats", arguments);
        for (const FifoEnd& end : ends) end.release();
      });
    };
    Program program(device());
    const std::int64_t used = std::min(lanes(), *rows);
    const int depth = block <= object_elements / 2 ? 2 : 1;
    std::vector<Lane> all;
    for (int i = 0; i < used; ++i) {
      const Share share(*rows, used, i);
      all.push_back({lane_fifo("x", i, array_of<float>(block), depth),
                     lane_fifo("y", i, array_of<bf16>(block), depth),
                     {},
                     {valid_rows.varies(), *share.first.fixed()},
                     {valid_rows.varies(), *share.count.fixed()},
                     {valid_cols.varies(), cols}});
      if (has_addend) all[i].addend = lane_fifo("addend", i, array_of<float>(block), depth);
      program.worker([&] { work(all[i]); }, worker_of(i));
    }
    return finish(program, [&](const TracedCall& call) {
      const Amount needed(call, valid_rows);
      for (int i = 0; i < used; ++i) {
        const Share share(needed, used, i);
        all[i].first.write(share.first);
        all[i].rows.write(share.count);
        all[i].cols.write(Amount(call, valid_cols));
      }
      deal_units(needed.at_most(used), used, [&](int i, const Amount&, const TaskGroup& group) {
        const Share share(needed, used, i);
        const TransferPattern run = run_at(share.first * *block, share.count * *block);
        all[i].x.prod().fill(call[x], {run, false, group});
        if (all[i].addend) all[i].addend->prod().fill(call[addend], {run, false, group});
        all[i].y.cons().drain(call[y], {run, true, group});
      });
    });
  }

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
    if (is_wide()) return wide_design();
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

  void score_on_host(const HostCall& call, std::int64_t row, std::vector<double>& scores) const {
    const std::int64_t position = row % period.value_or(1);
    for (std::int64_t i = 0; i < std::ssize(scores); ++i) {
      double score =
          call[x].at(row * cols + i) + (has_addend ? call[addend].at(row * cols + i) : 0);
      if (soft_cap.has_value()) score = soft_cap * std::tanh(score / soft_cap);
      // How many positions before the row's own this column stands for.
      const std::int64_t back = window.value_or(0) - 1 + position % 2 - i;
      const bool is_masked = window.has_value() && (back < 0 || back >= window || back > position);
      scores[i] = is_masked ? -std::numeric_limits<double>::infinity() : score;
    }
  }

  void reference(const HostCall& call) const override {
    std::vector<double> row(call[valid_cols]);
    for (std::int64_t start = 0; start < call[valid_rows] * cols; start += cols) {
      check_interrupt();
      if (is_wide()) {
        score_on_host(call, start / cols, row);
      } else {
        std::ranges::copy(call[x].values<const bf16>().subspan(start, row.size()), row.begin());
      }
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
    if (is_wide()) return Tolerance::relative(0.01 + soft_cap.value_or(0) * 0x1p-16, 0x1p-120);
    return Tolerance::relative(0.04, 0.1 / static_cast<double>(*cols));
  }
  std::int64_t operations() const override { return 4 * rows * cols; }
};

const AtLoad softmax_operator([] {
  add_operator<Softmax>("Softmax", "exp(x) / sum(exp(x)), by row");
});

}  // namespace
}  // namespace ironsand
