#include <cmath>

#include "core/allocate.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

constexpr std::int64_t conv_taps = 5;

/// The filtered rows as float64; with `sizes`, of `|x|` and `|weight|`.
Tensor filtered_on_host(const Tensor& x, const Tensor& weight, bool sizes) {
  const auto values = x.values<const bf16>(), factors = weight.values<const bf16>();
  const std::int64_t channels = weight.elements() / conv_taps;
  Tensor filtered = Tensor::zeros({DType::f64, {x.elements() / channels, channels}});
  const auto sums = filtered.values<double>();
  for (std::int64_t back = 0; back < conv_taps; ++back) {
    OperatorDefinition::check_interrupt();
    for (std::int64_t i = back * channels; i < x.elements(); ++i) {
      const double term = double{values[i - back * channels]} *
                          double{factors[(conv_taps - 1 - back) * channels + i % channels]};
      sums[i] += sizes ? std::abs(term) : term;
    }
  }
  return filtered;
}

/// Each core takes a block of the channels through all the rows, and keeps the last four of them.
struct DepthwiseConv1d : LaneOperator {
  DepthwiseConv1d() { num_channels.fix(1); }

  Param<> rows{this, "rows", {.help = "The number of time steps."}};
  Param<> channels{
      this, "channels", {.help = "The length of a row. Each channel has five taps of its own."}};

  In x{this, "x", {rows, channels}};
  In weight{this, "weight", {conv_taps, channels}};
  Out y{this, "y", {rows, channels}, {.like = &x}};
  PerCall valid{this, "valid", rows};

  static constexpr std::int64_t vector = 32, widest_block = 512, object_elements = 4096;

  std::int64_t width() const { return round_up(channels, vector); }
  std::int64_t block() const {
    return largest_divisor(width(), std::min(width() / lanes(), widest_block), vector);
  }
  std::int64_t object_rows() const { return largest_divisor(rows, object_elements / block()); }

  void resolve() override { spread_over(width() / vector); }
  Type staged_type(const Slot& slot) const override {
    return array_of<bf16>(slot.type().shape[0], width());
  }

  struct Lane {
    ObjectFifo x, weight, y;
    /// How many objects of x meet each block of the weights.
    WorkerSetting objects;
  };

  void work(const Lane& lane) const {
    const FifoEnd in = lane.x.cons(), taps = lane.weight.cons(), out = lane.y.prod();
    const Buffer earlier(array_of<bf16>((conv_taps - 1) * block()));
    const Array held = taps.acquire();
    builtin::call_kernel("clear", {earlier});
    for_each_index(lane.objects.read(), [&](const Amount&) {
      builtin::call_kernel("filter_rows", {in.acquire(), held, earlier, out.acquire()});
      in.release();
      out.release();
    });
    taps.release();
  }

  Design design() const override {
    Program program(device());
    const std::int64_t blocks = width() / block(), used = std::min(lanes(), blocks);
    const Type object = array_of<bf16>(object_rows() * block());
    std::vector<Lane> all;
    for (int i = 0; i < used; ++i) {
      all.push_back({lane_fifo("x", i, object),
                     lane_fifo("weight", i, array_of<bf16>(conv_taps * block()), 1),
                     lane_fifo("y", i, object),
                     {valid.varies(), rows / object_rows()}});
      program.worker([&] { work(all[i]); }, worker_of(i));
    }
    return finish(program, [&](const TracedCall& call) {
      const Amount objects = Amount(call, valid).pieces_of(object_rows());
      for (const Lane& lane : all) lane.objects.write(objects);
      deal_units(objects.at_most(1) * blocks, used,
                 [&](int i, const Amount& unit, const TaskGroup& group) {
                   const TransferPattern taps(unit * block(), {{conv_taps, width()}, {block(), 1}});
                   const TransferPattern run(unit * block(),
                                             {{objects * object_rows(), width()}, {block(), 1}});
                   all[i].weight.prod().fill(call[weight], {.pattern = taps, .group = group});
                   all[i].x.prod().fill(call[x], {.pattern = run, .group = group});
                   all[i].y.cons().drain(call[y], {.pattern = run, .wait = true, .group = group});
                 });
    });
  }

  void reference(const HostCall& call) const override {
    const Tensor result = filtered_on_host(call[x], call[weight], false).cast(DType::bf16);
    std::copy_n(result.data(), call[valid] * channels * 2, call[y].data());
  }

  std::optional<Tolerance> tolerance() const override {
    // One step of the result, and what four sums in float32 lose where their terms cancel.
    return Tolerance::bounded([](const auto& inputs) {
      const Tensor result = filtered_on_host(inputs.at(0), inputs.at(1), false);
      Tensor margins = filtered_on_host(inputs.at(0), inputs.at(1), true);
      auto value = result.values<double>().begin();
      for (double& margin : margins.values<double>()) {
        margin = margin * 0x1p-21 + std::abs(*value++) * 0x1p-7 + 0x1p-126;
      }
      return margins;
    });
  }
  std::int64_t operations() const override { return 2 * conv_taps * rows * channels; }
};

const AtLoad depthwise_conv1d_operator([] {
  add_operator<DepthwiseConv1d>("DepthwiseConv1d",
                                "y[t] = sum(weight[j] * x[t - 4 + j]), with zeros before row 0");
});

}  // namespace
}  // namespace ironsand
