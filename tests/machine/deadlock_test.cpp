#include "support/blame.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

struct Stall : ::testing::Test {
  std::string diagnosis(const Design& design, const Options& options = {}) const {
    return error_of([&] { run_once(design, options); });
  }
  Design piped(int sent = 256, int received = 256) {
    return pipe(program, in, out, ints(sent), ints(received));
  }
  static std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

  Program program{Device::npu2()};
  ObjectFifo in{ints(128), {.name = "in"}}, out{ints(128), {.name = "out"}};
};

TEST_F(Stall, OfAPartObjectSaysWhatToSend) {
  add_stage(program, in.cons(), out.prod(), add_one, {.name = "copy"});
  const std::string text = diagnosis(piped(200));
  EXPECT_THAT(first_line(text), Says("the fill of 'in' ends in the middle of an object",
                                     "the drain of 'out' cannot finish", "[deadlock]"));
  EXPECT_THAT(text, Says("128 of 256 elements arrived",
                         "worker 'copy' on tile (0, 2) waits for an object of 'in'",
                         "1 object and 72 of the 128", "send a multiple of 128"));
}

TEST_F(Stall, OfAMissingReleaseBlamesTheAcquire) {
  program.worker([source = in.cons(), target = out.prod()] {
    target.acquire();
    source.acquire();
    source.release();
  });
  EXPECT_THAT(with_blamed_line(first_line(diagnosis(piped()))),
              Says("target.acquire();", "acquires 'out' and never releases it"));
}

TEST_F(Stall, OfAReturnedWorkerComesOnTheSecondCallAndThenStartsAfresh) {
  add_stage(program, in.cons(), out.prod(), add_one, {.loop = false});
  Executable run(piped(128, 128));
  const Tensor x = Tensor::arange(ints(128)), y = Tensor::zeros(ints(128));
  run(x, y);
  EXPECT_THAT(error_of([&] { run(x, y); }), Says("has returned", "[deadlock]"));
  run(y, x);
  EXPECT_EQ(x.at(5), 7);
}

TEST_F(Stall, AtABarrierGivesBothValues) {
  const Barrier barrier;
  add_stage(program, in.cons(), out.prod(),
            [&](const Array&, const Array&) { barrier.wait_for(1); });
  program.sequence({ints(128), ints(128)}, [&](const Array& x, const Array& y) {
    barrier.set(2);
    in.prod().fill(x);
    out.cons().drain(y, {.wait = true});
  });
  EXPECT_THAT(diagnosis(program.finish()),
              Says("barrier to be 1, and it is 2", "sets it to 2 here"));
}

TEST_F(Stall, OfAWaitBeforeTheFillSaysSo) {
  add_stage(program, in.cons(), out.prod(), add_one);
  program.sequence({ints(128), ints(128)}, [&](const Array& x, const Array& y) {
    out.cons().drain(y, {.wait = true, .managed = false}).await();
    in.prod().fill(x);
  });
  EXPECT_THAT(first_line(diagnosis(program.finish())),
              Says("waits before it reaches the fill of 'in'"));
}

TEST_F(Stall, OfAFillThatNobodyDrainsNamesTheDrain) {
  add_stage(program, in.cons(), out.prod(), add_one);
  out.cons().attach(Tile::any(TileKind::shim));
  program.sequence({ints(4096), ints(1)},
                   [&](const Array& x, const Array&) { in.prod().fill(x, {.wait = true}); });
  EXPECT_THAT(first_line(diagnosis(program.finish())),
              Says("nothing drains 'out'", "the fill of 'in' cannot finish"));
}

TEST_F(Stall, OfACycleFindsTheDepthThatCuresIt) {
  const ObjectFifo go(ints(1), {.name = "go"});
  program.worker([source = in.cons(), target = go.prod()] {
    repeat(7, [&] { source.acquire(), source.release(); });
    target.acquire(), target.release();
  });
  program.worker([source = in.cons(), start = go.cons(), target = out.prod()] {
    start.acquire(), start.release();
    repeat(7, [&] { source.acquire(), target.acquire(), source.release(), target.release(); });
  });
  EXPECT_THAT(diagnosis(piped(7 * 128, 7 * 128)),
              Says("in a cycle", "is a broadcast", "at depth 7 instead of 2, the call finishes"));
}

TEST_F(Stall, OfASpinningCoreIsNoProgress) {
  add_stage(program, in.cons(), out.prod(),
            [](const Array& x, const Array&) { repeat(forever, [&] { x[0] += 1; }); });
  EXPECT_THAT(diagnosis(piped()), Says("round this loop for ever", "[no-progress]"));
}

TEST_F(Stall, OfALongLoopEndsWithThePatience) {
  add_stage(program, in.cons(), out.prod(), [](const Array& x, const Array&) {
    repeat(1 << 30, [&] { repeat(1 << 30, [&] { x[0] += 1; }); });
  });
  EXPECT_THAT(diagnosis(piped(), {.patience_seconds = 0.05}),
              Says("IRONSAND_PATIENCE", "[no-progress]"));
}

TEST_F(Stall, DoesNotComeOfWorkersThatNeverRest) {
  const ObjectFifo endless(ints(1));
  program.worker([] {});
  program.worker([end = endless.prod()] { end.acquire(), end.release(); });
  program.worker([end = endless.cons()] { end.acquire(), end.release(); });
  add_stage(program, in.cons(), out.prod(), add_one);
  EXPECT_EQ(run_once(piped()).at(255), 256);
}

}  // namespace
}  // namespace ironsand::testing
