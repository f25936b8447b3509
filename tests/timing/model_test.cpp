// Designs whose time can be worked out on paper.

#include "ironsand/graph/functional.hpp"
#include "ironsand/graph/graph.hpp"
#include "machine/record/series.hpp"
#include "timing/support.hpp"

namespace ironsand::testing {
namespace {

using timing::Cause;

/// Of an object of `Lanes` on one stream.
const double object_cycles = 4 * Lanes::object / npu2_chip.stream_bytes_per_cycle;

TEST(Timing, OneLaneRunsAtItsStreamsRate) {
  const auto breakdown = watch_one(Lanes().design()).breakdown();
  EXPECT_THAT(cycles_of(breakdown.nanoseconds), Within(0.05, 1000 * object_cycles));
  EXPECT_EQ(breakdown.bottleneck, Cause::stream);
  EXPECT_EQ(breakdown.ddr_bytes, 2 * 1000 * 4 * Lanes::object);
  EXPECT_THAT(std::reduce(breakdown.parts.begin(), breakdown.parts.end()),
              Within(1e-9, breakdown.nanoseconds));
}

TEST(Timing, ManyLanesShareTheMemory) {
  const auto breakdown = watch_one(Lanes{.count = 8, .objects = 200}.design()).breakdown();
  EXPECT_THAT(breakdown.nanoseconds - npu2_chip.dispatch_nanoseconds,
              Within(0.05, breakdown.ddr_bytes / npu2_chip.ddr_bytes_per_nanosecond));
  EXPECT_EQ(breakdown.bottleneck, Cause::ddr);
}

TEST(Timing, ASlowKernelHidesItsTransfers) {
  const auto call = watch_one(Lanes{.cycles = 5000}.design());
  EXPECT_THAT(cycles_of(call.nanoseconds()), Within(0.02, 1000 * 5000));
  const auto breakdown = call.breakdown();
  EXPECT_EQ(breakdown.bottleneck, Cause::core);
  EXPECT_EQ(call.image->design.kernels.at(breakdown.kernel).symbol(), "passThroughLine");
}

TEST(Timing, ASingleBufferAddsTheTransferToTheWork) {
  const auto call = watch_one(Lanes{.cycles = 600, .depth = 1}.design());
  EXPECT_THAT(cycles_of(call.nanoseconds()), Within(0.06, 1000 * (600 + object_cycles)));
  const auto breakdown = call.breakdown();
  EXPECT_EQ(breakdown.bottleneck, Cause::shallow_fifo);
  ASSERT_EQ(breakdown.shallow_fifos.size(), 1U);
  EXPECT_EQ(call.image->design.fifos[breakdown.shallow_fifos[0]].name(), "in0");
  EXPECT_THAT(watch_one(Lanes{.cycles = 600}.design()).nanoseconds(),
              Within(1e-3, breakdown.nanoseconds - breakdown.part(Cause::shallow_fifo)));
}

TEST(Timing, ASmallCallIsItsDispatch) {
  const Design design = one_stage(ints(16), ints(16), add_one);
  EXPECT_EQ(watch_one(design).breakdown().bottleneck, Cause::dispatch);
  EXPECT_THAT(watch_one(design).nanoseconds(), Within(0.1, npu2_chip.dispatch_nanoseconds));
}

TEST(Timing, AWaitForEachObjectIsTheSequencesFault) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(16));
  const ObjectFifo out = in.cons().forward();
  program.sequence({ints(16), ints(16)}, [&](const Array& x, const Array& y) {
    repeat(200, [&] {
      TaskGroup group;
      in.prod().fill(x, {.group = group});
      out.cons().drain(y, {.wait = true, .group = group});
      group.finish();
    });
  });
  const auto breakdown = watch_one(program.finish()).breakdown();
  EXPECT_EQ(breakdown.bottleneck, Cause::sequence);
  EXPECT_EQ(breakdown.tasks, 400);
  EXPECT_EQ(breakdown.waits, 200);
}

TEST(Timing, ShortRunsWasteTheMemorysBandwidth) {
  const auto copy_by = [](int run) {
    constexpr int side = 512;
    Program program(Device::npu2());
    const ObjectFifo in(ints(side));
    const ObjectFifo out = in.cons().forward();
    program.sequence({ints(side * side), ints(side * side)}, [&](const Array& x, const Array& y) {
      in.prod().fill(x, {.pattern = AccessPattern{0, {{side / run, run}, {side, side}, {run, 1}}}});
      out.cons().drain(y, {.wait = true});
    });
    return watch_one(program.finish()).breakdown();
  };
  EXPECT_GT(copy_by(2).nanoseconds, 1.5 * copy_by(512).nanoseconds);
  EXPECT_EQ(copy_by(2).scattered_ddr_bytes, 4 * 512 * 512);
  EXPECT_EQ(copy_by(512).scattered_ddr_bytes, 0);
}

TEST(Timing, FollowsLoopsAndBranchesThatDataDecides) {
  const Kernel kernel = costing(2, 100'000);
  const Design design = one_stage(ints(2), ints(2), [&](const Array& x, const Array& y) {
    repeat(x[0], [&] { kernel({x, y, 2}); });
    if_(Value(x[1]) > 0, [&] { repeat(x[1], [&] { y[0] = y[0] + 1; }); });
  });
  Executable run(design, Options());
  const auto cycles_for = [&](const std::vector<std::int32_t>& counts) {
    return cycles_of(run(Tensor::of(counts), Tensor::zeros(ints(2))).predicted_nanoseconds);
  };
  cycles_for({0, 0});
  const double idle = cycles_for({0, 0});
  EXPECT_THAT(cycles_for({7, 0}) - idle, Within(0.01, 700'000));
  // A load, an addition, a store and a jump.
  EXPECT_THAT(cycles_for({0, 50'000}) - idle, Within(0.01, 50'000 * 10));
  EXPECT_EQ(cycles_for({0, 0}), idle);
}

TEST(Timing, ACallGoesOnWhereTheLastOneEnded) {
  Program program(Device::npu2());
  const Kernel kernel = costing(64, 1'000'000);
  const ObjectFifo in(ints(64)), out(ints(64));
  program.worker([&, from = in.cons(), to = out.prod()] {
    const auto pass = [&](bool works) {
      const Array x = from.acquire(), y = to.acquire();
      if (works) kernel({x, y, 64});
      from.release();
      to.release();
    };
    repeat(2, [&] { pass(false); });
    pass(true);
  });
  const Design design = pipe(program, in, out, ints(64), ints(64));
  Executable run(design, Options());
  // They are looked at only after the last call.
  std::vector<Prediction> calls(6);
  for (Prediction& call : calls) call = run.call(zeros_for(design)).predicted_nanoseconds;
  for (int i = 0; i < 6; ++i) EXPECT_EQ(cycles_of(calls[i]) > 1'000'000, i % 3 == 2) << i;
}

TEST(Timing, ATransferCanEndInALaterCall) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(1024));
  const ObjectFifo out = in.cons().forward();
  program.sequence({ints(8192), ints(4096)}, [&](const Array& x, const Array& y) {
    in.prod().fill(x);
    out.cons().drain(y, {.wait = true});
  });
  const Design design = program.finish();
  const Warnings warnings;  // Fills pile up from call to call, until one is rewritten while queued.
  Watched watched;
  Executable run(design, Options());
  for (int call = 0; call < 4; ++call) run.call(zeros_for(design));
  for (const auto& call : watched.calls) EXPECT_FALSE(call.breakdown().is_extrapolated);
}

TEST(Timing, EqualCallsShareARecord) {
  const Design design = Lanes{.objects = 4}.design();
  Watched watched;
  Executable run(design, SharedTiles(), {});
  for (int call = 0; call < 2; ++call) run.call(zeros_for(design));
  EXPECT_EQ(watched.calls[0].record, watched.calls[1].record);
}

TEST(Timing, EndlessActivityElsewhereChangesNothing) {
  const auto with = [](bool spinners) {
    Program program(Device::npu2());
    const ObjectFifo in(ints(1024)), out(ints(1024)), spin(ints(1));
    add_stage(program, in.cons(), out.prod(), add_one);
    for (const FifoEnd& end : {spin.prod(), spin.cons()}) {
      if (!spinners) break;
      program.worker([&] {
        end.acquire();
        end.release();
      });
    }
    return cycles_of(pipe(program, in, out, ints(4096), ints(4096)));
  };
  EXPECT_THAT(with(true), Within(1e-9, with(false)));
}

TEST(Timing, AGraphPaysOneDispatchAndEachChangeOfDesign) {
  Graph graph({"x"}, [&](const Handle& x) { return (x + x + x) * x; });
  Watched watched;
  const double whole = graph(Tensor::zeros(array_of<bf16>(64))).predicted_nanoseconds;
  ASSERT_EQ(watched.calls.size(), 3U);
  EXPECT_EQ(watched.calls[0].entry, timing::Entry::dispatch);
  EXPECT_EQ(watched.calls[1].entry, timing::Entry::none);
  EXPECT_EQ(watched.calls[2].entry, timing::Entry::reconfiguration);
  EXPECT_THAT(watched.calls[2].step->text, Says("ElementwiseMul"));
  double sum = 0;
  for (const auto& call : watched.calls) sum += call.nanoseconds();
  EXPECT_EQ(whole, sum);
  EXPECT_LT(whole, 2 * npu2_chip.dispatch_nanoseconds);
}

TEST(Timing, TheChipIsAChoiceOnItsOwnDeviceOnly) {
  const Design design = one_stage(ints(16), ints(16), add_one);
  EXPECT_EQ(watch_one(design, {.chip = Chip::phoenix}).breakdown().chip, "Krackan");
  Program program(Device::npu1());
  const ObjectFifo in(ints(16));
  const Design copy = pipe(program, in, in.cons().forward(), ints(16), ints(16));
  EXPECT_EQ(watch_one(copy).breakdown().chip, "Hawk Point");
  EXPECT_EQ(watch_one(copy, {.chip = Chip::phoenix}).breakdown().chip, "Phoenix");
}

TEST(Watchdog, WarnsOnceOfACallThatWouldOutlastIt) {
  const Warnings warnings;
  const auto cycles_in = [](double seconds) {
    return std::int64_t(seconds * 1e9 * npu2_chip.gigahertz);
  };
  // Four lanes together work for longer than the limit, but side by side.
  watch_one(Lanes{.cycles = cycles_in(0.95), .count = 4, .objects = 2}.design());
  EXPECT_THAT(warnings.texts, ::testing::IsEmpty());

  const Design slow = Lanes{.cycles = cycles_in(1.05), .objects = 2}.design();
  Executable run(slow, Options());
  for (int call = 0; call < 3; ++call) run.call(zeros_for(slow));
  EXPECT_THAT(warnings.texts,
              ::testing::ElementsAre(Says("support.hpp", "warning", "2.1 s", "[timeout]")));
  EXPECT_THAT(error_of([&] { watch_one(slow, {.strict = true}); }), Says("error", "[timeout]"));
}

TEST(StatedCost, MustBeANumberOfCycles) {
  for (const std::string text : {"fast", "-1", "1e3", "", "99999999999999999999"}) {
    const Kernel kernel("zero_i32", {ints(16)}, {.flags = {"-DIRONSAND_CYCLES_zero_i32=" + text}});
    const Design design =
        one_stage(ints(16), ints(16), [&](const Array&, const Array& y) { kernel({y}); });
    EXPECT_THAT(error_of([&] { watch_one(design); }),
                Says("model_test.cpp", "_zero_i32=" + text + ";", "whole number of cycles"));
  }
}

TEST(Series, KeepsTheSumOfWhatItCannotHold) {
  constexpr std::int64_t count = 3 * machine::Series::max_runs;
  machine::Series series;
  for (std::int64_t i = 0; i < count; ++i) series.add(i);
  std::vector<std::int64_t> words;
  series.move_to(words);
  EXPECT_LT(words.size(), 2 * machine::Series::max_runs + 4);
  const std::int64_t* at = words.data();
  std::int64_t sum = 0, taken = 0;
  for (machine::SeriesReader reader(at); !reader.is_empty(); ++taken) sum += reader.take();
  EXPECT_EQ(taken, count);
  EXPECT_EQ(sum, count * (count - 1) / 2);
}

}  // namespace
}  // namespace ironsand::testing
