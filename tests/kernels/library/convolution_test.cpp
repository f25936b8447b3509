#include "ironsand/kernels/convolution.hpp"

#include <algorithm>

#include "kernels/library/harness.hpp"

namespace ironsand::testing {
namespace {

using Row = std::vector<std::uint8_t>;
using Weights = std::vector<std::int8_t>;
using Sums = std::vector<double>;

int place(int width, int x, int channel) { return (channel / 8 * width + x) * 8 + channel % 8; }
int read_as(DType dtype, std::uint8_t byte) {
  return dtype == DType::i8 ? std::int8_t(byte) : byte;
}

/// One line, or three under a 3 x 3 window; a missing line is empty.
Sums convolved(const std::vector<Row>& lines, DType dtype, const std::int8_t* weights,
               kernels::RowSizes sizes, int stride = 1, bool depthwise = false) {
  const int side = std::ssize(lines), taps = side * side, width = sizes.width / stride;
  Sums sums(width * sizes.outputs);
  for (int i = 0; i < width * sizes.outputs * taps; ++i) {
    const int tap = i % taps, x = i / taps % width, out = i / taps / width;
    const int source = x * stride + tap % side - side / 2;
    if (source < 0 || source >= sizes.width || lines[tap / side].empty()) continue;
    for (int in = depthwise ? out : 0; in < (depthwise ? out + 1 : sizes.inputs); ++in) {
      const int weight =
          depthwise ? (out / 8 * taps + tap) * 8
                    : ((out / 8 * sizes.inputs / 8 + in / 8) * taps + tap) * 64 + in % 8 * 8;
      sums[place(width, x, out)] +=
          read_as(dtype, lines[tap / side][place(sizes.width, source, in)]) *
          weights[weight + out % 8];
    }
  }
  return sums;
}

Row narrowed(const Sums& sums, int shift, Rounding mode, DType dtype) {
  const double low = dtype == DType::i8 ? -128 : 0;
  Row row;
  for (const double sum : sums)
    row.push_back(
        static_cast<int>(std::clamp(round_whole(std::ldexp(sum, -shift), mode), low, low + 255)));
  return row;
}

Sums added(const Row& signed_row, const Row& other, DType dtype) {
  Sums sums;
  for (std::size_t i = 0; i < other.size(); ++i)
    sums.push_back(read_as(DType::i8, signed_row[i]) + read_as(dtype, other[i]));
  return sums;
}

Row random_row(int count, unsigned seed) { return random_bits<std::uint8_t>(count, seed); }
/// Small, so that a small shift leaves many ties and not everything is clamped.
Weights random_weights(int count) { return random_between<std::int8_t>(count, -3, 3, 9); }

/// `out` stands among the arguments.
void expect_row(const Kernel& kernel, const std::vector<Argument>& arguments, Row& out,
                const Row& expected) {
  on_every_target([&] {
    std::ranges::fill(out, 0x55);
    call(kernel, arguments);
    EXPECT_EQ(out, expected) << kernel.symbol();
  });
}

constexpr Rounding positive_inf = Rounding::positive_inf, symmetric_inf = Rounding::symmetric_inf,
                   conv_even = Rounding::conv_even;
constexpr DType i8 = DType::i8, u8 = DType::u8;

TEST(Convolution, Pointwise) {
  const kernels::RowSizes sizes = {32, 24, 16};
  const Row in = random_row(32 * 24, 1), skip = random_row(32 * 16, 2);
  const Weights w = random_weights(24 * 16);
  Row out(32 * 16);
  const std::vector<Argument> arguments = {in, w, out, 32, 24, 16, 3};
  const Sums of_signed = convolved({in}, i8, w.data(), sizes),
             of_unsigned = convolved({in}, u8, w.data(), sizes);
  expect_row(kernels::conv2dk1(sizes), arguments, out, narrowed(of_signed, 3, positive_inf, u8));
  expect_row(kernels::conv2dk1(sizes, u8), arguments, out,
             narrowed(of_unsigned, 3, positive_inf, u8));
  expect_row(kernels::conv2dk1_i8(sizes), arguments, out,
             narrowed(of_signed, 3, symmetric_inf, i8));
  expect_row(kernels::bn_conv2dk1_relu(sizes), arguments, out,
             narrowed(of_signed, 3, conv_even, u8));
  const Row main = narrowed(of_unsigned, 3, conv_even, i8);
  expect_row(kernels::bn_conv2dk1_i8(sizes), arguments, out, main);
  for (const DType dtype : {i8, u8}) {
    expect_row(kernels::bn_conv2dk1_skip(sizes, dtype), {in, w, out, skip, 32, 24, 16, 3, 1}, out,
               narrowed(added(main, skip, dtype), 1, conv_even, i8));
  }

  CoreContext core;
  call(kernels::conv2dk1(sizes), arguments, core);
  EXPECT_TRUE(core.rounding == positive_inf && core.saturation == Saturation::saturate);
  const auto error_with = [&](int width, int inputs, int shift) {
    return error_of(
        [&] { call(kernels::conv2dk1(sizes), {in, w, out, width, inputs, 16, shift}); });
  };
  EXPECT_THAT(error_with(32, 32, 3), Says("[out-of-bounds]"));
  EXPECT_THAT(error_with(16, 24, 3), Says("32 pixels at a time", "[unsupported]"));
  EXPECT_THAT(error_with(32, 24, 40), Says("0 to 30 as argument 7"));
}

TEST(Convolution, WithASkipRow) {
  const kernels::RowSizes sizes = {32, 16, 8};
  const Row in = random_row(32 * 16, 1), skip = random_row(32 * 8, 2);
  const Row first(in.begin(), in.begin() + 256), second(in.begin() + 256, in.end());
  const Weights w = random_weights(24 * 8);
  const Row main = narrowed(convolved({in}, u8, w.data(), sizes), 3, positive_inf, i8);
  Row out(32 * 8);
  for (const DType dtype : {i8, u8}) {
    expect_row(kernels::conv2dk1_skip(sizes, dtype), {first, second, w, out, skip, 32, 16, 8, 3, 0},
               out, narrowed(added(main, skip, dtype), 0, positive_inf, u8));
    const Row projected =
        narrowed(convolved({skip}, dtype, &w[128], {32, 8, 8}), 2, positive_inf, i8);
    expect_row(kernels::conv2dk1_skip_init(sizes, dtype, 8),
               {first, second, w, out, skip, 32, 16, 8, 8, 3, 1, 2}, out,
               narrowed(added(main, projected, i8), 1, positive_inf, u8));
  }
}

TEST(Convolution, UnderAWindow) {
  const kernels::RowSizes sizes = {32, 16, 16};
  const Row a = random_row(512, 1), b = random_row(512, 2), c = random_row(512, 3);
  const Weights w = random_weights(9 * 16 * 24);
  Row whole(512), half(256), other_half(256);
  for (int border = 0; border < 3; ++border) {
    const std::vector lines = {border == 0 ? Row() : a, b, border == 2 ? Row() : c};
    const auto into = [&](const Row& out, int offset = 0) {
      return std::vector<Argument>{a, b, c, w, out, 32, 16, 16, 3, 3, border, 3, offset};
    };
    const DType dtype = border == 1 ? u8 : i8;
    expect_row(kernels::conv2dk3(sizes, dtype, 24), into(whole, 8), whole,
               narrowed(convolved(lines, dtype, &w[9 * 16 * 8], sizes), 3, positive_inf, u8));
    expect_row(kernels::bn_conv2dk3(sizes), into(half), half,
               narrowed(convolved(lines, i8, w.data(), sizes, 2), 3, conv_even, u8));
    expect_row(kernels::bn_conv2dk3_dw(sizes, 2), into(half), half,
               narrowed(convolved(lines, u8, w.data(), sizes, 2, true), 3, conv_even, u8));
    expect_row(kernels::bn_conv2dk3_dw(sizes), into(whole), whole,
               narrowed(convolved(lines, u8, w.data(), sizes, 1, true), 3, conv_even, u8));
    call(kernels::bn_conv2dk3_dw_out_split({32, 16, 8}),
         {a, b, c, w, half, other_half, 32, 16, 16, 3, 3, border, 3, 0});
    EXPECT_EQ(half, Row(whole.begin(), whole.begin() + 256));
    EXPECT_EQ(other_half, Row(whole.begin() + 256, whole.end()));
  }
}

TEST(Convolution, OfPatches) {
  const Row in = random_row(16 * 784, 1);
  const Weights w = random_weights(784 * 8);
  Sums sums(128);
  for (int group = 0; group < 2; ++group) {
    const Row patches(in.begin() + group * 8 * 784, in.begin() + (group + 1) * 8 * 784);
    std::ranges::copy(convolved({patches}, u8, w.data(), {8, 784, 8}), sums.begin() + 64 * group);
  }
  Row out(128);
  expect_row(kernels::conv2dk14({224, 4, 8}), {in, w, out, 224, 4, 8, 14, 6}, out,
             narrowed(sums, 6, symmetric_inf, i8));
}

TEST(Convolution, PoolsAndClassifies) {
  const Weights w = random_weights(16 * 8);
  std::vector<std::uint16_t> pooled(24, 9), classes(8);
  Sums totals(8);
  for (int y = 0; y < 7; ++y) {
    const Row in = random_row(7 * 16, y);
    const Row row = narrowed(convolved({in}, i8, w.data(), {7, 16, 8}), 1, conv_even, u8);
    for (int i = 0; i < 56; ++i) totals[i % 8] += row[i];
    call(kernels::bn_conv2dk1_relu_xy_pool_padded({7, 16, 24}, 128),
         {in, w, pooled, 7, 16, 16, 24, 1, y, 2, 1});
  }
  for (int i = 0; i < 8; ++i) {
    EXPECT_EQ(pooled[8 + i], round_whole(std::floor(totals[i] / 4.9 + 1e-9) / 10, conv_even));
    EXPECT_TRUE(pooled[i] == 9 && pooled[16 + i] == 0);
  }
  call(kernels::bn_fc_relu_ui16_pad({1, 16, 8}), {pooled, w, classes, 1, 16, 16, 8, 1});
  const Row features(pooled.begin(), pooled.begin() + 16);
  EXPECT_EQ(Row(classes.begin(), classes.end()),
            narrowed(convolved({features}, u8, w.data(), {1, 16, 8}), 1, conv_even, u8));
}

TEST(Convolution, SharedOverTheCascade) {
  const Row in = random_row(7 * 16, 1), skip = random_row(56, 2);
  const Row first(in.begin(), in.begin() + 56), second(in.begin() + 56, in.end());
  const Weights w = random_weights(128), early(w.begin(), w.begin() + 64),
                late(w.begin() + 64, w.end());
  QueuedCascade cascade;
  CoreContext core{.ports = &cascade};
  Row out(56);
  call(kernels::bn_conv2dk1_partial_put_i8({7, 16}, 64), {in, early, 7, 16, 8, 2, 0, 0, 0}, core);
  call(kernels::bn_conv2dk1_partial_get_relu_i8({7, 16, 8}, 64),
       {in, late, out, 7, 16, 8, 2, 2, 1, 0, 0, 0}, core);
  EXPECT_EQ(out, narrowed(convolved({in}, i8, w.data(), {7, 16, 8}), 2, conv_even, u8));
  call(kernels::bn_conv2dk1_input_split_partial_put_ui8({7, 8}, 64, 14),
       {first, early, 7, 16, 8, 2, 0, 0, 0}, core);
  call(kernels::bn_conv2dk1_input_split_partial_skip_get({7, 8, 8}, 64, 14),
       {second, late, out, skip, 7, 16, 8, 3, 1, 2, 1, 0, 0, 0}, core);
  const Row main = narrowed(convolved({in}, u8, w.data(), {7, 16, 8}), 3, conv_even, i8);
  EXPECT_EQ(out, narrowed(added(main, skip, i8), 1, conv_even, i8));
}

}  // namespace
}  // namespace ironsand::testing
