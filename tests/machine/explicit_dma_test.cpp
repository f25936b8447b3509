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
