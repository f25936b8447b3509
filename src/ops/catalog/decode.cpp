#include <algorithm>

#include "ironsand/core/weight_formats.hpp"
#include "ironsand/ops/sequence.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

/// Each core decodes its own run of the rows.
struct Decode : LaneOperator {
  Decode() { num_channels.fix(1); }

  Param<> M{this, "M", {.help = "The number of rows."}};
  Param<> K{this, "K", {.help = "The weights in a row: a multiple of 64."}};
  Param<> capacity{
      this,
      "capacity",
      coded::default_capacity,
      {.minimum = 0, .maximum = 255, .help = "How many exceptions a coded row has room for."}};
  Tunable<> rows{this, "rows", 1, {.help = "How many rows a core decodes at a time."}};

  In A{this, "A", {M, K}, {.coded = Coding{.capacity = capacity}}};
  Out out{this, "out", {M, K}};

  Type coded_tile() const { return array_of<std::uint8_t>(rows * A.device_type().shape.back()); }
  bool fits(int depth) const {
    return fits_core({depth * coded_tile().bytes(), depth * rows * K * 2});
  }

  void validate() override { require_multiple(K, 64, "the unit of a coded row"); }
  void resolve() override {
    num_aie_columns.default_to(largest_divisor(M / rows, device().columns()));
  }
  void compatible() const override {
    LaneOperator::compatible();
    require_npu2(*this, "coded rows");
    require_multiple(M, lanes() * rows, "num_aie_columns * rows");
    if (!fits(1)) refuse("that many rows, coded and plain, do not fit a core's memory");
  }

  Design design() const override {
    Program program(device());
    OperandLanes inputs, outputs;
    const int depth = fits(2) ? 2 : 1;
    for (int i = 0; i < lanes(); ++i) {
      const ObjectFifo stored = lane_fifo("A", i, coded_tile(), depth);
      const ObjectFifo plain = lane_fifo("out", i, array_of<bf16>(rows * K), depth);
      const auto work = [&, from = stored.cons(), to = plain.prod()] {
        builtin::call_kernel("decode_rows", {from.acquire(), to.acquire(), *K});
        from.release();
        to.release();
      };
      program.worker(work, worker_of(i));
      inputs.ends.push_back(stored.prod());
      outputs.ends.push_back(plain.cons());
    }
    return finish(
        program, [&](const TracedCall& call) { default_sequence(*this, call, {inputs, outputs}); });
  }

  void reference(const HostCall& call) const override {
    const Tensor weights = A.logical_form(call[A]);
    std::copy_n(weights.data(), weights.bytes(), call[out].data());
  }
  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
  std::int64_t operations() const override { return 0; }
};

const AtLoad decode_operator([] {
  add_operator<Decode>("Decode", "The bfloat16 weights that coded rows stand for");
});

}  // namespace
}  // namespace ironsand
