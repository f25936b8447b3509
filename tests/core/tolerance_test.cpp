#include "ironsand/core/tolerance.hpp"

#include <cmath>
#include <limits>

#include "support/diagnostics.hpp"

namespace ironsand {
namespace {

using testing::error_of;
using testing::Says;

Tensor halves(std::initializer_list<float> values) { return Tensor::of(values).cast(DType::bf16); }

TEST(Compare, WrongDataFailsWithItsCountPlaceAndSize) {
  const Verdict verdict = compare(Tensor::of({1, 2, 9, 4, 7}), Tensor::of({1, 2, 3, 4, 5}));
  EXPECT_FALSE(verdict);
  EXPECT_EQ(verdict.detail, "2/5 mismatches; first at flat index 2; max_abs_err=6");
  EXPECT_EQ(compare(Tensor::of({1, 2}), Tensor::of({1, 2})).detail, "ok");
  EXPECT_EQ(compare(Tensor::of({1, 2}), Tensor::of({1})).detail, "shape mismatch (2,) vs (1,)");
}

TEST(Compare, ExactRoundsTheReferenceAndJoinsTheZeros) {
  EXPECT_TRUE(compare(halves({1, -0.0F}), Tensor::of({1.001F, 0.0F}), Tolerance::exact()));
  EXPECT_FALSE(compare(halves({1}), Tensor::of({1.005F}), Tolerance::exact()));
}

TEST(Compare, UlpsCountSteps) {
  const Tensor expected = halves({1, 1e-39F});
  EXPECT_TRUE(compare(halves({1.0078125F, 0}), expected, Tolerance::bf16_ulps(1, 0x1p-126)));
  EXPECT_FALSE(compare(halves({1.0078125F, 0}), expected, Tolerance::bf16_ulps(1)));
  EXPECT_EQ(compare(halves({1.015625F}), halves({1}), Tolerance::bf16_ulps(1)).max_ulp_err, 2);
  EXPECT_EQ(ulp_distance(bf16::from_bits(0x8001), bf16::from_bits(1)), 2);
  EXPECT_THAT(error_of([] { compare(Tensor::of({1.0F}), halves({1}), Tolerance::bf16_ulps()); }),
              Says("judges bfloat16, not float32"));
}

TEST(Compare, RelativeUsesBothMagnitudes) {
  EXPECT_TRUE(compare(Tensor::of({12.0F}), Tensor::of({10.0F}), Tolerance::relative(0.1)));
  EXPECT_FALSE(compare(Tensor::of({12.5F}), Tensor::of({10.0F}), Tolerance::relative(0.1)));
  EXPECT_TRUE(compare(Tensor::of({11, -3}), Tensor::of({10, -4}), Tolerance::lsb(1)));
  EXPECT_FALSE(compare(Tensor::of({12}), Tensor::of({10}), Tolerance::lsb(1)));
}

TEST(Compare, RangeFractionFollowsItsAxis) {
  const Tensor expected = Tensor::of({100.0F, 0.0F, 1.0F, 0.0F}).reshape({2, 2});
  const Tensor actual = Tensor::of({100.0F, 0.5F, 1.0F, 0.5F}).reshape({2, 2});
  const Tolerance tolerance{.rtol = 0, .range_frac = 0.01};
  EXPECT_TRUE(compare(actual, expected, tolerance));
  EXPECT_EQ(compare(actual, expected, tolerance, {.range_axis = -1}).first_bad_index, 3);
  EXPECT_EQ(compare(actual, expected, tolerance, {.range_axis = 0}).n_mismatch, 2);
  EXPECT_THAT(error_of([] { Tolerance{.range_frac = 0.1}.validate(); }), Says("not exact"));
}

TEST(Compare, NoBudgetExcusesANanOrAnInfinity) {
  const float inf = std::numeric_limits<float>::infinity();
  const Tolerance half_may_miss{.rtol = 0.01, .max_mismatch_frac = 0.5};
  EXPECT_TRUE(compare(halves({NAN, inf, 5, 1}), halves({NAN, inf, 1, 1}), half_may_miss));
  EXPECT_FALSE(compare(halves({NAN, 1}), halves({1, 1}), half_may_miss));
  EXPECT_FALSE(compare(halves({inf, 1}), halves({-inf, 1}), half_may_miss));
}

TEST(Compare, ABoundLimitsEachElement) {
  const auto tolerance = Tolerance::bounded([](const auto& inputs) { return inputs[0]; });
  const Tensor actual = Tensor::of({1.5F, 3.0F}), expected = Tensor::of({1.0F, 2.0F});
  EXPECT_TRUE(compare(actual, expected, tolerance, {.bound = Tensor::of({0.5, 1.0})}));
  EXPECT_THAT(compare(actual, expected, tolerance, {.bound = Tensor::of({0.5, 0.5})}).detail,
              Says("index 1", "abs_err/bound=2"));
  EXPECT_THAT(error_of([&] { compare(actual, expected, tolerance); }), Says("needs bound="));
}

TEST(Compare, SaysWhenAnIntegerReferenceOverflows) {
  EXPECT_THAT(compare(Tensor::of<std::int8_t>({127}), Tensor::of({300})).detail,
              Says("overflows int8"));
}

}  // namespace
}  // namespace ironsand
