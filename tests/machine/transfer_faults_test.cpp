// Faults of transfers that hang a device or corrupt its data. Each program still gives its values
// here, with a warning, and its sound twin prints nothing.

#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// Data passes from the host through a memory tile and back.
struct TransferFaults : ::testing::Test {
  using Sequence = std::function<void(const Array&, const Array&)>;

  /// Expects a copy of the input, and returns the warnings.
  std::vector<std::string> warnings_of(int count, const Options& options,
                                       const Sequence& sequence) {
    const Warnings warnings;
    Program program(Device::npu2());
    in.emplace(ints(64), FifoOptions{.name = "in"});
    out = in->cons().forward({.options = {.name = "out"}});
    program.sequence({ints(count), ints(count)}, sequence);
    EXPECT_EQ(values_of(run_once(program.finish(), options)),
              tabulate(count, [](int i) { return i; }));
    return warnings.texts;
  }

  void fill(const Array& x, int part, int size, TransferOptions options = {}) const {
    options.pattern = AccessPattern::run(part * size, size);
    in->prod().fill(x, options);
  }

  std::optional<ObjectFifo> in, out;
};

TEST_F(TransferFaults, AFifthInTheQueueOfABlockedChannelIsLost) {
  const auto fills_then_drain = [&](int fills) {
    return warnings_of(fills * 1024, {}, [&](const Array& x, const Array& y) {
      for (int part = 0; part < fills; ++part) fill(x, part, 1024);
      out->cons().drain(y, {.wait = true});
    });
  };
  // The first fill is running, so it has left the queue.
  EXPECT_THAT(fills_then_drain(5), IsEmpty());
  EXPECT_THAT(fills_then_drain(6),
              ElementsAre(Says("the fill of 'in' is blocked with 4 more transfers", "[deadlock]")));
}

TEST_F(TransferFaults, AQueueThatKeepsDrainingIsSoundUnlessItIsPredictedToFallBehind) {
  const auto drain_then_fills = [&](int size, const Options& options) {
    return warnings_of(12 * size, options, [&](const Array& x, const Array& y) {
      out->cons().drain(y, {.wait = true});
      for (int part = 0; part < 12; ++part) fill(x, part, size);
    });
  };
  EXPECT_THAT(drain_then_fills(64, {.sanitize = true}), IsEmpty());
  EXPECT_THAT(drain_then_fills(1 << 14, {}), IsEmpty());
  EXPECT_THAT(drain_then_fills(1 << 14, {.sanitize = true}),
              ElementsAre(Says("predicted to get transfers faster", "[leftover]")));
}

TEST_F(TransferFaults, AFreedDescriptorMayStillBeQueued) {
  const auto freed_fills = [&](bool waits, bool drains_first, const Options& options) {
    return warnings_of(3 * 1024, options, [&](const Array& x, const Array& y) {
      const TaskGroup results;
      if (drains_first) out->cons().drain(y, {.wait = true, .group = results});
      for (int part = 0; part < 3; ++part) {
        const TaskGroup group;
        fill(x, part, 1024, {.wait = waits, .group = group});
        group.finish();
      }
      if (!drains_first) out->cons().drain(y, {.wait = true, .group = results});
      results.finish();
    });
  };
  EXPECT_THAT(freed_fills(true, true, {.sanitize = true}), IsEmpty());
  EXPECT_THAT(freed_fills(false, true, {}), IsEmpty());
  EXPECT_THAT(freed_fills(false, true, {.sanitize = true}),
              ElementsAre(Says("rewrites descriptor 1 of shim tile (0, 0)", "may still be using",
                               "{.wait = true}", "[race]")));
  EXPECT_THAT(freed_fills(false, false, {}),
              ElementsAre(Says("rewrites descriptor 0", "has still to run", "[race]")));
}

TEST_F(TransferFaults, ARunningDescriptorIsFreeToRewrite) {
  EXPECT_THAT(warnings_of(1024, {.sanitize = true},
                          [&](const Array& x, const Array& y) {
                            in->prod().fill(x, {.managed = false}).free();
                            out->cons().drain(y, {.wait = true});
                          }),
              IsEmpty());
}

TEST_F(TransferFaults, NumbersAreChecked) {
  const auto numbered = [&](int first, int second) {
    return warnings_of(64, {}, [&](const Array& x, const Array& y) {
      in->prod().fill(x, {.pattern = AccessPattern::run(0, 32)});
      const Task rest = configure_task(
          "in", {{.memory = x, .pattern = AccessPattern::run(32, 32), .number = first}});
      start_task(rest);
      out->cons().drain(y, {.wait = true});
      configure_task("in", {{.memory = x, .number = second}});
    });
  };
  EXPECT_THAT(numbered(7, 15), IsEmpty());
  EXPECT_THAT(numbered(7, 7), ElementsAre(Says("asks for descriptor 7", "in use", "[descriptor]")));
  EXPECT_THAT(numbered(99, 7), ElementsAre(Says("has number 99", "0 to 15", "[descriptor]")));
}

TEST_F(TransferFaults, ALoopCanRunOutOfDescriptors) {
  EXPECT_THAT(warnings_of(20 * 64, {},
                          [&](const Array& x, const Array& y) {
                            out->cons().drain(y, {.wait = true});
                            for (const Value part : range_(20)) {
                              in->prod().fill(x, {.pattern = TransferPattern(part * 64, {{64, 1}}),
                                                  .managed = false});
                            }
                          }),
              ElementsAre(Says("keep every descriptor of shim tile", "[descriptor]")));
}

TEST_F(TransferFaults, AFindingIsAnErrorWhenStrict) {
  EXPECT_THAT(error_of([&] {
                warnings_of(6 * 1024, {.strict = true}, [&](const Array& x, const Array& y) {
                  for (int part = 0; part < 6; ++part) fill(x, part, 1024);
                  out->cons().drain(y, {.wait = true});
                });
              }),
              Says("error:", "drops this one"));
}

TEST(LockLimit, ACoreAndADescriptorLoseAReleaseAlike) {
  for (const bool by_core : {true, false}) {
    for (const int start : {62, 63}) {
      const Warnings warnings;
      Program program(Device::npu2());
      const Tile tile(0, 2);
      const Lock count(tile, {.name = "count", .initial_value = start});
      const Lock go(tile, {.name = "go", .initial_value = 1}), done(tile, {.name = "done"});
      const Buffer data(ints(4), {.tile = tile});
      const ObjectFifo out(ints(4));
      program.flow({Tile(0, 0)}, {tile});
      program.dma(
          {tile, Direction::receive},
          {{.memory = data, .acquire = LockUse{go}, .release = LockUse{by_core ? go : count}}});
      program.worker(
          [&] {
            if (by_core) count.release();
            done.acquire();
            count.acquire();
            out.prod().acquire()[0] = 7;
            out.prod().release();
          },
          {.tile = tile, .loop = false});
      program.sequence({ints(4), ints(4)}, [&](const Array& x, const Array& y) {
        start_task(configure_task(Channel{Tile(0, 0), Direction::send}, {{x}}));
        done.set(1);
        out.cons().drain(y, {.wait = true});
      });
      EXPECT_EQ(values_of(run_once(program.finish()))[0], 7);
      if (start == 63) {
        EXPECT_THAT(warnings.texts, ElementsAre(Says("'count' past 63", "[deadlock]"))) << by_core;
      } else {
        EXPECT_THAT(warnings.texts, IsEmpty());
      }
    }
  }
}

TEST(HeldInput, IsLeftOverUnlessTheWindowIsReleased) {
  for (const bool releases : {false, true}) {
    const Warnings warnings;
    Program program(Device::npu2());
    const ObjectFifo in(ints(4), {.name = "in", .depth = 3}), out(ints(4));
    program.worker([&, source = in.cons(), target = out.prod()] {
      for ([[maybe_unused]] const Value row : range_(3)) {
        const auto rows = source.acquire(2);
        add_one(rows[1], target.acquire());
        source.release();
        target.release();
      }
      if (releases) source.release();
    });
    run_once(pipe(program, in, out, ints(16), ints(12)), {.sanitize = true});
    if (releases) {
      EXPECT_THAT(warnings.texts, IsEmpty());
    } else {
      EXPECT_THAT(warnings.texts, ElementsAre(Says("still holds 1 object of 'in'", "[leftover]")));
    }
  }
}

TEST(Blame, FallsOnTheFillThatEndsInsideAnObject) {
  Program program(Device::npu2());
  const ObjectFifo w(ints(64), {.name = "w"}), x(ints(64), {.name = "x"}), y(ints(64));
  program.worker([a = x.cons(), b = w.cons(), c = y.prod()] {
    a.acquire();
    add_one(b.acquire(), c.acquire());
    for (const FifoEnd& end : {a, b, c}) end.release();
  });
  program.sequence({ints(100), ints(100)}, [&](const Array& input, const Array& output) {
    x.prod().fill(input, {.pattern = AccessPattern::run(0, 64)});
    w.prod().fill(input);
    y.cons().drain(output, {.wait = true});
  });
  EXPECT_THAT(error_of([&] { run_once(program.finish()); }),
              Says("error: the fill of 'w' ends in the middle of an object"));
}

}  // namespace
}  // namespace ironsand::testing
