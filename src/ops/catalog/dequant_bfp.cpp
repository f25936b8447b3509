#include <cmath>

#include "core/fail.hpp"
#include "ironsand/kernels/data_movement.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"
#include "ops/packed_matrix.hpp"

namespace ironsand {
namespace {

/// A strip is 64 outputs, which is two rows of q4nx blocks. A core takes one such row at a time
/// through upstream's kernel, and its transfer puts the results in their places.
struct DequantBfp : OperatorDefinition {
  Param<> K{this, "K", {.help = "The number of inputs: a multiple of 512."}};
  Param<> N{this, "N", {.help = "The number of outputs: a multiple of 64."}};
  Param<> run_out_features{
      this,
      "run_out_features",
      {.optional = true,
       .help =
           "How many of this matrix's outputs lie together, if another is interleaved with it."}};
  Param<> run_period_out_features{
      this,
      "run_period_out_features",
      {.optional = true, .help = "How many outputs apart those runs start."}};
  Param<> quantized_bytes{
      this,
      "quantized_bytes",
      {.optional = true, .help = "The length of qw, which follows from the others."}};
  Param<> packed_bytes{
      this,
      "packed_bytes",
      {.optional = true, .help = "The length of out, which follows from the others."}};
  Tunable<> cols{this, "cols", {.help = "How many columns of the array share the work."}};

  In qw{this, "qw", {quantized_bytes}, {.dtype = DType::u8}};
  Out out{this, "out", {packed_bytes}, {.dtype = DType::u8}};

  static constexpr std::int64_t strip = 64, halves = strip / q4nx::block_outputs, slice = 128;

  PackedMatrix layout() const { return {K, N, slice, strip, true}; }
  std::int64_t blocks_along_k() const { return K / q4nx::block_inputs; }
  /// Where a strip starts in qw.
  Amount start_of(const Amount& index) const {
    const std::int64_t run = run_out_features.value_or(N) / strip,
                       period = run_period_out_features.value_or(N) / strip;
    return (index / run * period + index % run) * (blocks_along_k() * halves * q4nx::block_bytes);
  }

  void validate() override {
    require_multiple(K, 512);
    for (const Field* outputs : {&N, &run_out_features, &run_period_out_features})
      require_multiple(*outputs, strip);
    if (run_out_features.has_value() != run_period_out_features.has_value()) {
      refuse("run_out_features and run_period_out_features go together");
    }
    if (run_period_out_features.value_or(0) < run_out_features.value_or(0)) {
      refuse("run_period_out_features must be at least run_out_features");
    }
    const std::int64_t written = layout().type().elements();
    packed_bytes.default_to(written);
    const std::int64_t read =
        *start_of(N / strip - 1).fixed() + blocks_along_k() * halves * q4nx::block_bytes;
    quantized_bytes.default_to(read);
    if (quantized_bytes != read || packed_bytes != written) {
      refuse(fmt::format("qw must have {} bytes, and out {}", read, written));
    }
  }
  void resolve() override {
    cols.default_to(std::min<std::int64_t>(N / strip, device().columns()));
  }
  void compatible() const override {
    LaneOperator::require_columns(*this, cols);
    require_npu2(*this, "block floating point");
  }

  Design design() const override {
    Program program(device());
    const Kernel convert = kernels::q4nx_dequant();
    const std::int64_t units = N / q4nx::block_outputs, lanes = std::min(cols * halves, units);
    std::vector<ObjectFifo> inputs, outputs;
    for (int i = 0; i < lanes; ++i) {
      inputs.push_back(lane_fifo("qw", i, convert.parameters()[0]));
      outputs.push_back(lane_fifo("out", i, convert.parameters()[1]));
      const auto work = [&, from = inputs[i].cons(), to = outputs[i].prod()] {
        convert({from.acquire(), to.acquire()});
        from.release();
        to.release();
      };
      program.worker(work, {.name = fmt::format("DequantBFP_{}", i),
                            .tile = Tile(i / 2, Device::first_core_row + i % 2)});
    }
    return finish(program, [&](const TracedCall& call) {
      // The bytes that one row of blocks has in each slice of a strip.
      const std::int64_t run =
          q4nx::block_outputs * slice / bfp16::block_values * bfp16::block_bytes;
      deal_units(units, lanes, [&](int i, const Amount& unit, const TaskGroup& group) {
        const Amount index = unit / halves, half = unit % halves;
        const TransferPattern blocks(start_of(index) + half * q4nx::block_bytes,
                                     {{blocks_along_k(), halves * q4nx::block_bytes},
                                      {q4nx::block_bytes / 512, 512},
                                      {512, 1}});
        const TransferPattern runs((index * (K / slice * halves) + half) * run,
                                   {{K / slice, halves * run}, {run / 512, 512}, {512, 1}});
        inputs[i].prod().fill(call[qw], {.pattern = blocks, .group = group});
        outputs[i].cons().drain(call[out], {.pattern = runs, .wait = true, .group = group});
      });
    });
  }

  void reference(const HostCall& call) const override {
    const Tensor grid =
        Tensor::zeros({DType::u8, {N / q4nx::block_outputs, blocks_along_k(), q4nx::block_bytes}});
    std::byte* next = grid.data();
    for (std::int64_t row = 0; row < grid.shape()[0]; ++row) {
      const std::byte* first = call[qw].data() + *start_of(row / halves).fixed();
      for (std::int64_t block = 0; block < blocks_along_k(); ++block) {
        next = std::copy_n(first + (block * halves + row % halves) * q4nx::block_bytes,
                           q4nx::block_bytes, next);
      }
    }
    const Tensor weights = q4nx::decode(grid);
    for (float& weight : weights.values<float>()) {
      int power = 0;
      const float fraction = std::frexp(weight, &power);
      weight = std::ldexp(std::floor(fraction * 256), power - 8);
    }
    const Tensor packed = layout().pack(weights, bfp16::Rounding::floor, where());
    std::copy_n(packed.data(), packed.bytes(), call[out].data());
  }

  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
  std::int64_t operations() const override { return 2 * K * N; }
};

const AtLoad dequant_bfp_operator([] {
  add_operator<DequantBfp>("flm.DequantBFP",
                           "q4nx weights to the bfp16 B of a ProjectionGEMM, rounded down");
});

}  // namespace
}  // namespace ironsand
