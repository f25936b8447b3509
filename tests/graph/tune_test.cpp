#include "ironsand/graph/tune.hpp"

#include <algorithm>
#include <cmath>

#include "graph/graph_support.hpp"

namespace ironsand::testing {
namespace {

/// One core and short lines: any model must find something faster.
Profile cramped(const OperatorClass& kind) {
  return Profile().add(kind, {{"num_aie_columns", 1}, {"tile_size", 64}});
}

const Type tuned_type = array_of<bf16>(1 << 15);

/// Copies `x` in pieces. A `piece` of 4 loses data, 8 hangs, 16 is refused, and 32 does not fit.
struct Brittle : OperatorDefinition {
  Tunable<> piece{this, "piece", 2};
  In x{this, "x", {64}, {.dtype = DType::i32}};
  Out y{this, "y", {64}, {.dtype = DType::i32}};

  std::vector<FieldValue> candidates(const Field& /*tunable*/) const override {
    return {4, 8, 16, 32, 64};
  }
  void compatible() const override {
    if (piece == 16) refuse("16 is unlucky");
  }
  Design design() const override {
    Program program(device());
    const Type type = array_of<std::int32_t>(piece == 32 ? 1 << 16 : *piece);
    const ObjectFifo in(type), out(type);
    program.worker([&, from = in.cons(), to = out.prod()] {
      const Array source = from.acquire(), target = to.acquire();
      if (piece != 4) target.assign(source);
      from.release();
      if (piece != 8) to.release();
    });
    return finish(program, [&](const TracedCall& call) {
      in.prod().fill(call[x]);
      out.cons().drain(call[y], {.wait = true});
    });
  }
  void reference(const HostCall& call) const override {
    std::ranges::copy_n(call[x].data(), call[x].bytes(), call[y].data());
  }
};

TEST(Tune, SkipsAndCountsWhatIsRefusedDoesNotFitHangsOrIsWrong) {
  const Warnings warnings;
  const Tuning tuning = tune(Operator(OperatorClass::of<Brittle>("Brittle")));
  const TunedStep& step = tuning.steps.at(0);
  std::map<std::int64_t, std::string> refusals;
  for (const Trial& trial : step.trials) {
    refusals[std::get<std::int64_t>(trial.tunables.at("piece"))] = trial.refusal;
    EXPECT_EQ(std::isfinite(trial.predicted_nanoseconds), trial.refusal.empty());
  }
  EXPECT_EQ(refusals.at(2) + refusals.at(64), "");
  EXPECT_THAT(refusals[4], Says("other results", "[mismatch]"));
  EXPECT_THAT(refusals[8], Says("[deadlock]"));
  EXPECT_THAT(refusals[16], Says("unlucky"));
  EXPECT_THAT(refusals[32], Says("[memory]"));
  EXPECT_THAT(tuning.report(), Says("2 tried, 4 skipped", "accepts piece=4", "not measured"));
  EXPECT_TRUE(warnings.texts.empty());
}

TEST(Tune, EqualStepsAreTunedOnceAndTheGraphGetsFaster) {
  Graph graph({"x"}, [](const Handle& x) { return step("ReLU", {step("ReLU", {x})}); });
  graph.profile = cramped("ReLU");
  std::int64_t shown = 0;
  const Tuning tuning =
      tune(graph, {{"x", tuned_type}}, {}, {.progress = [&](const TuneProgress&) { ++shown; }});
  ASSERT_EQ(tuning.steps.size(), 1U);
  const TunedStep& step = tuning.steps[0];
  EXPECT_EQ(step.count, 2);
  EXPECT_EQ(shown, std::ssize(step.trials) - step.skipped());
  EXPECT_LT(tuning.after(), tuning.before());
  EXPECT_EQ(graph.profile->text(), cramped("ReLU").text());
  EXPECT_EQ(tune(graph, {{"x", tuned_type}}).report(), tuning.report());

  const Tensor x = Tensor::random(tuned_type, 1, -1, 1);
  const double slow = graph(x).predicted_nanoseconds;
  graph.profile = tuning.profile;
  const Results fast = graph.compile({{"x", tuned_type}}).call({x});
  EXPECT_EQ(fast[0], graph.compile({{"x", tuned_type}}, {.check = true}).call({x})[0]);
  const double time = fast.predicted_nanoseconds;
  EXPECT_NEAR(slow, tuning.before(), 1);
  EXPECT_NEAR(time, tuning.after(), 1);
  EXPECT_EQ(tune(graph, {{"x", tuned_type}}).profile.text(), tuning.profile.text());
}

TEST(Tune, LeavesAloneWhatTheProfileCannotReach) {
  Graph inner({"x"}, [](const Handle& x) { return step("Tanh", {x}); });
  inner.profile = cramped("Tanh");
  Graph graph({"x"}, [&](const Handle& x) {
    const Handle made = step(Operator("ReLU", {{"size", 1 << 15}}), {x});
    const Handle pinned = step("ReLU", {made}, {{"tile_size", 128}});
    return step("Sigmoid", inner.record_inline({pinned}).outputs);
  });
  const Tuning tuning =
      tune(graph, {{"x", tuned_type}}, {}, {.start = cramped("ReLU"), .hold = {"Sigmoid"}});
  ASSERT_EQ(tuning.steps.size(), 4U);
  EXPECT_EQ(tuning.steps[0].search, "no tunable is open");
  EXPECT_NE(tuning.steps[1].best, 0U);
  for (const Trial& trial : tuning.steps[1].trials)
    EXPECT_EQ(trial.tunables.count("tile_size"), 0U);
  EXPECT_EQ(tuning.steps[2].search, "no tunable is open");
  EXPECT_EQ(tuning.steps[3].search, "held");
  EXPECT_EQ(tuning.profile.entries().size(), 2U);
}

TEST(Tune, AnEntryReachesNoOtherShape) {
  const Profile start = Profile().add("GEMV", {{"num_aie_columns", 1}});
  const Tuning tuning = tune(Operator("GEMV", {{"M", 512}, {"K", 256}}), {}, {.start = start});
  const Fields other = {{"M", 512}, {"K", 256}, {"num_batches", 2}};
  EXPECT_GT(tuning.profile.tunables_for("GEMV", {{"M", 512}, {"K", 256}}).size(), 1U);
  EXPECT_EQ(tuning.profile.tunables_for("GEMV", other), start.tunables_for("GEMV", other));
}

TEST(Tune, CopiesThatNoEntryTellsApartShareASettingThatFitsBoth) {
  Graph graph({"x"}, [](const Handle& x) {
    const auto turned = [&](const Shape& shape) {
      return copy(x.reshape(shape).transpose({1, 0, 2}));
    };
    return std::vector{turned({4, 32, 256}), turned({64, 64, 8})};
  });
  const Tuning tuning =
      tune(graph, {{"x", tuned_type}}, {}, {.start = Profile().add("Copy", {{"tile_size", 8}})});
  ASSERT_EQ(tuning.steps.size(), 1U);
  EXPECT_LT(tuning.after(), tuning.before());
  EXPECT_THAT(tuning.profile.text(), Says("input_buffer_size"));
  graph.profile = tuning.profile;
  graph.compile({{"x", tuned_type}}, {.check = true}).call({Tensor::random(tuned_type, 1)});
}

TEST(Tune, EverySettingIsNeverSlowerThanOneTunableAtATime) {
  const Operator op("ElementwiseAdd", {{"size", 4096}});
  const Tuning all = tune(op, {}, {.device = Device::npu1(), .exhaustive_up_to = 1000});
  const Tuning some = tune(op, {}, {.device = Device::npu1(), .exhaustive_up_to = 0});
  EXPECT_EQ(all.steps[0].search, "every setting");
  EXPECT_EQ(some.steps[0].search, "one tunable at a time");
  EXPECT_LE(all.after(), some.after());
  for (const Trial& trial : all.steps[0].trials) {
    EXPECT_LE(all.after() * 0.999, trial.predicted_nanoseconds);
  }
}

TEST(Tune, ASpentBudgetKeepsTheStart) {
  const Tuning tuning = tune(Operator("ReLU", {{"size", 1 << 15}}), {},
                             {.start = cramped("ReLU"), .budget_seconds = 0});
  EXPECT_EQ(tuning.steps[0].search, "out of time");
  EXPECT_EQ(tuning.profile.text(), cramped("ReLU").text());
}

TEST(Tune, RefusesWhatItCannotTime) {
  Graph graph({"x", scratchpad("n")},
              [](const Handle& x, const Expression& n) { return step("ReLU", {x[{.stop = n}]}); });
  const InputTypes types = {{"x", tuned_type}};
  EXPECT_THAT(error_of([&] { tune(graph, types); }), Says("needs a value for 'n'"));
  EXPECT_THAT(error_of([&] { tune(graph, types, {{"n", -1}}); }), Says("[out-of-bounds]"));
  EXPECT_THAT(error_of([&] { tune(graph, types, {{"n", 1}}, {.budget_seconds = -1}); }),
              Says("budget"));
  graph.profile = cramped("ReLU");
  const auto ignores_profile = [&](const Profile&) {
    return std::vector<TimedCall>{{graph.record(types), {{"n", 1 << 15}}}};
  };
  EXPECT_THAT(error_of([&] { tune(ignores_profile); }), Says("does not reach ReLU"));
}

}  // namespace
}  // namespace ironsand::testing
