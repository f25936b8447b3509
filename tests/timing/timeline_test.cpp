#include "timing/support.hpp"

namespace ironsand::testing {
namespace {

using timing::Timeline;
using timing::Track;

TEST(Timeline, SpansAreInOrderAndAddUp) {
  const auto call = watch_one(Lanes{.cycles = 2000, .objects = 50}.design());
  const Timeline timeline = call.timeline();
  EXPECT_EQ(timeline.nanoseconds, call.nanoseconds());
  EXPECT_EQ(timeline.detailed_until, timeline.nanoseconds);
  for (const Track& track : timeline.tracks) {
    double reached = 0, busy = 0;
    std::int64_t bytes = 0;
    for (const timing::Span& span : track.spans) {
      EXPECT_GE(span.start, reached) << track.name;
      reached = span.end;
      bytes += span.bytes;
      if (!is_stall(track.states[span.state].activity)) busy += span.end - span.start;
    }
    EXPECT_LE(reached, timeline.nanoseconds);
    EXPECT_THAT(busy, Within(1e-9, track.busy_nanoseconds));
    EXPECT_THAT(std::reduce(track.load.begin(), track.load.end(), 0.0) / Track::bins,
                Within(1e-3, busy / timeline.nanoseconds));
    EXPECT_EQ(bytes, track.kind == Track::Kind::channel ? 50 * 4 * Lanes::object : 0);
  }
  const Track& core = timeline.tracks[1];
  EXPECT_EQ(doing_named(core, "passThroughLine").count, 50);
  EXPECT_THAT(doing_named(core, "passThroughLine").nanoseconds,
              Within(1e-9, 50 * 2000 / npu2_chip.gigahertz));
  EXPECT_EQ(doing_named(core, "waits for data in 'in0'").count, 2);
  EXPECT_EQ(core.marks.size(), 100U);
}

TEST(Timeline, TheCapDropsSpansAndKeepsTotals) {
  const auto call = watch_one(Lanes{.cycles = 2000}.design());
  const Timeline whole = call.timeline(), capped = call.timeline(100);
  EXPECT_LT(capped.detailed_until, capped.nanoseconds / 2);
  std::size_t spans = 0;
  for (std::size_t i = 0; i < whole.tracks.size(); ++i) {
    spans += capped.tracks[i].spans.size();
    EXPECT_EQ(capped.tracks[i].busy_nanoseconds, whole.tracks[i].busy_nanoseconds);
    EXPECT_EQ(capped.tracks[i].load, whole.tracks[i].load);
  }
  EXPECT_LE(spans, 100 + whole.tracks.size());
}

TEST(Timeline, ShowsWhereADeadlockLeftEveryone) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(64), {.name = "in"}), out(ints(64), {.name = "out"});
  add_stage(program, in.cons(), out.prod(), add_one);
  const Design design = pipe(program, in, out, ints(100), ints(128));
  Watched watched;
  EXPECT_THAT(error_of([&] { run_once(design); }), Says("[deadlock]"));
  ASSERT_EQ(watched.calls.size(), 1U);
  EXPECT_EQ(watched.calls[0].deadlock->kind, Kind::deadlock);
  const Timeline timeline = watched.calls[0].timeline();
  const auto stuck_in = [&](int track) {
    return timeline.tracks[track].states.at(timeline.tracks[track].stuck_in).name;
  };
  EXPECT_EQ(stuck_in(0), "waits for the drain of 'out'");
  EXPECT_EQ(stuck_in(1), "waits for data in 'in'");
}

// One source, so that it is built once.
constexpr const char* users_kernels = R"(
#include <aie_api/aie.hpp>
extern "C" void vectors(void* in, void* out, int rounds) {
  int16_t *x = (int16_t*)in, *y = (int16_t*)out;
  event0();
  for (int round = 0; round < rounds; ++round)
    aie::store_v(y, aie::mul(aie::load_v<32>(x), aie::load_v<32>(y)).to_vector<int16_t>());
  event1();
  IRONSAND_SPEND_CYCLES(rounds * 4 / 3);
}
extern "C" void scalars(int* x, int* y, int count) {
  for (int i = 0; i < count; ++i) y[i] = x[i];
}
extern "C" void sender(int* x, int*, int cycles) {
  IRONSAND_SPEND_CYCLES(cycles);
  put_mcd(aie::load_v<16>(x));
}
extern "C" void receiver(int*, int* y, int cycles) {
  aie::store_v(y, get_scd_v16int32());
  IRONSAND_SPEND_CYCLES(cycles);
}
)";

Kernel users(const std::string& symbol) {
  return {symbol,
          {ints(16), ints(16), scalar_of<std::int32_t>()},
          {.text = users_kernels, .object_file = "users.o"}};
}

TEST(UsersKernels, VectorAndScalarWorkAreCounted) {
  const Design design = one_stage(ints(16), ints(16), [&](const Array& x, const Array& y) {
    users("scalars")({x, y, 16});
    users("vectors")({x, y, 3000});
  });
  const auto call = watch_one(design);
  EXPECT_TRUE(call.breakdown().uncounted.empty());

  // A product, two loads and a store share a cycle, and a third is added. It states as much again.
  const Track core = call.timeline().tracks[1];
  const double length = doing_named(core, "vectors").nanoseconds;
  EXPECT_THAT(length * npu2_chip.gigahertz, Within(0.01, 8000));
  ASSERT_EQ(core.marks.size(), 2U);
  EXPECT_EQ(core.marks[1].event, 1);
  EXPECT_THAT(core.marks[1].time - core.marks[0].time, Within(0.01, length / 2));
  const double unwatched =
      Executable(design, Options()).call(zeros_for(design)).predicted_nanoseconds;
  EXPECT_EQ(unwatched, call.nanoseconds());
}

TEST(UsersKernels, ACascadeMakesAPipeline) {
  constexpr int objects = 20, cycles = 100'000;
  Program program(Device::npu2());
  const ObjectFifo in(ints(16)), out(ints(16));
  const auto add = [&](const char* symbol, const FifoEnd& end, int row) {
    const auto body = [&] {
      const Array object = end.acquire();
      users(symbol)({object, object, cycles});
      end.release();
    };
    return program.worker(body, {.tile = Tile(0, row)});
  };
  program.cascade(add("sender", in.cons(), 3), add("receiver", out.prod(), 2));
  const Design design = pipe(program, in, out, ints(16 * objects), ints(16 * objects));
  Executable run(design, Options());
  for (int call = 0; call < 2; ++call) {
    EXPECT_THAT(cycles_of(run.call(zeros_for(design)).predicted_nanoseconds),
                Within(0.01, (objects + 1) * cycles));
  }
}

}  // namespace
}  // namespace ironsand::testing
