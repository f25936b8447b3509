#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

using ::testing::ElementsAre;

/// A worker that numbers its objects from 1, and notes how far it has got where the sequence can
/// see.
Design counter(const FifoOptions& options, const EndOptions& producer = {}) {
  Program program(Device::npu2());
  const ObjectFifo out(ints(128), options);
  const Buffer count(ints(1), {.initial_value = Tensor::of({0})});
  const Buffer term(ints(1), {.initial_value = Tensor::of({0}), .runtime_parameter = true});
  program.worker([&, end = out.prod(producer)] {
    const Array object = end.acquire();
    count[0] += 1;
    for (const Value i : range_(128)) object[i] = count[0] + term[0];
    end.release();
  });
  program.sequence({ints(128), scalar_of<int>()}, [&](const Array& y, const Value& value) {
    term[0] = value;
    out.cons().drain(y, {.wait = true});
  });
  return program.finish();
}

/// How many objects the worker made before the first call.
int run_ahead(const Design& design) {
  const Warnings race;
  Executable run(design);
  const Tensor y = Tensor::zeros(ints(128));
  int calls = 0;
  for (run(y, 100); y.at(0) < 100; run(y, 100)) EXPECT_EQ(y.at(0), ++calls);
  return calls;
}

TEST(Fifos, ACoreRunsAheadByItsRealBuffers) {
  EXPECT_EQ(run_ahead(counter({.depth = 1})), 1);
  EXPECT_EQ(run_ahead(counter({.depth = 4})), 2) << "one more than it acquires, whatever the depth";
  EXPECT_EQ(run_ahead(counter({.depth = 2}, {.depth = 5})), 5) << "unless the depths differ";
}

TEST(Fifos, StateLastsUntilAReload) {
  const Design design = counter({});
  const Tensor y = Tensor::zeros(ints(128));
  Executable run(design);
  for (int call = 0; call < 3; ++call) run(y, 0);
  EXPECT_EQ(y.at(0), 3);
  run.reload();
  run(y, 0);
  EXPECT_EQ(y.at(0), 1);

  Executable step(design, SharedTiles());
  for (int call = 0; call < 3; ++call) step(y, 0);
  EXPECT_EQ(y.at(0), 1);
}

TEST(Fifos, AWindowSlides) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(1), {.depth = 3}), out(ints(1));
  program.worker([source = in.cons(), target = out.prod()] {
    const auto window = source.acquire(3);
    target.acquire()[0] = window[0][0] * 100 + window[1][0] * 10 + window[2][0];
    source.release();
    target.release();
  });
  EXPECT_THAT(values_of(run_once(pipe(program, in, out, ints(6), ints(4)))),
              ElementsAre(12, 123, 234, 345));
}

std::vector<std::int32_t> forwarded(const Type& object, const Branch& branch, int sent,
                                    int received) {
  Program program(Device::npu2());
  const ObjectFifo in(object);
  return values_of(
      run_once(pipe(program, in, in.cons().forward(branch), ints(sent), ints(received))));
}

TEST(Fifos, AMemoryTileTransposesRepeatsAndPads) {
  EXPECT_THAT(forwarded(ints(6), {.options = {.to_stream = {{3, 1}, {2, 3}}}}, 6, 6),
              ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(forwarded(ints(2), {.options = {.repeat_count = 2}}, 4, 8),
              ElementsAre(0, 1, 0, 1, 2, 3, 2, 3));
  const FifoOptions padded{
      .to_stream = {{2, 2}, {2, 1}}, .padding = {{1, 0}, {0, 1}}, .pad_value = 9};
  EXPECT_THAT(forwarded(ints(4), {.type = ints(9), .options = padded}, 4, 9),
              ElementsAre(9, 9, 9, 0, 1, 9, 2, 3, 9));
}

TEST(Fifos, InitialValuesAreReplayedForAnIterationCount) {
  Program program(Device::npu2());
  const ObjectFifo table(ints(1), {.initial_values = {Tensor::of({7}), Tensor::of({8})}});
  table.set_iteration_count(2);
  table.prod().attach(Tile::any(TileKind::memory));
  program.sequence({ints(4)}, [&](const Array& y) { table.cons().drain(y, {.wait = true}); });
  Executable run(program.finish());
  const Tensor y = Tensor::zeros(ints(4));
  run(y);
  EXPECT_THAT(values_of(y), ElementsAre(7, 8, 7, 8));
  EXPECT_THAT(error_of([&] { run(y); }), Says("2 times and stopped", "[deadlock]"));
}

TEST(Fifos, AConsumerCanTakeSmallerObjects) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(4)), wide(ints(4), {.consumer_type = ints(2)}), out(ints(1));
  add_stage(program, in.cons(), wide.prod(), add_one);
  add_stage(program, wide.cons(), out.prod(),
            [](const Array& x, const Array& y) { y[0] = x[0] * x[1]; });
  EXPECT_THAT(values_of(run_once(pipe(program, in, out, ints(4), ints(2)))), ElementsAre(2, 12));
}

TEST(Transfers, TakeNumbersFromTheCall) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(2));
  const ObjectFifo out = in.cons().forward();
  program.sequence({ints(8), ints(8), scalar_of<int>()}, [&](const Array& x, const Array& y,
                                                             const Value& pairs) {
    for (const Value pair : range_(pairs)) {
      const TaskGroup group;
      in.prod().fill(x, {.pattern = TransferPattern(6 - pair * 2, {{2, 1}}), .group = group});
      out.cons().drain(
          y, {.pattern = TransferPattern(pair * 2, {{2, 1}}), .wait = true, .group = group});
      group.finish();
    }
  });
  Executable run(program.finish());
  const Tensor x = Tensor::arange(ints(8)), y = Tensor::zeros(ints(8));
  run(x, y, 3);
  EXPECT_THAT(values_of(y), ElementsAre(6, 7, 4, 5, 2, 3, 0, 0));
  EXPECT_THAT(error_of([&] { run(x, y, 5); }), Says("offset -2", "[descriptor]"));
  EXPECT_THAT(error_of([&] { run(x, y); }), Says("takes 3 arguments", "[signature]"));
  EXPECT_THAT(error_of([&] { run(x, Tensor::zeros(ints(7)), 1); }), Says("argument 2 is int32[7]"));
}

TEST(Transfers, KeepTheirTensorPastTheCall) {
  const Warnings warnings;  // Fills pile up from call to call, which a device would not survive.
  Program program(Device::npu2());
  const ObjectFifo in(ints(128), {.depth = 1}), out(ints(128), {.depth = 1});
  add_stage(program, in.cons(), out.prod(), add_one);
  Executable run(pipe(program, in, out, ints(1024), ints(128)));
  const Tensor y = Tensor::zeros(ints(128));
  for (int call = 0; call < 9; ++call) run(Tensor::arange(ints(1024), call * 5000), y);
  EXPECT_EQ(y.at(0), 5001) << "the ninth object is the first of the second call's input";
}

TEST(Threads, ShareOneIslandOfLongKernelsWithTheSameResult) {
  const Type object = ints(2048);
  const Kernel mix("mix", {object, object},
                   {.text = R"(extern "C" void mix(unsigned* x, unsigned* y) {
                                 static unsigned last = 0;
                                 for (int i = 0; i < 2048; ++i) y[i] = last = last * 31 + x[i];
                               })"});
  Program program(Device::npu2());
  const ObjectFifo in(ints(4 * 2048)), out(ints(4 * 2048));
  const auto inputs = in.cons().split(4);
  const auto outputs = out.prod().join(4);
  for (int i = 0; i < 4; ++i) {
    add_stage(program, inputs[i].cons(), outputs[i].prod(),
              [&](const Array& x, const Array& y) { mix({x, y}); });
  }
  const Design design = pipe(program, in, out, ints(1 << 19), ints(1 << 19));
  std::array<std::uint32_t, 4> last = {};
  const auto expected =
      tabulate(1 << 19, [&](int i) { return last[i / 2048 % 4] = last[i / 2048 % 4] * 31 + i; });
  for (const int threads : {1, 2, 4})
    EXPECT_TRUE(values_of(run_once(design, {.threads = threads})) == expected) << threads;
}

}  // namespace
}  // namespace ironsand::testing
