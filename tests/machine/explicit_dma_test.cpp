#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

using ::testing::ElementsAre;

void run_task(const Channel& channel, const Descriptor& descriptor, bool waits) {
  const Task task = configure_task(channel, {descriptor}, {.issue_token = waits});
  start_task(task);
  if (waits) task.await();
}

TEST(ExplicitDma, AChainIteratesBetweenLocks) {
  const Tile shim(0, 0), memory(0, 1);
  const Buffer slots(ints(6), {.tile = memory});
  const Lock empty(memory, {.initial_value = 3}), full(memory);
  Program program(Device::npu2());
  program.flow({shim}, {memory});
  program.flow({memory}, {shim});
  program.dma({memory, Direction::receive}, {{.memory = slots,
                                              .pattern = AccessPattern::run(0, 2),
                                              .acquire = LockUse{empty},
                                              .release = LockUse{full},
                                              .next = 0,
                                              .iteration = Iteration{3, 2, 1}}});
  program.dma(
      {memory, Direction::send},
      {{.memory = slots, .acquire = LockUse{full, 3}, .release = LockUse{empty, 3}, .next = 0}});
  program.sequence({ints(6), ints(6)}, [&](const Array& x, const Array& y) {
    run_task({shim, Direction::send}, {.memory = x}, false);
    run_task({shim, Direction::receive}, {.memory = y}, true);
  });
  EXPECT_THAT(values_of(run_once(program.finish(), {.sanitize = true, .patience_seconds = 1})),
              ElementsAre(4, 5, 0, 1, 2, 3));
}

TEST(ExplicitDma, AHostTransferThatGoesRoundForEverEndsWithThePatience) {
  const Tile left(0, 0), right(1, 0);
  Program program(Device::npu2());
  program.flow({left}, {right});
  program.sequence({ints(6), ints(6)}, [&](const Array& x, const Array& y) {
    run_task({left, Direction::send}, {.memory = x, .next = 0}, false);
    run_task({right, Direction::receive}, {.memory = y, .next = 0}, true);
  });
  EXPECT_THAT(error_of([&] { run_once(program.finish(), {.patience_seconds = 0.05}); }),
              Says("[no-progress]"));
}

TEST(ExplicitDma, PacketsGoByIdAndMerge) {
  const Tile left(0, 0), right(1, 0), sink(2, 0);
  Program program(Device::npu2());
  program.packet_flow(1, {left}, {{sink, 0}});
  program.packet_flow(2, {left}, {{sink, 1}}, /*keep_header=*/true);
  program.packet_flow(3, {right}, {{sink, 0}});
  program.sequence({ints(6), ints(7)}, [&](const Array& x, const Array& y) {
    const auto send = [&](const Tile& tile, int id) {
      run_task({tile, Direction::send},
               {.memory = x, .pattern = AccessPattern::run(2 * (id - 1), 2), .packet = Packet{id}},
               true);
    };
    send(right, 3);
    send(left, 2);
    send(left, 1);
    run_task({sink, Direction::receive, 0}, {.memory = y, .pattern = AccessPattern::run(0, 4)},
             true);
    run_task({sink, Direction::receive, 1}, {.memory = y, .pattern = AccessPattern::run(4, 3)},
             true);
  });
  EXPECT_THAT(values_of(run_once(program.finish())), ElementsAre(4, 5, 0, 1, /*header*/ 2, 2, 3));
}

TEST(ExplicitDma, DataCanHoldItsPacketsHeader) {
  const Tile source(0, 0), sink(1, 0);
  Program program(Device::npu2());
  program.packet_flow(1, {source}, {{sink, 0}});
  program.packet_flow(3, {source}, {{sink, 1}}, /*keep_header=*/true);
  program.sequence({ints(6), ints(5)}, [&](const Array& x, const Array& y) {
    for (const int offset : {0, 3})
      run_task({source, Direction::send}, {.memory = x, .pattern = AccessPattern::run(offset, 3)},
               false);
    run_task({sink, Direction::receive, 0}, {.memory = y, .pattern = AccessPattern::run(0, 2)},
             true);
    run_task({sink, Direction::receive, 1}, {.memory = y, .pattern = AccessPattern::run(2, 3)},
             true);
  });
  Executable run(program.finish(), {.strict = true, .sanitize = true});
  const Tensor y = Tensor::zeros(ints(5));
  // Bit 12 is of the packet's type, and makes the number of ones odd.
  const int three = 0x1003;
  for (const Tensor& x :
       {Tensor::of({1, 10, 11, three, 12, 13}), Tensor::of({three, 12, 13, 1, 10, 11})}) {
    EXPECT_FALSE(run(x, y).predicted_nanoseconds.is_extrapolated());
    EXPECT_THAT(values_of(y), ElementsAre(10, 11, three, 12, 13));
  }
  for (const int header : {2, 3}) {
    EXPECT_THAT(error_of([&] { run(Tensor::of({header, 0, 0, 1, 0, 0}), y); }),
                Says("give the descriptor a packet id", "[deadlock]"));
  }
}

/// A memory tile sends its buffers `{0, 1}`, `{10, 11}`, ... with chains of their own, chain n
/// `n + 1` times. Each call takes 4 numbers.
Design queued_chains(int count, std::optional<int> next = {}) {
  const Tile shim(0, 0), memory(0, 1);
  Program program(Device::npu2());
  program.flow({memory}, {shim});
  const Lock turns(memory, {.initial_value = 2}), done(memory);
  for (int n = 0; n < count; ++n) {
    const Buffer data(ints(2), {.initial_value = Tensor::of({10 * n, 10 * n + 1}), .tile = memory});
    program.dma(
        {memory, Direction::send},
        {{.memory = data, .acquire = LockUse{turns}, .release = LockUse{done}, .next = next}},
        {.runs = n + 1});
  }
  program.sequence({ints(4)}, [&](const Array& y) {
    run_task({shim, Direction::receive}, {.memory = y}, true);
    turns.set(2);
  });
  return program.finish();
}

TEST(ExplicitDma, ALoadQueuesSeveralChainsOnOneChannel) {
  Executable run(queued_chains(3), {.strict = true, .sanitize = true});
  const Tensor y = Tensor::zeros(ints(4));
  for (const auto& expected :
       std::vector<std::vector<std::int32_t>>{{0, 1, 10, 11}, {10, 11, 20, 21}, {20, 21, 20, 21}}) {
    EXPECT_FALSE(run(y).predicted_nanoseconds.is_extrapolated());
    EXPECT_EQ(values_of(y), expected);
  }
  EXPECT_THAT(error_of([] { check_fits(queued_chains(6)); }), Says("more than the 5 chains"));
  EXPECT_THAT(error_of([] { check_fits(queued_chains(2, 0)); }), Says("never ends"));
}

TEST(ExplicitDma, ABlockedStreamHoldsSixtyFourWords) {
  const auto send = [](int words) {
    Program program(Device::npu2());
    program.flow({Tile(0, 0)}, {Tile(0, 1)});
    program.sequence({ints(words)}, [](const Array& x) {
      run_task({Tile(0, 0), Direction::send}, {.memory = x}, true);
    });
    return error_of([&] { Executable(program.finish())(Tensor::zeros(ints(words))); });
  };
  EXPECT_EQ(send(64), "(no error)");
  EXPECT_THAT(send(65), Says("input channel 0 of tile (0, 1) has no descriptor", "[deadlock]"));
}

const char* const port_kernels = R"(
  #include <aie_api/aie.hpp>
  extern "C" void relay_down() { for (int i = 0; i < 16; ++i) put_mcd(broadcast_to_v16int32(get_ss_int() * 2)); }
  extern "C" void relay_out() { for (int i = 0; i < 16; ++i) put_ms(extract_elem(get_scd_v16int32(), 3) + 1); })";

Design relay(bool has_cascade) {
  const ObjectFifo in(ints(16), {.stream_ends = StreamEnds::consumer}),
      out(ints(16), {.stream_ends = StreamEnds::producer});
  Program program(Device::npu2());
  const Tile upper = program.worker([] { Kernel("relay_down", {}, {.text = port_kernels})({}); },
                                    {.tile = Tile(0, 3)});
  const Tile lower = program.worker([] { Kernel("relay_out", {}, {.text = port_kernels})({}); });
  in.cons().attach(upper);
  out.prod().attach(lower);
  if (has_cascade) program.cascade(upper, lower);
  return pipe(program, in, out, ints(200), ints(200));
}

TEST(KernelPorts, BlockOnStreamsAndTheCascade) {
  EXPECT_EQ(values_of(run_once(relay(true))), tabulate(200, [](int i) { return 2 * i + 1; }));
  EXPECT_THAT(error_of([] { run_once(relay(false)); }),
              Says("no cascade flow", "is called here by", "[routing]"));
}

}  // namespace
}  // namespace ironsand::testing
