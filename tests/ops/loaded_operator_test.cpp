#include "ironsand/ops/operator.hpp"
#include "ironsand/ops/sequence.hpp"
#include "support/diagnostics.hpp"

namespace ironsand {
namespace {

using testing::error_of;
using testing::Says;

/// Adds one to each element, a row at a time on two cores.
struct Increment : OperatorDefinition {
  Param<> rows{this, "rows"};
  In x{this, "x", {rows, 4}, {.dtype = DType::i32}};
  Out y{this, "y", {rows, 4}, {.dtype = DType::i32}};
  PerCall valid{this, "valid", rows};

  Design design() const override {
    Program program(device());
    OperandLanes inputs, outputs;
    for (int lane = 0; lane < 2; ++lane) {
      const ObjectFifo in(array_of<std::int32_t>(4)), out(array_of<std::int32_t>(4));
      program.worker([from = in.cons(), to = out.prod()] {
        const Array row = from.acquire(), result = to.acquire();
        for (const Value i : range_(4)) result[i] = row[i] + 1;
        from.release();
        to.release();
      });
      inputs.ends.push_back(in.prod());
      outputs.ends.push_back(out.cons());
    }
    return finish(
        program, [&](const TracedCall& call) { default_sequence(*this, call, {inputs, outputs}); });
  }
  void reference(const HostCall& call) const override {
    for (std::int64_t i = 0; i < 4 * call[valid]; ++i) call[y].set(i, call[x].at(i) + 1);
  }
};

Operator increment(std::int64_t rows) {
  return Operator(OperatorClass::of<Increment>("Increment"), {{"rows", rows}});
}

TEST(DefaultSequence, MovesAllOfAnOperandOrWhatABoundNeeds) {
  const Tensor x = Tensor::arange(array_of<std::int32_t>(6, 4));
  const Tensor all = Tensor::zeros(x.type()), some = Tensor::zeros(x.type());
  LoadedOperator(increment(6)).call({x, all});
  EXPECT_TRUE(all == Tensor::arange(x.type(), 1));

  LoadedOperator bounded(increment(6).with_varying({"valid"}));
  bounded.call({x, some}, {{"valid", 0}});
  EXPECT_EQ(some.at(0), 0);
  bounded.call({x, some}, {{"valid", 3}});
  EXPECT_EQ(some.at(11), 12);
  EXPECT_EQ(some.at(16), 0);
  EXPECT_THAT(error_of([] { increment(3).design(); }), Says("not whole objects of 4 on 2 lanes"));
}

TEST(LoadedOperator, ReadsAnInputThatOverlapsAnOutputAsItWasBefore) {
  const Type type = array_of<std::int32_t>(64, 4);
  const Tensor memory = Tensor::arange(array_of<std::int32_t>(128, 4));
  const Tensor y = memory.view(type.bytes() / 4, type);
  LoadedOperator(increment(64)).call({memory.view(0, type), y});
  EXPECT_TRUE(y == Tensor::arange(type, 1));
}

TEST(LoadedOperator, CountsTheHostsPaddingCopiesInItsPrediction) {
  const auto predicted = [](std::int64_t size) -> double {
    const Tensor x = Tensor::zeros(array_of<bf16>(size));
    const Operator relu("ReLU", {{"size", size}, {"tile_size", 1024}, {"num_aie_columns", 1}});
    return LoadedOperator(relu).call({x, x.clone()}).predicted_nanoseconds;
  };
  // Both sizes run the same design. The shorter also copies x in, and y in and out.
  EXPECT_NEAR(predicted(4090) - predicted(4096), 3 * 4090 * 2 / 10.0, 1);
}

}  // namespace
}  // namespace ironsand
