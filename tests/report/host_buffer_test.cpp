#include "report/traces/host_buffer.hpp"

#include "ironsand/export/capture.hpp"
#include "ironsand/export/mlir.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

Design traced_stage(bool reuses_output) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(4)), out(ints(4));
  const Tile tile = add_stage(program, in.cons(), out.prod(), add_one);
  program.enable_trace(
      {.bytes = 1024, .tiles = std::vector{tile}, .reuse_output_buffer = reuses_output});
  return pipe(program, in, out, ints(16), ints(16));
}

TEST(TraceInHostBuffer, GoesIntoASpareBufferOrAfterTheOutput) {
  for (const bool reuses_output : {false, true}) {
    const Design design = traced_stage(reuses_output);
    Context context(design, {});
    const Tensor y = Tensor::zeros(ints(16 + 256)), spare = Tensor::zeros(ints(256));
    const std::vector<Argument> arguments = {Tensor::arange(ints(16)), y, std::int64_t{0}, spare};
    const RunResult result = reporting::run_and_write_trace(context, {"", {}, arguments});

    const std::vector<std::int32_t> output = values_of(y), rest(output.begin() + 16, output.end());
    EXPECT_EQ(output[15], 16);
    EXPECT_THAT(reuses_output ? values_of(spare) : rest, ::testing::Each(0));
    EXPECT_EQ(result.uses[3].written.end > 0, !reuses_output);
    const std::vector<std::int32_t> trace = reuses_output ? rest : values_of(spare);
    EXPECT_THAT(parse_event_trace({{trace.begin(), trace.end()}, to_mlir(design)}),
                Says(R"("name":"LOCK_STALL","ts")", "INSTR_VECTOR (not modelled)"));
  }
}

}  // namespace
}  // namespace ironsand::testing
