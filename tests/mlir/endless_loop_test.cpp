#include "support/designs.hpp"
#include "support/diagnostics.hpp"

namespace ironsand::testing {
namespace {

Design sequence_with_loop(std::int64_t start, std::int64_t stop, std::int64_t step) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(4));
  const ObjectFifo out = in.cons().forward();
  program.sequence({ints(4), ints(4)}, [&](const Array& x, const Array& y) {
    for ([[maybe_unused]] const Value pass : range_(start, stop, step)) continue;
    in.prod().fill(x);
    out.cons().drain(y, {.wait = true});
  });
  return program.finish();
}

TEST(EndlessLoop, IsNotOneWithALargeBoundAndFewPasses) {
  constexpr std::int64_t large = std::int64_t{1} << 32;
  for (const Design& design :
       {sequence_with_loop(0, large, large / 16), sequence_with_loop(large - 3, large, 1),
        sequence_with_loop(0, forever, forever / 2)})
    EXPECT_THAT(values_of(run_once(design)), ::testing::ElementsAre(0, 1, 2, 3));
}

TEST(EndlessLoop, IsOneWithAUsualBound) {
  for (const std::int64_t stop : {std::int64_t{0x7fffffff}, std::int64_t{0xffffffff}, forever})
    EXPECT_THAT(error_of([&] { run_once(sequence_with_loop(1, stop, 2)); }), Says("never ends"));
}

}  // namespace
}  // namespace ironsand::testing
