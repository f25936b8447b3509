// From its third call on, a graph's step is played from a replay. Each call here must give what the
// sanitizer's run, which never plays one, gives.

#include <random>

#include "ironsand/kernels/elementwise.hpp"
#include "machine/array.hpp"
#include "machine/shortcuts/replay.hpp"
#include "runtime/observer.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

/// Counts the calls that are played from the replay cache while it lives.
struct ReplayCount {
  int count = 0;
  Observation observation{[this](const ObservedCall& call, const auto& run) {
    run();
    count += call.was_replayed ? 1 : 0;
  }};
};

/// Lanes that multiply by a runtime parameter, behind a memory tile that transposes.
Design scaling_lanes(int lanes, int object, int objects) {
  Program program(Device::npu2());
  const Kernel scale = kernels::scale(object);
  const BufferOptions parameter = {.runtime_parameter = true};
  std::vector<ObjectFifo> ins, outs;
  std::vector<Buffer> factors;
  for (int lane = 0; lane < lanes; ++lane) {
    const ObjectFifo turned = ins.emplace_back(ints(object))
                                  .cons()
                                  .forward({.options = {.to_stream = {{4, 1}, {object / 4, 4}}}});
    const Buffer factor = factors.emplace_back(ints(1), parameter);
    add_stage(program, turned.cons(),
              outs.emplace_back(ints(object), FifoOptions{.depth = 1}).prod(),
              [&](const Array& x, const Array& y) { scale({x, y, factor, object}); });
  }
  const int share = object * objects;
  program.sequence({ints(lanes * share), ints(lanes * share), scalar_of<int>()},
                   [&](const Array& x, const Array& y, const Value& number) {
                     for (const Buffer& factor : factors) factor[0] = number;
                     for (int lane = 0; lane < lanes; ++lane) {
                       const AccessPattern own = AccessPattern::run(lane * share, share);
                       ins[lane].prod().fill(x, {.pattern = own});
                       outs[lane].cons().drain(y, {.pattern = own, .wait = true});
                     }
                   });
  return program.finish();
}

TEST(Replays, GiveWhatARunGivesWhateverTheArguments) {
  const Warnings warnings;
  std::mt19937 random(1);
  // Small objects wait in the stream; the last design is too long for a replay.
  for (const auto& [object, objects] : {std::pair(16, 5), {1024, 8}, {16, 2000}}) {
    const Design design = scaling_lanes(3, object, objects);
    const Type type = design.parameters()[0];
    Executable plain(design, SharedTiles(), {.sanitize = true});
    Executable cached(design, SharedTiles(), {.threads = 2});
    ReplayCount replays;
    for (int call = 0; call < (objects > 100 ? 4 : 80); ++call) {
      const bool varies = objects < 100;
      const int factor = varies ? static_cast<int>(random() % 3) : 3;
      const std::int64_t skew = varies && random() % 4 == 0 ? 4 : 0;
      const Tensor x = Tensor::random(ints(type.elements() + 1), call, -999, 999).view(skew, type);
      const Tensor expected = Tensor::zeros(type);
      const double predicted = plain(x, expected, factor).predicted_nanoseconds;
      const Tensor y = varies && random() % 4 == 0 ? x : Tensor::zeros(type);
      EXPECT_EQ(double{cached(x, y, factor).predicted_nanoseconds}, predicted);
      ASSERT_EQ(values_of(y), values_of(expected)) << object << ", call " << call;
    }
    if (objects < 100) {
      EXPECT_GT(replays.count, 8) << object;
    } else {
      EXPECT_EQ(replays.count, 0);
    }
  }
}

TEST(Replays, AreNotMadeOfControlThatReadsData) {
  const Kernel pass = kernels::passthrough(16);
  const auto can_be_replayed = [](const Design& design) {
    const auto image = compile(design.ir());
    std::vector<std::byte> memory(image->memory_bytes);
    const LinkRequest request{
        Architecture::aie2p, image->design.kernels, {image->cores[0].kernels}};
    return machine::can_be_replayed({*image, memory.data(), link_kernels(request), {}});
  };
  EXPECT_TRUE(can_be_replayed(
      one_stage(ints(16), ints(16), [&](const Array& x, const Array& y) { pass({x, y, 16}); })));
  EXPECT_FALSE(can_be_replayed(one_stage(ints(16), ints(16), add_one)));
  EXPECT_FALSE(can_be_replayed(one_stage(ints(16), ints(16), [&](const Array& x, const Array& y) {
    if_(x[0] > 0, [&] { pass({x, y, 16}); });
  })));
}

TEST(Replays, KeepACoresRoundingAndInitialValues) {
  Program program(Device::npu2());
  const Type line = array_of<bf16>(1024);
  const ObjectFifo in(line), out(line);
  const Buffer term(line, {.initial_value = Tensor::random(line, 1, -1, 1)});
  const Kernel add = kernels::add(), round_up = kernels::set_rounding(Rounding::ceil);
  add_stage(program, in.cons(), out.prod(), [&](const Array& x, const Array& y) {
    add({x, term, y});
    add({y, x, term});
    round_up({});
  });
  const Design design = pipe(program, in, out, array_of<bf16>(3072), array_of<bf16>(3072));
  Executable cached(design, SharedTiles(), {});
  ReplayCount replays;
  for (int call = 0; call < 4; ++call) {
    const Tensor x = Tensor::random(design.parameters()[0], call, -1, 1), y = x.clone();
    cached(x, y);
    const Tensor expected = run_once(design, {.sanitize = true}, x);
    EXPECT_TRUE(std::equal(y.data(), y.data() + y.bytes(), expected.data())) << call;
  }
  EXPECT_EQ(replays.count, 2);
}

}  // namespace
}  // namespace ironsand::testing
