#include "graph/graph_support.hpp"

namespace ironsand {
namespace {

using testing::error_of;
using testing::numbers;
using testing::Says;
using testing::step_names;

/// Steps an operator whose first input starts a state, and whose output lies `shift` further on.
/// The result must be that of the same step on memory of its own.
void expect_right_when_overlapping(const char* kind, const Shape& shape,
                                   const std::vector<Shape>& other_inputs) {
  const std::int64_t count = elements_of(shape);
  for (const std::int64_t shift : {std::int64_t{0}, count / 2}) {
    SCOPED_TRACE(std::string(kind) + " shifted by " + std::to_string(shift));
    const Handle memory = state(array_of<bf16>(2 * count));
    std::vector<Handle> others;
    others.reserve(other_inputs.size());
    for (const Shape& other : other_inputs) {
      others.push_back(weight(Tensor::random({DType::bf16, other}, 2, -1, 1)));
    }
    Graph graph({"x"}, [&](const Handle& x) {
      std::vector<Handle> operands = {x};
      operands.insert(operands.end(), others.begin(), others.end());
      const Handle apart = step(kind, operands);
      operands[0] = memory[Slice{0, count}].reshape(shape);
      copy(x, operands[0]);
      operands.push_back(memory[Slice{shift, shift + count}].reshape(apart.shape()));
      return Returned({apart, copy(step(kind, operands))});
    });
    const Tensor x = Tensor::random({DType::bf16, shape}, 1, -1, 1);
    for (const Results& results : {graph(x), graph.reference({x})}) {
      EXPECT_TRUE(results[0] == results[1]);
    }
  }
}

TEST(Overlap, AStepReadsItsInputAsItWasBefore) {
  expect_right_when_overlapping("GEMM", {16, 128}, {{128, 128}});
  expect_right_when_overlapping("Transpose", {64, 128}, {});
  expect_right_when_overlapping("RoPE", {8, 64}, {{8, 64}});
  expect_right_when_overlapping("Softmax", {8, 64}, {});
  expect_right_when_overlapping("ElementwiseMul", {8, 64}, {{8, 64}});
  expect_right_when_overlapping("RMSNorm", {8, 64}, {});
}

TEST(Overlap, OnlyAnInputAtRiskIsCopied) {
  const Handle h = state(array_of<bf16>(4, 64));
  const auto steps = [](const std::function<void()>& body) {
    return step_names(Graph({}, body).record({}));
  };
  using Names = std::vector<std::string>;
  EXPECT_EQ(steps([&] { step("ReLU", {h, h}); }), Names{"ReLU"});
  EXPECT_EQ(steps([&] { step("Softmax", {h[0], h[1]}); }), Names{"Softmax"});
  EXPECT_EQ(steps([&] { step("Softmax", {h, h}); }), (Names{"Copy", "Softmax"}));
  EXPECT_EQ(steps([&] { step("RowwiseAdd", {h, h[0], h}); }), (Names{"Copy", "RowwiseAdd"}));
}

TEST(Overlap, TwoDestinationsMustNotShareMemory) {
  const Handle draws = state(array_of<std::int32_t>(4)), tokens = state(array_of<std::int32_t>(1));
  Graph graph({"x"}, [&](const Handle& x) { step_all("Sample", {x, draws, tokens, tokens}); });
  EXPECT_THAT(error_of([&] { graph.record({{"x", array_of<bf16>(64)}}); }),
              Says("overlap_test.cpp", "must not share memory"));
}

TEST(Update, InPlaceOperatorsChangeAState) {
  const Handle total = state(array_of<bf16>(2, 2));
  Graph graph({"x", scratchpad("row")}, [&](const Handle& x, const Expression& row) {
    total[row] += x;
    total *= 2;
    return copy(total);
  });
  const Tensor x = Tensor::arange(array_of<bf16>(2), 1);
  graph(x, 0);
  EXPECT_EQ(numbers(graph(x, 1)), (std::vector<double>{4, 8, 2, 4}));
  Graph wrong({"x"}, [](const Handle& input) { input += 1; });
  EXPECT_THAT(error_of([&] { wrong(x); }), Says("only a state can be updated", "the input x"));
}

TEST(Update, AnInvalidatedGraphRecordsAgainWithItsOptions) {
  Handle factor = weight(Tensor::full(array_of<bf16>(2), 2));
  Graph graph({"x"}, [&](const Handle& x) { return x * factor; });
  const Tensor x = Tensor::full(array_of<bf16>(2), 1);
  const CompiledGraph old = graph.compile({{"x", x.type()}}, {.check = true});
  factor = weight(Tensor::full(array_of<bf16>(2), 3));
  graph.invalidate();
  EXPECT_EQ(graph(x)[0].at(0), 3);
  EXPECT_EQ(graph.versions(), std::vector{graph.up_to_date(old)});
  EXPECT_TRUE(graph.versions()[0].options().check);
}

}  // namespace
}  // namespace ironsand
