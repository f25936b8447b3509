// What differs between the devices. This file is built for each.

#include <lut_based_ops.h>
#include <vec_math.h>

#include "lanes.hpp"

// NOLINTBEGIN(bugprone-integer-division): the references compute indices.
namespace lanes {

constexpr bool on_npu2 = __AIE_ARCH__ == 21;

TEST_F(AieApi, AMisalignedAddressIsRoundedDown) {
  alignas(64) int32 memory[64];
  for (int i = 0; i < 64; ++i) memory[i] = i;
  EXPECT_EQ(aie::vector_decl_align, on_npu2 ? 64U : 32U);
  EXPECT_LANES(aie::load_v<4>(memory + 15), 12 + i);
  EXPECT_LANES(aie::load_v<8>(memory + 15), 8 + i);
  EXPECT_LANES(aie::load_v<16>(memory + 15), (on_npu2 ? 0 : 8) + i);
  EXPECT_LANES(*aie::begin_vector<32>(memory + 31), (on_npu2 ? 16 : 24) + i);
  aie::store_v(memory + 3, aie::zeros<int32, 4>());
  EXPECT_LANES(aie::load_v<8>(memory), i < 4 ? 0 : i);
}

template <unsigned M, unsigned K, unsigned N, class A, class B = A>
void check_mmul(int range_a, int range_b) {
  using Tiles = aie::mmul<M, K, N, A, B, accauto>;
  const auto a = make<A, Tiles::size_A>([&](int i) { return Number(i * 77 % range_a, i % 5 - 2); });
  const auto b =
      make<B, Tiles::size_B>([&](int i) { return Number(i * 59 % range_b - range_b / 2, i % 3); });
  const auto product = [&](int i) {
    return sum_of(K, [&](int k) { return number(a[i / N * K + k]) * number(b[k * N + i % N]); });
  };
  static_assert(Tiles::size_C == M * N);
  Tiles tiles;
  tiles.mac(a, b);
  EXPECT_LANES(tiles.to_accum(), product(i));
  Tiles resumed(tiles.to_accum());
  resumed.mac(a, b);
  EXPECT_LANES(resumed.to_accum(), 2.0 * product(i));
  resumed.mul(a, b);
  EXPECT_LANES(resumed.to_accum(), product(i));
}

TEST_F(AieApi, MatrixProducts) {
  check_mmul<4, 8, 8, uint8, int8>(256, 256);
  check_mmul<4, 16, on_npu2 ? 16 : 8, int8, int4>(128, 16);
  check_mmul<4, 4, on_npu2 ? 8 : 4, int16>(9000, 9000);
  check_mmul<4, 4, 8, int32, int16>(5000, 5000);
  check_mmul<4, 8, 4, bfloat16>(256, 256);
  check_mmul<1, 4, 8, cint16>(900, 900);

  aie::mmul<4, 8, 8, int8> started(ramp<int8, 32>(-16), 3);
  EXPECT_LANES(started.to_vector<int16>(1), 4 * (i - 16));
  using aie::detail::has_mmul_shape;
  static_assert(has_mmul_shape<4, 4, 4, int16, int16>() != on_npu2);
  static_assert(has_mmul_shape<8, 8, 8, bfp16ebs8, bfp16ebs8>() == on_npu2);
  static_assert(!has_mmul_shape<4, 4, 4, bfloat16, bfloat16>());
  static_assert(!has_mmul_shape<4, 8, 8, bfloat16, int16>());
}

TEST_F(AieApi, EmulatedBfloat16ProductsRoundBothInputsOnNpu2) {
  // Each row of A and each column of B has a value from 128 to 255, so its block counts in twos.
  const auto a = make<bfloat16, 64>([](int i) { return i % 8 == 0 ? 201 : i - 31; });
  const auto b = make<bfloat16, 64>([](int i) { return i < 8 ? -131 : 2 * i - 63; });
  for (const Mode mode : {Mode::floor, Mode::conv_even}) {
    aie::set_rounding(mode);
    const auto kept = [](float value) { return on_npu2 ? 2 * rounded(value / 2) : value; };
    aie::mmul<8, 8, 8, bfloat16> tiles;
    tiles.mul(a, b);
    EXPECT_LANES(tiles.to_vector<float>(),
                 sum_of(8, [&](int k) { return kept(a[i / 8 * 8 + k]) * kept(b[k * 8 + i % 8]); }));
  }
}

/// In the device's layout: each group of so many bytes twice.
template <class T>
std::vector<T> doubled(int count, const std::function<double(int)>& entry,
                       int group_bytes = on_npu2 ? 32 : 16) {
  const int group = group_bytes / sizeof(T);
  std::vector<T> table;
  for (int start = 0; start < count; start += group) {
    for (int i = 0; i < 2 * group; ++i) table.push_back(T(entry(start + i % group)));
  }
  return table;
}

TEST_F(AieApi, ParallelLookups) {
  for (const int group_bytes : {16, on_npu2 ? 32 : 16}) {
    const auto squares = doubled<uint16>(32, [](int i) { return i * i; }, group_bytes);
    using Table = aie::lut<4, uint16>;
    const Table table(32, squares.data(), squares.data());
    const auto keys = ramp<int16, 16>(-100, 15);
    const auto index = [&](int i) { return std::floor(keys[i] / 4.0) + 16; };
    EXPECT_LANES((aie::parallel_lookup<int16, Table>(table, 2, 16).fetch(keys)),
                 std::pow(std::clamp(index(i), 0., 31.), 2));
    EXPECT_LANES((aie::parallel_lookup<int16, Table, aie::lut_oor_policy::truncate>(table, 2, 16)
                      .fetch(keys)),
                 std::pow(wrapped(index(i), 5, false), 2));
  }

  const auto triples = doubled<uint16>(256, [](int i) { return 3 * i; });
  const auto addresses = ramp<int32, 16>(0, 4 * 17);
  v64int8 first;
  v64int8 second;
  load_lut_2x_int8(triples.data(), triples.data(), addresses, first, second);
  EXPECT_LANES(extract_v16int16(shuffle(v32int16(first), v32int16(second), shuffle_T16_16x4_lo), 0),
               3 * 17 * i);
  load_lut_int8(triples.data(), triples.data(), addresses, second);
  EXPECT_TRUE(aie::equal(first, second));
}

TEST_F(AieApi, LinearApproximations) {
  const auto slope_then_offset = [](int i) { return i % 2 == 0 ? i / 2 - 3 : 10 * (i / 2); };
  const auto floats = doubled<float>(16, slope_then_offset);
  using FloatTable = aie::lut<4, float, bfloat16>;
  const aie::linear_approx<bfloat16, FloatTable> curve({8, floats.data(), floats.data()}, -1, 4);
  EXPECT_LANES(curve.compute(ramp<bfloat16, 16>(-3, 0.375)), [&] {
    const double x = -3 + 0.375 * i;
    const double segment = std::clamp(std::floor(2 * x) + 4, 0., 7.);
    return (segment - 3) * x + 10 * segment;
  }());

  const auto shorts = doubled<int16>(16, slope_then_offset);
  const aie::linear_approx<int16, aie::lut<4, int16>> steps({8, shorts.data(), shorts.data()}, 4, 0,
                                                            2);
  EXPECT_LANES(steps.compute(ramp<int16, 16>(0, 7)),
               (7 * i / 16 - 3) * (7 * i % 16) + 40 * (7 * i / 16));
}

TEST_F(AieApi, ALookupNarrowsItsAddressInTheModeOfTheCore) {
  const auto entries = doubled<uint16>(32, [](int i) { return i; });
  using Table = aie::lut<4, uint16>;
  const aie::parallel_lookup<uint16, Table> lookup({32, entries.data(), entries.data()}, 4);
  const auto keys = ramp<uint16, 16>(20);
  EXPECT_LANES(lookup.fetch(keys), (20 + i) / 16);
  // An entry has four addresses, so each address stands for four keys.
  aie::set_rounding(Mode::ceil);
  EXPECT_LANES(lookup.fetch(keys), (20 + i + 3) / 16);
}

TEST_F(AieApi, InversesAreThePublishedApproximations) {
  // The counts and the bound were found by running AMD's steps on these values.
  int inexact_inverses = 0;
  int inexact_roots = 0;
  double worst_root = 0;
  for (int start = 0; start < 256; start += 16) {
    const auto x = ramp<uint16, 16>(0x3f80 + start).cast_to<bfloat16>();
    const auto exact = [&](int i) { return double(float(x[i])); };
    const auto inverses = aie::inv(x);
    const auto roots = aie::invsqrt(x);
    EXPECT_LANES(inverses, float(aie::inv(x[i])));
    EXPECT_LANES(roots, float(aie::invsqrt(x[i])));
    EXPECT_LANES_NEAR(inverses, 0.012, 1 / exact(i));
    EXPECT_LANES_NEAR(roots, 0.012, 1 / std::sqrt(exact(i)));
    const auto floats = aie::from_vector<accfloat>(x).to_vector();
    EXPECT_LANES_NEAR(aie::inv(floats), 2e-7, 1 / exact(i));
    const auto float_roots = aie::invsqrt(floats);
    for (int i = 0; i < 16; ++i) {
      inexact_inverses += float(inverses[i]) != to_bf16(1 / exact(i));
      inexact_roots += float(roots[i]) != to_bf16(1 / std::sqrt(exact(i)));
      worst_root = std::max(worst_root, std::abs(float_roots[i] * std::sqrt(exact(i)) - 1));
    }
  }
  EXPECT_EQ(inexact_inverses, 46);
  EXPECT_EQ(inexact_roots, 82);
  EXPECT_NEAR(worst_root, on_npu2 ? 0 : 6.5e-4, 2e-7);
}

TEST_F(AieApi, Npu1FlushesOnlyTheResultOfASum) {
  const auto denormal = aie::broadcast<uint16, 16>(0x60).cast_to<bfloat16>();
  EXPECT_LANES(aie::add(denormal, denormal).cast_to<uint16>(), on_npu2 ? 0 : 0xc0);
}

TEST_F(AieApi, AKernelCanAskWhichDeviceItIsFor) {
  EXPECT_EQ(aie::arch::is(aie::arch::XDNA_2), on_npu2);
  EXPECT_EQ(aie::arch::is(aie::arch::AIE, aie::arch::AIE_ML), !on_npu2);
  EXPECT_TRUE(aie::arch::is(aie::arch::Gen2));
  EXPECT_EQ(AIE_API_ML_VERSION, on_npu2 ? 210 : 200);
  EXPECT_EQ((aie::vector_ldst_align_v<int16, 32>), on_npu2 ? 64U : 32U);
  EXPECT_EQ(__AIECC__ + __PEANO__ + __AIENGINE__, 3);
}

TEST_F(AieApi, TableBasedFunctions) {
  const auto near = [](double value) { return to_bf16(value, Mode::conv_even); };
  for (const double step : {0.3, 10.7}) {
    const auto x = ramp<bfloat16, 16>(-7 * step, step);
    const auto fixed = [&](int i) { return std::floor(float(x[i]) * 256.0) / 256; };
    EXPECT_LANES(getExpBf16(x), near(std::exp(std::floor(fixed(i)))) *
                                    near(std::exp(fixed(i) - std::floor(fixed(i)))));
  }
  for (int i = 1; i < 256; ++i) EXPECT_EQ(float(getInvBf16(float(i) / 8)), near(8.0 / i)) << i;
  for (const double start : {-5.0, -2.5, 0.0, 2.5}) {
    const auto x = ramp<bfloat16, 16>(start, 0.15625);
    EXPECT_LANES_NEAR(getTanhBf16(x), 0.025, std::tanh(float(x[i])));
  }
}

TEST_F(AieApi, TheApproximationsOfTheRuntimeLibrary) {
  aie::set_rounding(Mode::conv_even);
  const auto positive = ramp<bfloat16, 32>(1, 0.25);
  EXPECT_LANES_NEAR(getRsqrtBf16(positive), 0.01, 1 / std::sqrt(1 + i / 4.0));
  EXPECT_LANES_NEAR(getSqrtBf16(positive), 0.03, std::sqrt(1 + i / 4.0));
  EXPECT_LANES_NEAR(getErfBf16(ramp<bfloat16, 16>(-1, 0.125)), 0.03, std::erf(i / 8.0 - 1));
  const auto x = ramp<bfloat16, 16>(-6, 0.75);
  EXPECT_LANES_NEAR(getSigmoidBf16(x), 0.025, 1 / (1 + std::exp(6 - 0.75 * i)));
  EXPECT_LANES(getFloorBf16(x), std::floor(0.75 * i - 6));
  EXPECT_LANES(getCeilBf16(x), std::ceil(0.75 * i - 6));
  EXPECT_LANES(getAbs(x), std::abs(0.75 * i - 6));
  EXPECT_LANES(getFloorBf16(aie::broadcast<bfloat16, 16>(-0x1p40F)), -0x1p40);
}

}  // namespace lanes
// NOLINTEND(bugprone-integer-division)
