#include "ironsand/kernels/vision.hpp"

#include <algorithm>

#include "kernels/library/harness.hpp"

namespace ironsand::testing {
namespace {

using Pixels = std::vector<std::uint8_t>;

template <class T>
void check_line_kernels() {
  constexpr int width = 100;
  constexpr DType dtype = dtype_of<T>();
  auto a = random_bits<T>(width, 1), b = random_bits<T>(width, 2);
  a[7] = 90;
  on_every_target([&] {
    std::vector<T> out(width);
    call(kernels::bitwise_or(width, dtype), {a, b, out, width});
    for (int i = 0; i < width; ++i) ASSERT_EQ(out[i], a[i] | b[i]);
    call(kernels::bitwise_and(width, dtype), {a, b, out, width});
    for (int i = 0; i < width; ++i) ASSERT_EQ(out[i], a[i] & b[i]);
    for (int mode = 0; mode < 5; ++mode) {
      call(kernels::threshold(width, dtype), {a, out, width, 90, 200, mode});
      for (int i = 0; i < width; ++i) {
        const T above[] = {200, 0, 90, a[i], 0}, below[] = {0, 200, a[i], 0, a[i]};
        ASSERT_EQ(out[i], a[i] > 90 ? above[mode] : below[mode]);
      }
    }
    for (const Rounding mode : all_roundings) {
      CoreContext core{mode};
      call(kernels::add_weighted(width, dtype), {a, b, out, width, 24576, -8192, 0}, core);
      ASSERT_EQ(core.saturation, Saturation::saturate);
      for (int i = 0; i < width; ++i) {
        ASSERT_EQ(out[i],
                  std::clamp<double>(round_whole(1.5 * a[i] - 0.5 * b[i], mode),
                                     std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
      }
    }
  });
}

TEST(Vision, LineKernelsWorkInEveryWidth) {
  check_line_kernels<std::uint8_t>();
  check_line_kernels<std::int16_t>();
  check_line_kernels<std::int32_t>();
}

TEST(Vision, GammaIsAddedBeforeTheShift) {
  const Pixels one(32, 1);
  Pixels out(32);
  call(kernels::add_weighted(32), {one, one, out, 32, 16000, 184, -56});
  EXPECT_EQ(out, one);
  call(kernels::add_weighted(32), {one, one, out, 32, 16000, 184, 100});
  EXPECT_EQ(out, Pixels(32));
}

int expected_hue(int r, int g, int b, Architecture npu) {
  const int most = std::max({r, g, b}), spread = most - std::min({r, g, b});
  if (spread == 0) return 0;
  const int third = npu == Architecture::aie2p && most == r ? 0 : most == g ? 1 : most == r ? 0 : 2;
  const int difference = third == 0 ? g - b : third == 1 ? b - r : r - g;
  if (npu == Architecture::aie2p) return (170 * third + 85 * difference / spread + 1) >> 1 & 255;
  return ((170 * third + 1) * 512 + difference * (43520 / spread)) >> 10 & 255;
}

TEST(Vision, ConvertsColours) {
  constexpr int width = 320;
  Pixels rgba = random_bits<std::uint8_t>(4 * width, 3);
  // Few levels, so that channels tie.
  for (int i = 0; i < 2 * width; ++i) rgba[i] = rgba[i] % 3 * 127;
  on_every_target([&] {
    Pixels out(width), back(4 * width);
    for (const Architecture npu : {Architecture::aie2, Architecture::aie2p}) {
      call(kernels::rgba2hue(width), {rgba, out, width}, npu);
      for (int i = 0; i < width; ++i)
        ASSERT_EQ(out[i], expected_hue(rgba[4 * i], rgba[4 * i + 1], rgba[4 * i + 2], npu));
    }
    call(kernels::rgba2gray(width), {rgba, out, width});
    call(kernels::gray2rgba(width), {out, back, width});
    for (int i = 0; i < 4 * width; ++i) {
      const std::uint8_t* pixel = &rgba[i / 4 * 4];
      const int gray = (9798 * pixel[0] + 19235 * pixel[1] + 3736 * pixel[2] + 16384) / 32768;
      ASSERT_EQ(back[i], i % 4 == 3 ? 255 : gray);
    }
    EXPECT_THAT(error_of([&] { call(kernels::gray2rgba(width), {out, back, width + 1}); }),
                Says("[out-of-bounds]"));
  });
}

TEST(Vision, FilterRepeatsEdgesAndKeepsTheDevicesSeam) {
  constexpr int width = 128;
  const std::vector lines = {random_bits<std::uint8_t>(width, 4),
                             random_bits<std::uint8_t>(width, 5),
                             random_bits<std::uint8_t>(width, 6)};
  const auto weights = random_between<std::int16_t>(9, -2000, 3000, 7);
  Pixels expected(width), out(width);
  for (int x = 0; x < width; ++x) {
    double sum = 0;
    for (int i = 0; i < 9; ++i) {
      const int back = i % 3 == 0 && (x == 64 || x == 96) ? 2 : 1;
      sum +=
          std::floor(weights[i] / 256.0) * lines[i / 3][std::clamp(x + i % 3 - back, 0, width - 1)];
    }
    expected[x] = std::clamp(std::floor(sum / 16), 0.0, 255.0);
  }
  on_every_target([&] {
    call(kernels::filter2d(width), {lines[0], lines[1], lines[2], out, width, weights});
    EXPECT_EQ(out, expected);
  });
}

}  // namespace
}  // namespace ironsand::testing
