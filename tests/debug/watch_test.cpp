#include <deque>

#include "ironsand/ironsand.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

using Pattern = Explanation::Pattern;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

/// Gets the worker's number, how many objects it has made, its input and its output.
using LaneBody = std::function<void(int, const Value&, const Array&, const Array&)>;

/// Two workers each get 8 of every 16 numbers, and should add one. A call has four such objects.
Design two_lanes(const LaneBody& body, const Dims& layout = {}, int drained = 64) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(16), {.name = "in"}),
      out(ints(16), {.name = "out", .to_stream = layout});
  const auto parts = in.cons().split(2);
  const auto results = out.prod().join(2);
  for (const int lane : {0, 1}) {
    const std::string number = std::to_string(lane);
    const Buffer count(ints(1),
                       {.name = "count" + number, .initial_value = Tensor::zeros(ints(1))});
    const auto stage = [&](const Array& x, const Array& y) {
      body(lane, count[0], x, y);
      count[0] += 1;
    };
    add_stage(program, parts[lane].cons(), results[lane].prod(), stage, {.name = "lane" + number});
  }
  program.sequence({ints(64), ints(64)}, [&](const Array& x, const Array& y) {
    in.prod().fill(x, {.pattern = AccessPattern::run(0, drained)});
    out.cons().drain(y, {.pattern = AccessPattern::run(0, drained), .wait = true});
  });
  return program.finish();
}

void sound_lane(int /*lane*/, const Value& /*count*/, const Array& x, const Array& y) {
  add_one(x, y);
}

Explanation explanation_of(const Design& design) {
  const Watch watch;
  const Tensor y = run_once(design);
  return watch.explain(y, Tensor::arange(ints(64), 1));
}

TEST(Explain, FindsNothingInARightResult) {
  const Explanation found = explanation_of(two_lanes(sound_lane));
  EXPECT_EQ(found.text, "All 64 elements are right.");
  EXPECT_FALSE(found.origin);
}

TEST(Explain, NamesOneCore) {
  const Explanation found =
      explanation_of(two_lanes([](int lane, const Value&, const Array& x, const Array& y) {
        for (const Value i : range_(8)) y[i] = x[i] + (lane == 1 ? 100 : 1);
      }));
  EXPECT_THAT(found.patterns, ElementsAre(Pattern::one_core));
  EXPECT_THAT(found.text, Says("32 of 64", "one core: worker 'lane1'", "[8], which is 108"));
}

TEST(Explain, NamesOneObject) {
  const Explanation found =
      explanation_of(two_lanes([](int lane, const Value& count, const Array& x, const Array& y) {
        add_one(x, y);
        if (lane == 0) if_(count == 2, [&] { y.assign(x); });
      }));
  EXPECT_THAT(found.patterns, ElementsAre(Pattern::one_core, Pattern::one_object));
  EXPECT_THAT(found.text, Says("one object: object 2"));
  EXPECT_EQ(found.first, 32);
}

TEST(Explain, NamesAWrongTailAndAnUnwrittenOne) {
  const auto short_loop = [](int, const Value&, const Array& x, const Array& y) {
    for (const Value i : range_(6)) y[i] = x[i] + 1;
  };
  const Explanation unwritten = explanation_of(two_lanes(short_loop));
  EXPECT_THAT(unwritten.patterns, UnorderedElementsAre(Pattern::tail, Pattern::never_written));
  EXPECT_THAT(unwritten.text, Says("elements 6 to 7", "did not write element 6 of object 0"));

  const Explanation wrong =
      explanation_of(two_lanes([&](int lane, const Value& count, const Array& x, const Array& y) {
        short_loop(lane, count, x, y);
        for (const Value i : range_(6, 8)) y[i] = x[i] * 100;
      }));
  EXPECT_THAT(wrong.patterns, ElementsAre(Pattern::tail));
}

TEST(Explain, DoesNotTakeOneIndexForATail) {
  const Explanation found =
      explanation_of(two_lanes([](int, const Value&, const Array& x, const Array& y) {
        add_one(x, y);
        y[3] = -1;
      }));
  EXPECT_THAT(found.patterns, ElementsAre());
  EXPECT_THAT(found.text, Says("8 objects of 2 workers"));
}

TEST(Explain, NamesWhatNoDrainWrote) {
  const Explanation found = explanation_of(two_lanes(sound_lane, {}, 48));
  EXPECT_THAT(found.patterns, ElementsAre(Pattern::never_written));
  EXPECT_EQ(found.origin->kind, Origin::Kind::not_drained);
}

TEST(Explain, NamesAnotherOrder) {
  const Explanation found = explanation_of(two_lanes(sound_lane, {{4, 1}, {2, 4}}));
  EXPECT_THAT(found.patterns, ElementsAre(Pattern::reordered));
  EXPECT_THAT(found.text, Says("[1] holds what belongs at [4]"));
}

TEST(Explain, NamesThePreviousCallOnlyIfTheInputsChanged) {
  const Buffer kept(ints(8), {.initial_value = Tensor::zeros(ints(8))});
  const Buffer is_set(ints(1), {.initial_value = Tensor::zeros(ints(1))});
  Executable run(one_stage(ints(8), ints(8), [&](const Array& x, const Array& y) {
    if_(is_set[0] == 0, [&] { kept.array().assign(x); });
    is_set[0] = 1;
    add_one(kept.array(), y);
  }));
  const Watch watch;
  const Tensor y = Tensor::zeros(ints(8));
  run(Tensor::arange(ints(8)), y);
  run(Tensor::arange(ints(8), 50), y);
  const Tensor expected = Tensor::arange(ints(8), 51);
  EXPECT_THAT(watch.explain(y, expected).patterns, ElementsAre(Pattern::previous_call));
  run(Tensor::arange(ints(8), 50), y);
  EXPECT_THAT(watch.explain(y, expected).patterns, ElementsAre());
}

TEST(Watch, KeepsObjectsBuffersAndTimes) {
  Executable run(two_lanes(sound_lane));
  const Tensor x = Tensor::arange(ints(64)), y = Tensor::zeros(ints(64));
  run(x, y);
  Watch watch({.fifos = {{"out"}}});
  const double time = run(x, y).predicted_nanoseconds + run(x, y).predicted_nanoseconds;
  watch.stop();
  run(x, y);
  EXPECT_EQ(watch.fifo("out").shape(), (Shape{8, 16}));
  EXPECT_EQ(values_of(watch.fifo("out")), tabulate(128, [](int i) { return i % 64 + 1; }));
  EXPECT_THAT(values_of(watch.buffer("count1")), ElementsAre(12));
  EXPECT_DOUBLE_EQ(watch.predicted_nanoseconds(), time);
  EXPECT_EQ(watch.bottleneck().cause, Bottleneck::Cause::dispatch);
  EXPECT_THAT(watch.report(), Says("[49 50 51"));
  EXPECT_THAT(error_of([&] { watch.fifo("in"); }), Says("not kept"));
  EXPECT_THAT(error_of([&] { watch.fifo("inn"); }), Says("no watched design has a fifo 'inn'"));
  EXPECT_THAT(error_of([&] { watch.buffer("count"); }), Says("count0, count1"));
}

TEST(Watch, DropsTheOldestObjectsAndSaysSo) {
  const Warnings warnings;
  const Watch watch({.fifos = {{"out"}}, .max_bytes = 3 * 64});
  const Tensor y = run_once(two_lanes(sound_lane));
  EXPECT_EQ(watch.dropped("out"), 1);
  EXPECT_EQ(values_of(watch.fifo("out")), tabulate(48, [](int i) { return i + 17; }));
  EXPECT_THAT(warnings.texts, ElementsAre(Says("max_bytes=192", "dropped")));
  EXPECT_TRUE(watch.findings().empty());
  EXPECT_EQ(watch.origin(y, 0).object, 0);
}

TEST(Watch, OutlivesACrashAndItsDesign) {
  const Watch watch;
  const Design design = two_lanes([](int, const Value& count, const Array& x, const Array& y) {
    add_one(x, y);
    assert_(count < 2, {"count is", count});
  });
  EXPECT_THAT(error_of([&] { run_once(design); }), Says("worker 'lane", "count is 2 [assertion]"));
  ASSERT_EQ(watch.findings().size(), 1);
  EXPECT_EQ(watch.findings()[0].kind, Kind::assertion);
  EXPECT_EQ(watch.fifo("in").at(17), 17);
  EXPECT_EQ(std::max(watch.buffer("count0").at(0), watch.buffer("count1").at(0)), 2);
}

TEST(Prints, TakeNoPredictedTimeAndStayOutOfMlir) {
  const auto build = [](bool prints) {
    return one_stage(ints(4), ints(4), [&](const Array& x, const Array& y) {
      for (const Value i : range_(4)) {
        y[i] = x[i] + 1;
        if (prints) if_(x[i] * 3 > 7, [&] { print_({"at", i, "of", y}); });
        if (prints) assert_(x[i] >= 0);
      }
    });
  };
  const Tensor x = Tensor::arange(ints(4)), y = Tensor::zeros(ints(4));
  ::testing::internal::CaptureStdout();
  const double time = Executable(build(true))(x, y).predicted_nanoseconds;
  EXPECT_EQ(::testing::internal::GetCapturedStdout(),
            "worker 'stage' on tile (0, 2): at 3 of [1 2 3 4]\n");
  EXPECT_EQ(time, Executable(build(false))(x, y).predicted_nanoseconds.nanoseconds());
  EXPECT_EQ(to_mlir(build(true)), to_mlir(build(false)));
}

TEST(Debugger, TalksThroughAConsoleAndQuitsTheCall) {
  std::deque<std::string> commands = {"break out 1", "continue", "print out[15]", "quit"};
  std::string shown;
  const Debugger debugger({.read =
                               [&](const std::string&) {
                                 std::string command = commands.front();
                                 commands.pop_front();
                                 return command;
                               },
                           .write = [&](const std::string& text) { shown += text + "\n"; }});
  const Design design = two_lanes(sound_lane);
  EXPECT_THAT(error_of([&] { run_once(design); }), Says("quit"));
  EXPECT_THAT(shown, Says("object 1 is released into 'out'", "[15] of object 1 of 'out': 32"));
  EXPECT_EQ(run_once(design).at(63), 64);
}

}  // namespace
}  // namespace ironsand::testing
