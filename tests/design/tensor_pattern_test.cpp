#include "ironsand/design/tensor_pattern.hpp"

#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

TEST(TensorPattern, DoesOnTheHostWhatATransferDoes) {
  const TensorPattern tile = TensorPattern::full({4, 8}).tile({2, 4}).at({1, -1}).transposed();
  const TensorPattern twice = tile.repeat(2);
  Program program(Device::npu2());
  const ObjectFifo in(ints(8));
  const ObjectFifo out = in.cons().forward();
  program.sequence({ints(32), ints(16)}, [&](const Array& x, const Array& y) {
    in.prod().fill(x, {.pattern = twice});
    out.cons().drain(y, {.wait = true});
  });
  const Tensor stream = run_once(program.finish());
  EXPECT_EQ(values_of(stream),
            (std::vector{20, 28, 21, 29, 22, 30, 23, 31, 20, 28, 21, 29, 22, 30, 23, 31}));
  EXPECT_EQ(twice.gather(Tensor::arange(ints(32))), stream);

  const Tensor written = Tensor::zeros(ints(32));
  twice.scatter(stream, written);
  EXPECT_EQ(values_of(written), tabulate(32, [](int i) { return i > 16 && i % 8 > 3 ? i : 0; }));
}

TEST(TensorPattern, FitsFourDimensionsIfItCan) {
  const TensorPattern deep = TensorPattern::full({2, 3, 4, 5, 6});
  EXPECT_EQ(deep.for_transfer().fixed().dims, (Dims{{1, 0}, {1, 0}, {1, 0}, {720, 1}}));
  EXPECT_THAT(error_of([&] { deep.transposed().for_transfer(); }), Says("needs 5"));
  EXPECT_EQ(values_of(TensorPattern::full({2}).pad({{1, 2}}).gather(Tensor::of({5, 6}), 9)),
            (std::vector{9, 5, 6, 9, 9}));
}

}  // namespace
}  // namespace ironsand::testing
