#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr Options sanitized{.sanitize = true};

struct Hazard : ::testing::Test {
  /// A worker that passes its barrier, reads a parameter, and adds it to one object.
  Design parameterised(bool rearms) {
    const Buffer term(ints(1), {.name = "term", .runtime_parameter = true});
    const Barrier barrier;
    program.worker([&, source = in.cons(), target = out.prod()] {
      barrier.wait_for(1);
      const Value value = term[0];
      const Array x = source.acquire(), y = target.acquire();
      for (const Value i : range_(128)) y[i] = x[i] + value;
      if (rearms) barrier.release(1);
      source.release();
      target.release();
    });
    program.sequence({ints(128), ints(128), scalar_of<int>()},
                     [&](const Array& x, const Array& y, const Value& value) {
                       term[0] = value;
                       barrier.set(1);
                       in.prod().fill(x);
                       out.cons().drain(y, {.wait = true});
                     });
    return program.finish();
  }

  Warnings warnings;
  Program program{Device::npu2()};
  ObjectFifo in{ints(128), {.name = "in"}}, out{ints(128), {.name = "out"}};
  Tensor first = Tensor::arange(ints(128)), second = Tensor::zeros(ints(128));
};

TEST_F(Hazard, AParameterBehindARearmedBarrierIsNoRace) {
  Executable run(parameterised(true), sanitized);
  for (const int term : {5, 9, 2}) {
    run(first, second, term);
    EXPECT_EQ(second.at(1), 1 + term);
  }
  EXPECT_THAT(warnings.texts, IsEmpty());
}

TEST_F(Hazard, ABarrierLeftOpenRacesOnceTheValueChanges) {
  const Design design = parameterised(false);
  Executable run(design, Options{});
  run(first, second, 5);
  run(first, second, 5);
  EXPECT_THAT(warnings.texts, IsEmpty());
  run(first, second, 9);
  EXPECT_EQ(second.at(0), 5) << "the core read ahead, as on a device";
  run(first, second, 2);
  EXPECT_THAT(warnings.texts, ElementsAre(Says("warning:", "reads runtime parameter 'term'",
                                               "[race]", "the write is here")));

  Executable strict(design, {.strict = true});
  strict(first, second, 5);
  EXPECT_THAT(error_of([&] { strict(first, second, 9); }), Says("error:", "[race]"));
}

Design shared_buffer(bool is_ordered) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(1)), middle(ints(1)), out(ints(1));
  const Buffer shared(ints(1),
                      {.name = "shared", .initial_value = Tensor::of({0}), .tile = Tile(0, 2)});
  program.worker(
      [&, source = in.cons(), target = middle.prod()] {
        const Array x = source.acquire();
        target.acquire();
        if (!is_ordered) target.release();
        shared[0] = x[0];
        if (is_ordered) target.release();
        source.release();
      },
      {.tile = Tile(0, 2)});
  add_stage(program, middle.cons(), out.prod(),
            [&](const Array&, const Array& y) { y[0] = shared[0]; });
  return pipe(program, in, out, ints(1), ints(1));
}

TEST_F(Hazard, TileMemoryRacesByOrderNotByLuck) {
  run_once(shared_buffer(true), sanitized);
  run_once(shared_buffer(false));
  EXPECT_THAT(warnings.texts, IsEmpty());
  EXPECT_EQ(run_once(shared_buffer(false), sanitized, Tensor::of({4})).at(0), 4);
  EXPECT_THAT(warnings.texts, ElementsAre(Says("reads buffer 'shared'", "[race]")));
}

TEST_F(Hazard, HostMemoryMayBeUpdatedInPlaceButNotOvertaken) {
  add_stage(program, in.cons(), out.prod(), add_one);
  Executable run(pipe(program, in, out, ints(1024), ints(1024)), sanitized);
  const Tensor memory = Tensor::arange(ints(1024 + 128));
  run(memory.view(0, ints(1024)), memory.view(0, ints(1024)));
  EXPECT_THAT(warnings.texts, IsEmpty());
  run(memory.view(0, ints(1024)), memory.view(128 * 4, ints(1024)));
  EXPECT_THAT(warnings.texts,
              ElementsAre(Says("the fill of 'in' reads", "the drain of 'out'", "[race]")));
}

TEST_F(Hazard, AnUnsetElementIsNamed) {
  run_once(one_stage(ints(8), ints(8),
                     [](const Array& x, const Array& y) {
                       for (const Value i : range_(5)) y[i] = 0;
                       for (const Value i : range_(8)) y[i] += x[i];
                     }),
           sanitized);
  EXPECT_THAT(warnings.texts,
              ElementsAre(Says("element 5 of an object of 'out'", "[uninitialized]")));
}

TEST_F(Hazard, UseAfterReleaseIsFoundInAnyRun) {
  program.worker([source = in.cons(), target = out.prod()] {
    const Array x = source.acquire();
    source.release();
    add_one(x, target.acquire());
    target.release();
  });
  run_once(pipe(program, in, out, ints(512), ints(512)));
  EXPECT_THAT(warnings.texts,
              ElementsAre(Says("object of 'in' that it has released", "[use-after-release]")));
}

TEST_F(Hazard, UnreadInputIsLeftOver) {
  add_stage(program, in.cons(), out.prod(), add_one);
  run_once(pipe(program, in, out, ints(2048), ints(128)), sanitized);
  EXPECT_THAT(warnings.texts, ElementsAre(Says("the fill of 'in' unread", "[leftover]")));
}

TEST_F(Hazard, ADrainNobodyWaitsForIsLeftOverThoughItFinishes) {
  add_stage(program, in.cons(), out.prod(), add_one);
  program.sequence({ints(128), ints(128)}, [&](const Array& x, const Array& y) {
    in.prod().fill(x, {.wait = true});
    out.cons().drain(y);
  });
  EXPECT_EQ(run_once(program.finish(), sanitized).at(1), 2);
  EXPECT_THAT(warnings.texts,
              ElementsAre(Says("without waiting for the drain of 'out'", "[leftover]")));
}

TEST_F(Hazard, AKernelsOverrunIsAtItsOwnLine) {
  const Kernel spill("spill", {ints(8), ints(8)},
                     {.text = "extern \"C\" void spill(int* x, int* y) {\n  for (int i = 0; i <= "
                              "8; ++i)\n    y[i] = x[i / 2];\n}"});
  run_once(one_stage(ints(8), ints(8), [&](const Array& x, const Array& y) { spill({x, y}); }),
           sanitized);
  EXPECT_THAT(warnings.texts,
              ElementsAre(Says(".cc:3: warning: kernel 'spill' writes element 8 of argument 2",
                               "[out-of-bounds]")));
}

TEST_F(Hazard, AKernelsLocalArrayIsHeldAgainstTheStack) {
  const Kernel deep("deep", {ints(8), ints(8)},
                    {.text = "extern \"C\" void deep(int* x, int* y) { volatile int big[600]; "
                             "big[x[1]] = 3; y[0] = big[1]; }"});
  EXPECT_EQ(
      run_once(one_stage(ints(8), ints(8), [&](const Array& x, const Array& y) { deep({x, y}); }))
          .at(0),
      3);
  EXPECT_THAT(warnings.texts, ElementsAre(Says("about 2400 bytes", "estimate", "[stack]")));
}

}  // namespace
}  // namespace ironsand::testing
