#include "ironsand/core/tensor.hpp"

#include <cmath>

#include "ironsand/core/access_pattern.hpp"
#include "support/diagnostics.hpp"

namespace ironsand::testing {
namespace {

using ::testing::ElementsAre;

TEST(Bf16, RoundsToNearestEven) {
  EXPECT_EQ(bf16(1.00390625F).bits, 0x3f80);
  EXPECT_EQ(bf16(1.01171875F).bits, 0x3f82);
  EXPECT_TRUE(std::isnan(float{bf16(std::bit_cast<float>(0x7f800001U))}));
}

TEST(Tensor, CopiesShareMemoryAndClonesDoNot) {
  const Tensor tensor = Tensor::arange(array_of<std::int32_t>(2, 3));
  const Tensor clone = tensor.clone();
  tensor.reshape({6}).set(4, 40);
  EXPECT_EQ(tensor.at(4), 40);
  EXPECT_EQ(clone.at(4), 4);
}

TEST(Tensor, CastWrapsIntegersAndTruncatesFloats) {
  EXPECT_EQ(Tensor::of({127.9F, 128.F, -1.5F}).cast(DType::i8),
            Tensor::of<std::int8_t>({127, -128, -1}));
}

TEST(Tensor, RefusesWhatLiesOutsideIt) {
  const Tensor tensor = Tensor::zeros(array_of<float>(4));
  EXPECT_THAT(error_of([&] { tensor.at(4); }), Says("tensor_test.cpp:", "[out-of-bounds]"));
  EXPECT_THAT(error_of([&] { tensor.view(4, array_of<float>(4)); }), Says("[out-of-bounds]"));
  EXPECT_THAT(error_of([&] { tensor.values<bf16>(); }), Says("holds float32, not bfloat16"));
  EXPECT_THAT(error_of([] { Tensor::zeros(array_of<float>(1 << 30, 1 << 30)); }), Says("2^48"));
}

TEST(AccessPattern, WalksTheLastDimensionFastest) {
  EXPECT_THAT((AccessPattern{1, {{2, 1}, {3, 4}}}.offsets()), ElementsAre(1, 5, 9, 2, 6, 10));
}

}  // namespace
}  // namespace ironsand::testing
