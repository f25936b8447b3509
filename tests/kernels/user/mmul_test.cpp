// `aie::mmul` has a form for each kind of host, and only a kernel that Ironsand builds gets the one
// for this processor.

#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "fixture.hpp"

namespace ironsand::testing {
namespace {

struct TileShape {
  int rows, inner, columns;
};
constexpr TileShape tile_shapes[] = {{4, 8, 4}, {4, 8, 8}, {8, 8, 4}, {8, 8, 8}, {8, 1, 8}};

constexpr const char* tile_products = R"(
    #include <aie_api/mmul.hpp>
    #include <aie_api/memory.hpp>
    template <unsigned M, unsigned K, unsigned N>
    void multiply(const bfloat16* a, const bfloat16* b, float* c) {
      aie::mmul<M, K, N, bfloat16> tiles(aie::load_v<M * N>(c));
      tiles.mac(aie::load_v<M * K>(a), aie::load_v<K * N>(b));
      aie::store_v(c, tiles.template to_vector<float>());
    }
    extern "C" void f(const bfloat16* a, const bfloat16* b, float* c, int shape) {
      if (shape == 0) multiply<4, 8, 4>(a, b, c);
      if (shape == 1) multiply<4, 8, 8>(a, b, c);
      if (shape == 2) multiply<8, 8, 4>(a, b, c);
      if (shape == 3) multiply<8, 8, 8>(a, b, c);
      if (shape == 4) multiply<8, 1, 8>(a, b, c);
    })";

float normal_or_zero(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

}  // namespace

TEST_P(EachCompiler, AnMmulOfBfloat16AddsInOrderAndFlushesEachStep) {
  const Type halves = array_of<bf16>(64);
  const LinkedKernel kernel =
      link(declare(tile_products, {halves, halves, array_of<float>(64), one_int}));
  std::mt19937 random(1);
  // One value in four is zero. The others lie within a factor of 16 above 2^exponent.
  const auto near = [&](int exponent) {
    const auto mantissa = static_cast<float>(random() % 128 + 128) * (random() % 2 == 0 ? 1 : -1);
    return random() % 4 == 0 ? 0 : std::ldexp(mantissa, exponent - 7 + int(random() % 4));
  };
  // Ordinary factors, the least that need no flushing, factors whose products straddle the
  // denormals, and denormal factors.
  for (const auto& [left, right] :
       {std::pair(0, 0), {-51, -51}, {-66, -65}, {-128, 60}, {3, -129}}) {
    for (int round = 0; round < 40; ++round) {
      const int shape = round % std::ssize(tile_shapes);
      const auto [rows, inner, columns] = tile_shapes[shape];
      alignas(64) std::array<bf16, 64> a{}, b{};
      alignas(64) std::array<float, 64> c{};
      for (int i = 0; i < 64; ++i) {
        a[i] = bf16(near(left));
        b[i] = bf16(near(right));
        c[i] = near(i % 3 == 0 ? -128 : left + right);
      }
      std::array<float, 64> expected = c;
      for (int i = 0; i < rows * columns; ++i) {
        for (int k = 0; k < inner; ++k) {
          expected[i] = normal_or_zero(std::fma(normal_or_zero(a[i / columns * inner + k]),
                                                normal_or_zero(b[k * columns + i % columns]),
                                                normal_or_zero(expected[i])));
        }
      }
      call(kernel, a.data(), b.data(), c.data(), shape);
      using Bits = std::array<std::uint32_t, 64>;
      ASSERT_EQ(std::bit_cast<Bits>(c), std::bit_cast<Bits>(expected))
          << "shape " << shape << ", exponents " << left << " and " << right;
    }
  }
}

}  // namespace ironsand::testing
