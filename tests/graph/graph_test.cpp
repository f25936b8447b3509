#include "graph_support.hpp"
#include "ironsand/ops/elementwise.hpp"

namespace ironsand {
namespace {

using namespace testing;
using ::testing::ElementsAre;

const Type four = array_of<bf16>(4);

/// Adds 1 on the device, and `claimed` in its reference.
struct Increment : UnaryElementwise {
  Param<double> claimed{this, "claimed", 1.0};

  void compute(const std::vector<Array>& lines) const override {
    for (const Value i : range_(*tile_size)) lines[1][i] = lines[0][i] + 1.0;
  }
  void reference(const HostCall& call) const override {
    for (std::int64_t i = 0; i < call[valid]; ++i) call[y].set(i, call[x].at(i) + claimed);
  }
  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
};
const auto increment = OperatorClass::of<Increment>("Increment");

TEST(Graph, ArithmeticRecordsOneStepEach) {
  const Handle row = weight(Tensor::arange(four));
  Graph graph({"x"}, [&](const Handle& x) { return (1 - (x * row + x) / 2) - x; });
  const Tensor x = Tensor::full(array_of<bf16>(2, 4), 2);
  EXPECT_THAT(numbers(graph(x)), ElementsAre(-2, -3, -4, -5, -2, -3, -4, -5));
  EXPECT_TRUE(graph(x)[0] == graph.reference({x})[0]);
  EXPECT_THAT(step_names(graph.versions()[0].recording()),
              ElementsAre("RowwiseMul", "ElementwiseAdd", "RowwiseMul", "RowwiseMul", "RowwiseAdd",
                          "AXPY"));
}

TEST(Graph, TheDeviceAndTheReferenceEachHaveAState) {
  const Handle total = state(array_of<bf16>(3, 4));
  Graph graph({"x", scratchpad("row")}, [&](const Handle& x, const Expression& row) {
    const Handle sum = x + copy(total[row]);
    copy(sum, total[row]);
    return sum;
  });
  const Tensor x = Tensor::arange(four);
  graph(x, 1);
  graph(x, 2);
  EXPECT_THAT(numbers(graph(x, 1)), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(numbers(graph.reference({x}, {{"row", 1}})), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(error_of([&] { graph(x, 3); }), Says("row is 3", "from 0 to 2", "graph_test.cpp"));
  EXPECT_THAT(numbers(graph.versions()[0].contents(total)),
              ElementsAre(0, 0, 0, 0, 0, 2, 4, 6, 0, 1, 2, 3));
  graph.release();
  EXPECT_THAT(numbers(graph(x, 1)), ElementsAre(0, 1, 2, 3));
}

TEST(Graph, CheckModeStopsAtTheStepThatIsWrong) {
  const auto chain = [](double claimed) {
    Graph graph({"x", scratchpad("n")}, [claimed](const Handle& x, const Expression& n) {
      return relu(step(increment, {step(increment, {x.first(n)})}, {{"claimed", claimed}}));
    });
    graph.compile({{"x", four}}, {.check = true});
    return graph;
  };
  EXPECT_THAT(numbers(chain(1)(Tensor::arange(four), 3), 3), ElementsAre(2, 3, 4));
  EXPECT_THAT(error_of([&] { chain(2)(Tensor::arange(four), 3); }),
              Says("graph_test.cpp", "step 1 of graph", "claimed=2.0", "3/3 mismatches",
                   "[mismatch]", "x=Increment_0.y"));
}

TEST(Graph, ANewShapeGetsANewVersion) {
  Graph graph({"x", optional_input("y")},
              [](const Handle& x, const Handle& y) { return y ? x * y : x + x; });
  EXPECT_THAT(numbers(graph(Tensor::arange(four))), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(numbers(graph(Tensor::arange(array_of<bf16>(3)))), ElementsAre(0, 2, 4));
  EXPECT_THAT(numbers(graph(Tensor::arange(four), Tensor::arange(four))), ElementsAre(0, 1, 4, 9));
  graph(Tensor::arange(four), Tensor());
  EXPECT_EQ(graph.versions().size(), 3);
}

TEST(Graph, AnOutputCanBeTheNextInput) {
  Graph graph({"x"}, [](const Handle& x) { return std::vector{x + 1, x + 10}; });
  EXPECT_THAT(numbers(graph(graph(Tensor::zeros(four))[0])[1]), ElementsAre(11, 11, 11, 11));
}

TEST(Graph, IntermediatesTakeTurnsInMemory) {
  Graph graph({"x"}, [](const Handle& x) {
    const Handle kept = x + 1;
    Handle y = kept;
    for (int i = 0; i < 20; ++i) y = y + 1;
    return y + kept;
  });
  const Type type = array_of<bf16>(256);
  EXPECT_EQ(graph.compile({{"x", type}}).scratch_bytes(), 3 * type.bytes());
  EXPECT_TRUE(graph(Tensor::zeros(type))[0] == Tensor::full(type, 22));
}

TEST(Graph, WritingAWeightLeavesItsOriginalAlone) {
  const Tensor original = Tensor::full(four, 2);
  const Handle scale = weight(original);
  Graph graph({"x"}, [&](const Handle& x) { return x * scale; });
  const Tensor x = Tensor::arange(four);
  graph(x);
  graph.versions()[0].contents(scale).set(1, 9);
  EXPECT_THAT(numbers(graph(x)), ElementsAre(0, 9, 4, 6));
  EXPECT_EQ(original.at(1), 2);
  EXPECT_THROW(graph.versions()[0].contents(state(four)), KeyError);
}

TEST(Graph, CarriedValuesDriveALoop) {
  const Handle successor = weight(Tensor::of({2, 0, 3, 1}));
  const Handle trail = state(array_of<std::int32_t>(4));
  Graph walk({carried("node"), carried("count")},
             [&](const Expression& node, const Expression& count) {
               const Handle next = copy(successor[node]);
               copy(next, trail[count]);
               return Returned({}, {{"node", next}, {"count", count + 1}});
             });
  const CompiledGraph body = walk.compile({});
  CarriedLoop loop(body, body);
  loop.start({}, {{"node", 0}, {"count", 0}});
  loop.next();
  loop.next();
  EXPECT_EQ(loop.next().carry, (Values{{"node", 0}, {"count", 4}}));
  EXPECT_THAT(numbers(body.contents(trail)), ElementsAre(2, 3, 1, 0));
  EXPECT_THROW(loop.next(), IndexError);
}

TEST(Graph, AHostStepRunsBetweenTwoOthers) {
  const Handle sums = state(four);
  Graph graph({"x", scratchpad("n")}, [&](const Handle& x, const Expression& n) {
    const auto count = [](const std::vector<Tensor>& tensors) {
      tensors[1].set(0, tensors[0].at(tensors[0].elements() - 1));
    };
    on_host(count, {x.first(n) * 2}, {sums});
    return sums + 1;
  });
  EXPECT_THAT(numbers(graph(Tensor::arange(four), 3)), ElementsAre(5, 1, 1, 1));
}

TEST(Graph, ANestedGraphKeepsItsOwnProfile) {
  Graph inner({"x"}, [](const Handle& x) { return relu(x); });
  inner.profile = Profile().add("ReLU", {{"tile_size", 32}});
  Graph outer({"x"}, [&](const Handle& x) { return relu(inner.record_inline({x}).outputs[0]); });
  outer.profile = Profile().add("ReLU", {{"tile_size", 64}});
  const Recording recording = outer.record({{"x", array_of<bf16>(128)}});
  EXPECT_EQ(recording.steps[0].op.get("tile_size"), 32);
  EXPECT_EQ(recording.steps[1].op.get("tile_size"), 64);
}

TEST(Graph, NamesMisuse) {
  const auto record = [](const std::function<Handle(Handle, Expression)>& body) {
    return error_of(
        [&] { Graph({"x", scratchpad("n")}, body).record({{"x", array_of<bf16>(4, 6)}}); });
  };
  EXPECT_THAT(record([](const auto& x, const auto&) { return x; }), Says("not a whole result"));
  EXPECT_THAT(record([](const auto& x, const auto& n) { return step("ReLU", {x[0], x[n]}); }),
              Says("ReLU(x: bfloat16[6], x: bfloat16[6])", "its y is a view"));
  EXPECT_THAT(record([](const auto& x, const auto&) { return step("ReLU", {x, x}); }),
              Says("write to the input"));
  EXPECT_THAT(record([](const auto& x, const auto&) { return step("Log", {x}); }),
              Says("must be float32"));
  EXPECT_THAT(record([](const auto& x, const auto&) { return x + x.first(2); }), Says("one shape"));
  EXPECT_THAT(record([](const auto& x, const auto& n) { return x.first(n) + x.first(n + 1); }),
              Says("bounded by both 6 * n and 6 * n + 6"));
  EXPECT_THAT(record([](const auto& x, const auto& n) {
                return relu(x.index({Slice{}, Slice{.stop = n}}));
              }),
              Says("cannot bound axis 1"));
  EXPECT_THAT(record([](const auto& x, const auto&) { return copy(x[Expression::of("m")]); }),
              Says("'m' is not a per-call value"));
  EXPECT_THAT(error_of([] { relu(state(four)); }), Says("inside a graph's body"));
  EXPECT_THAT(error_of([] { Graph({"x"}, [](const Expression&) {}); }), Says("a Handle for each"));
}

}  // namespace
}  // namespace ironsand
