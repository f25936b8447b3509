#include <cmath>
#include <cstring>
#include <random>

#include "kernels/library/harness.hpp"
#include "kernels/simd/gemm.hpp"

namespace ironsand::testing {
namespace {

using builtin::MatrixView;

/// A matrix in one of four layouts: plain or in blocks, by rows or by columns.
struct StoredMatrix {
  StoredMatrix(DType dtype, std::int64_t rows, std::int64_t columns, unsigned layout)
      : bytes(rows * columns * size_of(dtype)) {
    const bool by_column = layout % 2 == 1;
    if (by_column) std::swap(rows, columns);
    view = layout < 2 ? MatrixView::plain(bytes.data(), dtype, rows, columns)
                      : MatrixView::blocked(bytes.data(), dtype, rows, columns, 4,
                                            columns % 8 == 0 ? 8 : 4);
    if (by_column) view = view.transposed();
  }

  std::vector<std::byte> bytes;
  MatrixView view{};
};

/// Most are near 1. The tiny ones have products and sums around the least normal float.
bf16 random_factor(std::mt19937& random, bool is_tiny) {
  const unsigned exponent = random() % 16 == 0 ? 0 : (is_tiny ? 58 : 124) + random() % 8;
  return bf16::from_bits(static_cast<std::uint16_t>((random() & 0x807f) | exponent << 7));
}

float without_subnormal(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

template <class Left, class Right, class Sum>
void check_random_product(std::mt19937& random) {
  constexpr bool is_real = std::is_same_v<Sum, float>;
  const auto extent = [&] {
    return static_cast<std::int64_t>(4 << random() % 3) * (1 + random() % 5);
  };
  const std::int64_t m = extent(), k = extent(), n = extent();
  const std::int64_t depth = random() % 2 == 0 ? k : random() % k;
  const StoredMatrix a(dtype_of<Left>(), m, k, random() % 4);
  const StoredMatrix b(dtype_of<Right>(), k, n, random() % 4);
  StoredMatrix c(dtype_of<Sum>(), m, n, random() % 4 & (std::is_unsigned_v<Left> ? 2 : 3));
  const bool is_tiny = random() % 2 == 0;
  const auto draw = [&]<class T>(T& value, bool counts) {
    if constexpr (is_real) {
      value = counts ? random_factor(random, is_tiny) : bf16::from_bits(0x7fc1);
    } else {
      value = static_cast<T>(random());
    }
  };
  for (std::int64_t i = 0; i < k; ++i) {
    for (std::int64_t row = 0; row < m; ++row) draw(a.view.at<Left>(row, i), i < depth);
    for (std::int64_t column = 0; column < n; ++column)
      draw(b.view.at<Right>(i, column), i < depth);
  }
  for (std::int64_t i = 0; i < m * n; ++i)
    c.view.at<Sum>(i / n, i % n) = is_real ? Sum(i % 2 == 0 ? -0.0F : 0x1p-125F) : Sum(i);

  const std::vector<std::byte> before = c.bytes;
  for (std::int64_t i = 0; i < m * n; ++i) {
    Sum& sum = c.view.at<Sum>(i / n, i % n);
    for (std::int64_t j = 0; j < depth; ++j) {
      const Left left = a.view.at<Left>(i / n, j);
      const Right right = b.view.at<Right>(j, i % n);
      if constexpr (is_real) {
        sum = without_subnormal(std::fma(without_subnormal(left), without_subnormal(right), sum));
      } else {
        sum = static_cast<Sum>(std::int64_t{sum} + std::int64_t{left} * right);
      }
    }
  }
  const std::vector<std::byte> expected = c.bytes;

  SCOPED_TRACE(::testing::Message() << m << " x " << depth << " of " << k << " x " << n);
  on_every_target([&] {
    std::ranges::copy(before, c.bytes.begin());
    builtin::multiply_add(a.view, b.view, c.view, {.depth = depth});
    ASSERT_TRUE(c.bytes == expected);
  });
}

TEST(Product, GivesTheBitsOfSumsInOrderOnEveryTargetAndInEveryLayout) {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    check_random_product<bf16, bf16, float>(random);
    check_random_product<std::int8_t, std::int8_t, std::int32_t>(random);
    check_random_product<std::uint8_t, std::int8_t, std::int32_t>(random);
    check_random_product<std::int16_t, std::int16_t, std::int32_t>(random);
  }
}

TEST(Product, LeavesTheThreadsArithmeticAsItWas) {
  std::mt19937 random(2);
  check_random_product<bf16, bf16, float>(random);
  const volatile float least = std::numeric_limits<float>::min();
  EXPECT_EQ(std::fpclassify(least / 2), FP_SUBNORMAL);
}

}  // namespace
}  // namespace ironsand::testing
