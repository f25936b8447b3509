#include "ironsand/kernels/matrix.hpp"

#include <algorithm>

#include "ironsand/core/tensor.hpp"
#include "kernels/library/harness.hpp"

namespace ironsand::testing {
namespace {

struct SelectedDevice {
  explicit SelectedDevice(Architecture architecture) { select_device(Device(architecture, 1)); }
  ~SelectedDevice() { select_device(std::nullopt); }
};

/// A row-major matrix as bytes, in blocks.
std::vector<std::uint8_t> laid_out(const std::vector<double>& matrix, DType dtype, int columns,
                                   int block_rows, int block_columns, bool transposed) {
  int rows = std::ssize(matrix) / columns;
  if (transposed) {
    std::swap(rows, columns);
    std::swap(block_rows, block_columns);
  }
  const Tensor stored = Tensor::zeros({dtype, {rows * columns}});
  int next = 0;
  for (int top = 0; top < rows; top += block_rows) {
    for (int left = 0; left < columns; left += block_columns) {
      for (int i = top; i < top + block_rows; ++i) {
        for (int j = left; j < left + block_columns; ++j) {
          stored.set(next++, matrix[transposed ? j * rows + i : i * columns + j]);
        }
      }
    }
  }
  const auto* bytes = reinterpret_cast<std::uint8_t*>(stored.data());
  return {bytes, bytes + stored.bytes()};
}

std::vector<double> random_matrix(DType dtype, int count, unsigned seed) {
  const double most = is_float(dtype) ? 2 : std::ldexp(1, 8 * size_of(dtype) - 1);
  const Tensor values = Tensor::random({dtype, {count}}, seed, -most, most);
  std::vector<double> matrix(count);
  for (int i = 0; i < count; ++i) matrix[i] = values.at(i);
  return matrix;
}

/// Rounds each run of 8, `stride` apart, to block floating point.
std::vector<double> in_bfp16(const std::vector<double>& matrix, int stride) {
  std::vector<double> rounded = matrix;
  for (int i = 0; i < std::ssize(matrix); ++i) {
    double largest = 0;
    for (int j = 0; j < 8; ++j)
      largest = std::max(largest, std::abs(matrix[i + (j - i / stride % 8) * stride]));
    const double step = std::ldexp(1, std::ilogb(largest) - 6);
    rounded[i] = std::min(127.0, std::nearbyint(matrix[i] / step)) * step;
  }
  return rounded;
}

double expected_element(const kernels::MatmulOptions& form, const CoreContext& core, double start,
                        const std::vector<double>& products) {
  if (is_integer(form.output)) {
    for (const double product : products) start += product;
    const auto sum = static_cast<std::int32_t>(static_cast<std::int64_t>(start));
    const double most = std::ldexp(1, 8 * size_of(form.output) - 1);
    if (form.vectorized && core.saturation == Saturation::saturate)
      return std::clamp<double>(sum, -most, most - 1);
    return sum - 2 * most * std::floor((sum + most) / (2 * most));
  }
  const auto narrow = [&](float x) {
    if (form.output == DType::f32) return x;
    return float{round_bf16(x, form.through_bfp16 ? Rounding::conv_even : core.rounding)};
  };
  float sum = form.vectorized ? start : 0;
  for (const float product : products)
    sum = form.vectorized ? sum + product : narrow(sum + product);
  return narrow(form.vectorized ? sum : sum + static_cast<float>(start));
}

void check_matmul(Architecture npu, const kernels::MatmulOptions& form, CoreContext core = {}) {
  const SelectedDevice selected(npu);
  const kernels::Matmul made = kernels::mm(form);
  SCOPED_TRACE(::testing::PrintToString(made.multiply.source().flags) +
               made.multiply.source().file);
  const int m = form.m, k = form.k, n = form.n;
  const auto a = random_matrix(form.input, m * k, 1), b = random_matrix(form.input, k * n, 2),
             c = random_matrix(form.output, m * n, 3);
  const auto left = form.through_bfp16 ? in_bfp16(a, 1) : a,
             right = form.through_bfp16 ? in_bfp16(b, n) : b;
  std::vector<double> expected(m * n), products(k);
  for (int i = 0; i < m * n; ++i) {
    for (int j = 0; j < k; ++j) products[j] = left[i / n * k + j] * right[j * n + i % n];
    expected[i] = expected_element(form, core, c[i], products);
  }
  const auto [r, s, t] = form.vectorized ? made.blocks : kernels::MacDims{1, 1, 1};
  const auto stored_a = laid_out(a, form.input, k, r, s, false),
             stored_b = laid_out(b, form.input, n, s, t, form.b_column_major);
  const auto before = laid_out(c, form.output, n, r, t, form.c_column_major),
             after = laid_out(expected, form.output, n, r, t, form.c_column_major);
  on_every_target([&] {
    auto result = before;
    call(made.multiply, {stored_a, stored_b, result}, core, npu);
    ASSERT_EQ(result, after);
    call(made.zero, {result}, npu);
    ASSERT_EQ(std::ranges::count(result, 0), std::ssize(result));
  });
}

TEST(Matmul, MatchesAPlainProductInEveryTypeAndLayout) {
  using enum DType;
  for (const auto& [input, output] : {std::pair{i8, i8},
                                      {i8, i16},
                                      {i8, i32},
                                      {i16, i16},
                                      {i16, i32},
                                      {bf16, bf16},
                                      {bf16, f32}}) {
    for (const Architecture npu : {Architecture::aie2, Architecture::aie2p}) {
      for (int layout = 0; layout < 4; ++layout) {
        const bool ignores_c_layout = npu == Architecture::aie2 && input == i8 && output != i8;
        if (layout >= 2 && ignores_c_layout) continue;
        check_matmul(npu, {16, 24, layout == 0 ? 48 : 16, input, output, true, layout % 2 == 1,
                           layout >= 2});
      }
    }
    check_matmul(Architecture::aie2p, {16, 8, 16, input, output, false});
    check_matmul(Architecture::aie2p, {16, 8, 16, input, output, false, true, true});
  }
  check_matmul(Architecture::aie2, {8, 4, 24});
  check_matmul(Architecture::aie2p, {.m = 24, .k = 12, .n = 16, .c_column_major = true});
}

TEST(Matmul, NarrowsInTheCoresModes) {
  check_matmul(Architecture::aie2p, {8, 8, 16}, {.saturation = Saturation::saturate});
  check_matmul(Architecture::aie2p, {8, 8, 16, DType::bf16, DType::bf16}, {Rounding::ceil});
}

TEST(Matmul, EmulatesWithBlockFloatingPoint) {
  check_matmul(Architecture::aie2p,
               {16, 16, 16, DType::bf16, DType::f32, true, false, false, true});
  check_matmul(Architecture::aie2p, {32, 16, 16, DType::bf16, DType::bf16, true, true, true, true});
}

TEST(Matmul, FindsItsSizesFromTheArraysWhenThereAreNoFlags) {
  const Kernel bare("matmul_i16_i32",
                    {array_of<short>(8, 4), array_of<short>(4, 16), array_of<int>(8, 16)});
  std::vector c(128, 1);
  call(bare, {std::vector<short>(32, 2), std::vector<short>(64, 3), c});
  EXPECT_EQ(c, std::vector(128, 25));
}

TEST(Matmul, RefusesSizesThatDoNotBuildForTheDevice) {
  EXPECT_THAT(
      error_of([] { find_builtin_kernel(kernels::mm({.n = 24}).multiply, Architecture::aie2p); }),
      Says("n to be a multiple of 16", "[kernel]"));
  EXPECT_THAT(error_of([] { kernels::mm({.output = DType::f32}); }), Says("int16 to float32"));
}

TEST(Matvec, ReadsPairsOfColumnsWhenVectorized) {
  const auto a = random_bits<std::int16_t>(32 * 8, 1), b = random_bits<std::int16_t>(8, 2);
  std::vector<std::int16_t> paired(a.size());
  std::vector<int> expected(32, 5);
  for (int i = 0; i < 32 * 8; ++i) {
    paired[i % 8 / 2 * 64 + i / 8 * 2 + i % 2] = a[i];
    expected[i / 8] += static_cast<unsigned>(a[i] * b[i % 8]);
  }
  on_every_target([&] {
    for (const bool vectorized : {true, false}) {
      std::vector c(32, 5);
      call(kernels::mv({.k = 8, .vectorized = vectorized}).multiply,
           {vectorized ? paired : a, b, c});
      EXPECT_EQ(c, expected);
    }
  });
}

TEST(CascadeMatmul, PassesSumsAsIntegers) {
  const auto chain = kernels::cascade_mm({1, 2, 3, DType::bf16, DType::f32});
  const std::vector a = {bf16(1), bf16(0.5F)},
                    b = {bf16(1), bf16(2), bf16(-3), bf16(1), bf16(2), bf16(1)};
  std::vector c = {10.0F, 20.0F, 30.0F};
  QueuedCascade cascade;
  CoreContext core{.ports = &cascade};
  for (const Kernel& kernel : {chain.put_only, chain.put_get, chain.get_only})
    call(kernel, {a, b, c}, core);
  // Each core's own sums are 1.5, 3 and -2.5.
  EXPECT_EQ(c, (std::vector{13.5F, 29.0F, 23.5F}));
  EXPECT_EQ(cascade.taken, 6U);
  const LinkedKernel first = find_builtin_kernel(chain.put_only, Architecture::aie2).value();
  EXPECT_TRUE(first.may_block);
  EXPECT_EQ(first.access[2], Access::none);
}

}  // namespace
}  // namespace ironsand::testing
