#include "compile/image.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

std::string refusal_of(const Design& design) {
  return error_of([&] { check_fits(design); });
}

Design chain_of(int workers, const Type& object, Device device = Device::npu2(),
                const WorkerOptions& options = {}) {
  Program program(device);
  const ObjectFifo in(object, {.name = "in"});
  ObjectFifo last = in;
  for (int i = 0; i < workers; ++i) {
    const ObjectFifo next(object, {.name = "stage" + std::to_string(i)});
    add_stage(program, last.cons(), next.prod(), add_one, options);
    last = next;
  }
  return pipe(program, in, last, object, object);
}

TEST(Memory, IsItemisedAndFitsToTheByte) {
  EXPECT_EQ(refusal_of(chain_of(1, ints(4032))), "(no error)");
  EXPECT_THAT(refusal_of(chain_of(1, ints(4032), Device::npu2(), {.stack_bytes = 1056})),
              Says("needs 65568 bytes, and a core tile has 65536", "[memory]",
                   "fifo 'in' takes 32256 bytes: 2 objects", "the stack takes 1056",
                   "1/2 the size would fit"));
}

TEST(Memory, OfAMemoryTileSpillsToANeighbour) {
  const auto forward = [](Device device) {
    Program program(device);
    const ObjectFifo in(ints(100'000));
    return pipe(program, in, in.cons().forward(), ints(200'000), ints(200'000));
  };
  EXPECT_EQ(run_once(forward(Device::npu2(2))).at(199'999), 199'999);
  EXPECT_THAT(refusal_of(forward(Device::npu2(1))), Says("a memory tile has 524288", "[memory]"));
}

TEST(Placement, FillsColumnsAndSharesMemoryBetweenNeighbours) {
  const auto image = compile(chain_of(5, ints(16)).ir());
  std::vector<std::string> tiles;
  for (const ir::Core& core : image->design.cores)
    tiles.push_back(image->design.tiles[core.tile].text());
  EXPECT_THAT(tiles, ::testing::ElementsAre("(0, 2)", "(0, 3)", "(0, 4)", "(0, 5)", "(1, 2)"));
  EXPECT_EQ(image->design.flows.size(), 3) << "in, out, and from the top of one column to the next";
  EXPECT_THAT(refusal_of(chain_of(5, ints(16), Device::npu1(1))),
              Says("5 core tiles, and npu1_1col has 4", "[placement]"));
  EXPECT_THAT(refusal_of(chain_of(2, ints(16), Device::npu2(), {.tile = Tile(1, 3)})),
              Says("two workers are on tile (1, 3)"));
  EXPECT_THAT(refusal_of(chain_of(1, ints(16), Device::npu1(), {.tile = Tile(4, 2)})),
              Says("is not on npu1"));
}

/// One worker with three inputs, of which some come from other workers.
Design three_inputs(int from_workers) {
  Program program(Device::npu2());
  std::vector<ObjectFifo> inputs;
  for (const char* name : {"a", "b", "c"}) inputs.emplace_back(ints(4), FifoOptions{.name = name});
  program.worker([&] {
    for (const ObjectFifo& input : inputs) input.cons().acquire();
  });
  for (int i = 0; i < 3; ++i) {
    if (i < from_workers) program.worker([&] { inputs[i].prod().acquire(); });
    if (i >= from_workers) inputs[i].prod().attach(Tile::any(TileKind::shim));
  }
  return program.finish();
}

TEST(Channels, AreCountedAndSparedByNeighbours) {
  EXPECT_THAT(refusal_of(three_inputs(0)), Says("needs 3 input DMA channels, and a core tile has 2",
                                                "[channels]", "fifo 'c' takes one"));
  EXPECT_EQ(refusal_of(three_inputs(1)), "(no error)");
  EXPECT_EQ(refusal_of(three_inputs(3)), "(no error)");
}

/// `count` fifos from shim to shim, each with `transfers` fills of `pattern`.
Design host_streams(Device device, int count, int transfers, const AccessPattern& pattern,
                    DType dtype = DType::i32) {
  Program program(device);
  program.sequence({{dtype, {1 << 24}}}, [&](const Array& x) {
    for (int i = 0; i < count; ++i) {
      const ObjectFifo fifo({dtype, {4}});
      fifo.cons().attach(Tile::any(TileKind::shim));
      for (int k = 0; k < transfers; ++k) fifo.prod().fill(x, {.pattern = pattern});
    }
  });
  return program.finish();
}

TEST(Channels, OfTheShimsRunOut) {
  EXPECT_THAT(refusal_of(host_streams(Device::npu2(2), 5, 1, AccessPattern::run(0, 4))),
              Says("no shim tile of npu2_2col", "[channels]"));
}

TEST(Descriptors, OfAShimAreHeldUntilFreed) {
  EXPECT_EQ(refusal_of(host_streams(Device::npu2(), 1, 16, AccessPattern::run(0, 4))),
            "(no error)");
  EXPECT_THAT(refusal_of(host_streams(Device::npu2(), 1, 17, AccessPattern::run(0, 4))),
              Says("number 17", "task group", "[descriptor]"));
}

TEST(Descriptors, RefuseWhatTheirFieldsCannotHold) {
  const auto refusal = [](const AccessPattern& pattern, DType dtype = DType::i32) {
    return refusal_of(host_streams(Device::npu2(), 1, 1, pattern, dtype));
  };
  EXPECT_THAT(refusal({0, {{4, 8}, {3, 1}}}, DType::i8),
              Says("run of 3 bytes", "multiple of 4 int8", "[descriptor]"));
  EXPECT_THAT(refusal({1, {{4, 1}}}, DType::i16), Says("an offset of 2 bytes"));
  EXPECT_THAT(refusal({0, {{4, 2}}}, DType::i16), Says("innermost stride 2"));
  EXPECT_THAT(refusal({0, {{2, 0}, {4, 1}}}), Says("stride 0"));
  EXPECT_THAT(refusal({0, {{2, (1 << 20) + 1}, {4, 1}}}), Says("a stride of 4194308 bytes"));
  EXPECT_THAT(refusal({0, {{65, 4}, {1, 0}, {1, 0}, {4, 1}}}), Says("65 times"));
  EXPECT_THAT(refusal({0, {{257, 0}, {1, 0}, {1, 0}, {4, 1}}}), Says("1 to 256 times"));
  const Warnings warnings;
  EXPECT_EQ(refusal({0, {{256, 0}, {2, 1 << 20}, {2000, 8}, {4, 1}}}), "(no error)");
  EXPECT_THAT(warnings.texts, ::testing::ElementsAre(Says("finds no way to split")));
}

TEST(Descriptors, OfAFifoFollowItsPattern) {
  const auto refusal = [](const Dims& dims) {
    Program program(Device::npu2());
    const ObjectFifo in(ints(2048));
    return refusal_of(pipe(program, in, in.cons().forward({.options = {.to_stream = dims}}),
                           ints(2048), ints(2048)));
  };
  EXPECT_THAT(refusal({{2, 1}, {1024, 2}}), Says("size 1024, above 512"));
  EXPECT_THAT(refusal({{4, 513}, {512, 1}}), Says("reaches element 2050"));
  EXPECT_THAT(refusal({{2, 1}, {2, 2}, {2, 4}, {2, 8}, {128, 16}}),
              Says("5 dimensions, and a memory tile has 4"));
}

TEST(Descriptors, OfAFifoMayDivideOneRunBelowAWord) {
  const auto forwarding = [](const Dims& dims) {
    Program program(Device::npu2());
    const Type halves = array_of<std::int16_t>(8);
    const ObjectFifo in(halves);
    return pipe(program, in, in.cons().forward({.options = {.to_stream = dims}}), halves, halves);
  };
  EXPECT_EQ(run_once(forwarding({{2, 4}, {4, 1}, {1, 4}, {1, 1}})),
            Tensor::arange(array_of<std::int16_t>(8)));
  EXPECT_EQ(run_once(forwarding({{1, 2}, {1, 1}})), Tensor::arange(array_of<std::int16_t>(8)));
  EXPECT_THAT(refusal_of(forwarding({{2, 4}, {3, 1}})), Says("run of 6 bytes"));
}

TEST(Buffers, TakeOneInitialElementForTheirFirst) {
  const Buffer buffer(ints(2), {.initial_value = Tensor::of({-7})});
  const auto copy = [&](const Array&, const Array& out) { out.assign(buffer.array()); };
  EXPECT_EQ(values_of(run_once(one_stage(ints(2), ints(2), copy))), (std::vector{-7, 0}));
}

TEST(Locks, OfATileRunOut) {
  Program program(Device::npu2());
  const Tile tile(0, 2);
  for (int i = 0; i < 17; ++i) program.add(Lock(tile));
  EXPECT_THAT(refusal_of(program.finish()), Says("needs 17 locks, and a core tile has 16"));
}

TEST(Routes, GoRoundAFullWireUntilNoneIsLeft) {
  const auto downward = [](Device device, int streams) {
    Program program(device);
    for (int i = 0; i < streams; ++i) program.flow({Tile(0, 3 + i / 2), i % 2}, {Tile(0, 1), i});
    return refusal_of(program.finish());
  };
  EXPECT_EQ(downward(Device::npu2(1), 4), "(no error)");
  EXPECT_THAT(downward(Device::npu2(1), 5), Says("5 must go south", "carries 4", "[routing]"));
  EXPECT_EQ(downward(Device::npu2(2), 6), "(no error)")
      << "through the next column, and up from the shim";
}

TEST(Reach, EndsAtTheEasternNeighbour) {
  const auto using_buffer_on = [](const Tile& tile) {
    Program program(Device::npu2());
    program.worker([&] { Buffer(ints(1), {.tile = tile})[0] = 1; }, {.tile = Tile(1, 3)});
    return refusal_of(program.finish());
  };
  EXPECT_EQ(using_buffer_on(Tile(0, 3)), "(no error)");
  EXPECT_THAT(using_buffer_on(Tile(2, 3)), Says("cannot reach", "[placement]"));
}

}  // namespace
}  // namespace ironsand::testing
