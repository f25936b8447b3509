#include <cmath>
#include <random>

#include "support/blame.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

using ::testing::ElementsAre;

/// Applies `op` to the pairs of a tensor, in a loop too short to run as lanes.
Tensor on_pairs(BinaryOp op, const Tensor& pairs, DType result) {
  const Type output{result, {pairs.elements() / 2}};
  const Design design = one_stage(pairs.type(), output, [&](const Array& x, const Array& y) {
    for (int i = 0; i < output.elements(); ++i)
      y[i] = cast(apply(op, x[2 * i], x[2 * i + 1]), result);
  });
  return run_once(design, {}, pairs);
}

TEST(TracedArithmetic, IntegersDivideAsTheDeviceDoes) {
  const Tensor pairs = Tensor::of<std::int32_t>({7, 2, -7, 2, 7, -2, INT32_MIN, -1});
  EXPECT_THAT(values_of(on_pairs(BinaryOp::divide, pairs, DType::i32)),
              ElementsAre(3, -3, -3, INT32_MIN));
  EXPECT_THAT(values_of(on_pairs(BinaryOp::floor_divide, pairs, DType::i32)),
              ElementsAre(3, -4, -4, INT32_MIN));
  EXPECT_THAT(values_of(on_pairs(BinaryOp::remainder, pairs, DType::i32)),
              ElementsAre(1, -1, 1, 0));
  EXPECT_THAT(error_of([] { on_pairs(BinaryOp::divide, Tensor::of({1, 0}), DType::i32); }),
              Says("by zero", "[crash]"));
}

TEST(TracedArithmetic, SmallIntegersWrapWithoutPromotion) {
  EXPECT_THAT(
      values_of(on_pairs(BinaryOp::add, Tensor::of<std::int8_t>({100, 100, -128, -1}), DType::i32)),
      ElementsAre(-56, 127));
  EXPECT_THAT(
      values_of(on_pairs(BinaryOp::less, Tensor::of<std::uint8_t>({200, 100, 1, 255}), DType::i32)),
      ElementsAre(0, 1));
  EXPECT_THAT(values_of(on_pairs(BinaryOp::shift_right, Tensor::of<std::int16_t>({-8, 1, -8, 99}),
                                 DType::i32)),
              ElementsAre(-4, -1));
}

TEST(TracedArithmetic, EveryComparisonWithANanIsFalse) {
  for (const BinaryOp op :
       {BinaryOp::equal, BinaryOp::not_equal, BinaryOp::less, BinaryOp::greater_equal}) {
    EXPECT_THAT(values_of(on_pairs(op, Tensor::of({NAN, 1.0F}), DType::i32)), ElementsAre(0));
  }
}

TEST(TracedBodies, BranchAndCarryValues) {
  const Design design = one_stage(ints(10), ints(2), [](const Array& x, const Array& y) {
    const auto sums = fold_range(0, 10, 1, {cast(0, DType::i32), cast(1, DType::i32)},
                                 [&](const Value& i, const std::vector<Value>& last) {
                                   return std::vector{last[1], last[0] + select(x[i] > 4, x[i], 0)};
                                 });
    if_(sums[0] < sums[1], [&] { y[0] = sums[0]; }, [&] { y[0] = -1; });
    y[1] = sums[1];
  });
  EXPECT_THAT(values_of(run_once(design)), ElementsAre(6 + 8, 1 + 5 + 7 + 9));
}

TEST(TracedBodies, ALoadHappensWhereItIsWritten) {
  const Design design = one_stage(ints(2), ints(2), [](const Array& x, const Array& y) {
    const auto before = x[1];
    x[1] = 50;
    x[1] += 1;
    y[0] = before;
    y[1] = x[1];
  });
  EXPECT_THAT(values_of(run_once(design)), ElementsAre(1, 51));
}

TEST(TracedBodies, ViewsCopyBlocks) {
  const Design design =
      one_stage(array_of<int>(3, 4), array_of<int>(2, 2),
                [](const Array& x, const Array& y) { y.assign(x.view({1, 2}, {2, 2})); });
  EXPECT_THAT(values_of(run_once(design)), ElementsAre(6, 7, 10, 11));
}

TEST(TracedBodies, AnIndexPastTheObjectIsAnErrorAtItsLine) {
  const Design design = one_stage(ints(64), ints(64), [](const Array& x, const Array& y) {
    for (const Value i : range_(64)) y[i] = x[i + 1];
  });
  EXPECT_THAT(with_blamed_line(error_of([&] { run_once(design); })),
              Says("y[i] = x[i + 1];", "element 64 of an object of 'in'", "[out-of-bounds]"));
}

// A loop of `range_` may run as lanes; the same passes written out never do.
TEST(VectorLoops, GiveWhatSinglePassesGive) {
  std::mt19937 random(5);
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  constexpr std::array dtypes = {DType::i8,  DType::u8,  DType::i16,  DType::i32,
                                 DType::u32, DType::i64, DType::bf16, DType::f32};
  for (int round = 0; round < 160; ++round) {
    // The longest bodies that are written out would not fit a core, which draws a warning.
    const Warnings ignored;
    const Type type{dtypes[round % dtypes.size()], {1300}};
    const int passes = round < 8 ? 600 : 4 + pick(20);
    const auto op = static_cast<BinaryOp>(pick(3));
    const std::array<int, 3> strides = {pick(3), pick(3) - 1, 1 + pick(2)};
    const std::array<int, 3> offsets = {pick(3), 600 + pick(3), pick(3)};
    const bool in_place = pick(2) == 0;
    const auto pass = [&](const Array& x, const Array& y, const Value& i) {
      const auto at = [&](int which) { return i * strides[which] + offsets[which]; };
      const Value mixed = apply(op, (in_place ? y : x)[at(0)], x[at(1)]);
      y[at(2)] = is_float(type.dtype) ? mixed * 0.5 : mixed ^ cast(i, type.dtype);
    };
    const Design looped = one_stage(type, type, [&](const Array& x, const Array& y) {
      y.assign(x);
      for (const Value i : range_(passes)) pass(x, y, i);
    });
    const Design unrolled = one_stage(type, type, [&](const Array& x, const Array& y) {
      y.assign(x);
      for (int i = 0; i < passes; ++i) pass(x, y, cast(i, DType::index));
    });
    const Tensor input = Tensor::random(type, round, is_float(type.dtype) ? -1 : -120,
                                        is_float(type.dtype) ? 1 : 120);
    ASSERT_TRUE(run_once(looped, {}, input) == run_once(unrolled, {}, input)) << "round " << round;
  }
}

}  // namespace
}  // namespace ironsand::testing
