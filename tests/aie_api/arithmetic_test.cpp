#include "lanes.hpp"

namespace lanes {

template <class T>
void check_integer_arithmetic() {
  constexpr int bits = 8 * sizeof(T);
  constexpr bool is_signed = std::is_signed_v<T>;
  constexpr double low = std::numeric_limits<T>::min();
  constexpr double high = std::numeric_limits<T>::max();
  const auto v = ramp<T, 16>(low, (high - low) / 15);
  const auto w = make<T, 16>([&](int i) { return v[i * 5 % 16]; });
  const auto a = [&](int i) { return double(v[i]); };
  const auto b = [&](int i) { return double(w[i]); };
  const auto wrap = [](double value) { return wrapped(value, bits, is_signed); };

  EXPECT_LANES(aie::add(v, w), wrap(a(i) + b(i)));
  EXPECT_LANES(aie::sub(3, w), wrap(3 - b(i)));
  for (const auto mode : {Saturation::saturate, Saturation::symmetric, Saturation::none}) {
    aie::set_saturation(mode);
    EXPECT_LANES(aie::saturating_add(v, w), saturated(a(i) + b(i), bits, is_signed));
    EXPECT_LANES(aie::saturating_sub(v, w), saturated(a(i) - b(i), bits, is_signed));
  }
  EXPECT_LANES(aie::neg(v), is_signed ? wrap(-a(i)) : a(i));
  EXPECT_LANES(aie::abs(v), wrap(std::abs(a(i))));
  EXPECT_LANES(aie::max(v, w), std::max(a(i), b(i)));
  EXPECT_LANES(aie::min(v, w), std::min(a(i), b(i)));
  EXPECT_LANES(aie::maxdiff(v, w), wrap(std::max(a(i) - b(i), 0.)));
  EXPECT_LANES(aie::lt(v, w), a(i) < b(i));
  EXPECT_LANES(aie::ge(v, w), a(i) >= b(i));
  EXPECT_EQ(aie::reduce_add(v), wrap(sum_of(16, a).real()));
  EXPECT_EQ(aie::reduce_max(w), high);
  EXPECT_EQ(aie::reduce_min(w), low);
}

TEST_F(AieApi, IntegersWrap) {
  check_integer_arithmetic<uint8>();
  check_integer_arithmetic<int16>();
  check_integer_arithmetic<int32>();
}

TEST_F(AieApi, OnlyTheLastStepOfANarrowSumSaturates) {
  aie::set_saturation(Saturation::saturate);
  EXPECT_EQ(aie::reduce_add(aie::broadcast<int16, 8>(10000)), 32767);
  EXPECT_EQ(aie::reduce_add(aie::broadcast<int8, 16>(-100)), -128);
  // The halves of these wrap first, to -5536 and to 0.
  EXPECT_EQ(aie::reduce_add(aie::broadcast<int16, 16>(30000)), -32768);
  EXPECT_EQ(aie::reduce_add(aie::broadcast<uint8, 64>(64)), 0);
  EXPECT_EQ(aie::reduce_add(aie::broadcast<int32, 4>(1 << 30)), 0);
}

TEST_F(AieApi, FloatVectorsHandleInfinityAsTheDeviceDoes) {
  const auto v = make<float, 16>([](int i) { return i == 0 ? INFINITY : i == 1 ? -INFINITY : i; });
  const auto are_nan = [](const auto& sum) {
    return make<int32, 16>([&](int i) { return std::isnan(values(sum)[i].real()); });
  };
  EXPECT_LANES(are_nan(aie::mul(v, 2.0F)), i < 2);
  EXPECT_LANES(are_nan(aie::mac(aie::zeros<accfloat, 16>(), 1.0F, v)), i < 2);
  EXPECT_LANES(are_nan(aie::mul(aie::from_vector<accfloat>(v).to_vector<bfloat16>(), bfloat16(2))),
               0);
  EXPECT_LANES(aie::mul_square(aie::broadcast<float, 16>(1e30F)), INFINITY);
  aie::mmul<4, 8, 4, float> tiles;
  tiles.mul(aie::concat(aie::abs(v), ramp<float, 16>()), ramp<float, 32>(1));
  EXPECT_LANES(are_nan(tiles.to_accum()), i < 4);

  EXPECT_LANES(aie::ge(v, v), i >= 2);
  EXPECT_LANES(aie::eq(v, v), i >= 2);
  EXPECT_LANES(aie::neq(v, v), 0);
  EXPECT_LANES(aie::lt(v, 5.0F), i >= 1 && i < 5);
}

TEST_F(AieApi, TheZerosOfBfloat16AreOrderedButEqual) {
  const auto plus = aie::zeros<bfloat16, 16>();
  const auto minus = aie::neg(plus);
  for (const auto& [a, b] : {std::pair(plus, minus), std::pair(minus, plus)}) {
    EXPECT_LANES(aie::max(a, b).cast_to<uint16>(), 0);
    EXPECT_LANES(aie::min(a, b).cast_to<uint16>(), 0x8000);
    // AMD's header adds zero to the left side of each comparison, which clears its sign.
    EXPECT_LANES(aie::eq(a, b), 1);
  }
}

TEST_F(AieApi, ANaNOfBfloat16IsNeitherEqualNorUnequal) {
  const auto nan = aie::broadcast<uint16, 16>(0x7fc0).cast_to<bfloat16>();
  const auto zero = aie::zeros<bfloat16, 16>();
  EXPECT_LANES(aie::eq(nan, nan), 0);
  EXPECT_LANES(aie::neq(nan, zero), 0);
  EXPECT_LANES(aie::neq(ramp<bfloat16, 16>(), zero), i != 0);
}

TEST_F(AieApi, Bits) {
  const auto v = ramp<uint16, 16>(0, 4099);
  const auto w = aie::reverse(v);
  EXPECT_LANES(aie::bit_and(0x0ff0, v), v[i] & 0x0ff0);
  EXPECT_LANES(aie::bit_or(v, w), v[i] | w[i]);
  EXPECT_LANES(aie::bit_xor(v, w), v[i] ^ w[i]);
  EXPECT_LANES(aie::bit_not(v), 65535 - v[i]);
  EXPECT_LANES((v & w) | (~v ^ w), (v[i] & w[i]) | ((65535 - v[i]) ^ w[i]));
}

TEST_F(AieApi, ComparisonsAndSelection) {
  const auto v = ramp<bfloat16, 16>(-8);
  const auto w = aie::neg(v);
  EXPECT_LANES(aie::lt(v, w), i < 8);
  EXPECT_LANES(aie::le(v, w), i <= 8);
  EXPECT_LANES(aie::gt(v, bfloat16(2)), i > 10);
  EXPECT_LANES(aie::ge(2, v), i <= 10);
  EXPECT_LANES(aie::eq(v, w), i == 8);
  EXPECT_LANES(aie::neq(v, w), i != 8);
  EXPECT_LANES((v < w) | (v == 3), i < 8 || i == 11);
  EXPECT_TRUE(aie::equal(-v, w) && aie::not_equal(v, w));
  EXPECT_LANES(aie::select(v, w, aie::lt(v, 0)), std::abs(i - 8));
  EXPECT_LANES(aie::select(1, 5, aie::lt(v, 0)), i < 8 ? 5 : 1);
  EXPECT_LANES(aie::abs(v), std::abs(i - 8));
  EXPECT_LANES(aie::max(v, 0), std::max(i - 8, 0));
  EXPECT_LANES(aie::clamp(v, -2, 3), std::clamp(i - 8, -2, 3));
  EXPECT_EQ(float(aie::reduce_max(v)), 7);
  EXPECT_EQ(float(aie::reduce_min(v)), -8);
  EXPECT_EQ(aie::reduce_mul(ramp<float, 4>(1)), 24);
  EXPECT_LANES(aie::reduce_add_v(v, w).extract<2>(0), i == 0 ? -8 : 8);
  EXPECT_EQ(aie::max(1.0F, 2.0F) + aie::min(4.0F, 8.0F) + aie::abs(-16.0F), 22);
}

TEST_F(AieApi, ProductsHaveTheWidthOfTheirAccumulator) {
  const auto v = ramp<int16, 16>(-32768, 4369);
  const auto bytes = ramp<uint8, 16>(0, 17);
  const auto words = ramp<int32, 16>(-0x1p31, 0x1p28);
  const auto square = [&](int i) { return double(v[i]) * v[i]; };
  static_assert(std::is_same_v<decltype(aie::mul<accauto>(v, v)), accum<acc32, 16>>);
  EXPECT_LANES(aie::mul(v, bytes), v[i] * bytes[i]);
  EXPECT_LANES(aie::negmul(v, int16(3)), -3 * v[i]);
  EXPECT_LANES(aie::mul(words, v), double(words[i]) * v[i]);
  const auto sum = aie::mul_square(v);
  EXPECT_LANES(aie::mac(aie::mac_square(sum, v), v, v), wrapped(3 * square(i), 32));
  EXPECT_LANES(aie::mac(aie::mac(aie::mul<acc64>(v, v), v, v), v, v), 3 * square(i));
  EXPECT_LANES(aie::msc(sum, int8(-2), bytes), square(i) + 2 * bytes[i]);
  EXPECT_LANES(aie::msc_square(sum, bytes), square(i) - bytes[i] * bytes[i]);
  EXPECT_LANES(aie::add(aie::sub(sum, v), 5), square(i) - v[i] + 5);
  EXPECT_LANES(aie::add(sum, aie::neg(sum)), 0);
  EXPECT_LANES(aie::mac(aie::op_zero(aie::op_add(sum), true), aie::op_abs(bytes), aie::op_none(v)),
               v[i] * bytes[i]);
  const vector<int16, 16> weights(9, 2, -3);
  EXPECT_LANES(aie::accumulate<16>(weights, 1, v, aie::reverse(v)), 2 * v[i] - 3 * v[15 - i]);
  EXPECT_LANES(aie::accumulate<16>(sum, weights, 0, bytes), square(i) + 9 * bytes[i]);

  const auto x = ramp<bfloat16, 16>(-255, 34);
  const auto product = aie::mul(x, x);
  EXPECT_LANES(product, (34 * i - 255) * (34 * i - 255));
  EXPECT_LANES(aie::add(aie::mac(product, x, 0.5F), x), (34 * i - 255) * (34 * i - 253.5));
}

TEST_F(AieApi, ComplexNumbers) {
  const auto a = [](int i) { return Number(3 * i - 9, 5 - i); };
  const auto b = [](int i) { return Number(i, 2 * i - 7); };
  const auto v = make<cint16, 8>(a);
  const auto w = make<cint16, 8>(b);
  EXPECT_LANES(aie::add(v, aie::conj(w)), a(i) + std::conj(b(i)));
  EXPECT_LANES(aie::real(v), a(i).real());
  EXPECT_LANES(aie::imag(v), a(i).imag());
  EXPECT_LANES(aie::abs_square(v, 1), std::floor(std::norm(a(i)) / 2));
  EXPECT_LANES(aie::eq(v, cint16(0, 2)), i == 3);
  EXPECT_EQ(number(aie::reduce_add(v)), sum_of(8, a));
  const accum<cacc48, 8> product = aie::mul(v, aie::op_conj(w));
  EXPECT_LANES(product.to_vector<cint32>(), a(i) * std::conj(b(i)));
  EXPECT_LANES(aie::mac(product, ramp<int16, 8>(), v), a(i) * (std::conj(b(i)) + double(i)));

  const accum<caccfloat, 8> real_product = aie::mul(make<cbfloat16, 8>(a), make<cbfloat16, 8>(b));
  EXPECT_LANES(real_product.to_vector<cfloat>(), a(i) * b(i));
  EXPECT_LANES(real_product.to_vector<cbfloat16>(),
               Number(to_bf16((a(i) * b(i)).real()), to_bf16((a(i) * b(i)).imag())));
}

TEST_F(AieApi, ElementaryFunctions) {
  const auto v = ramp<float, 16>(0.25, 0.25);
  EXPECT_LANES_NEAR(aie::sqrt(v), 1e-6, std::sqrt(double(v[i])));
  EXPECT_LANES_NEAR(aie::invsqrt(accum<accfloat, 16>(v)), 1e-6, std::pow(double(v[i]), -0.5));
  EXPECT_LANES_NEAR(aie::div(ramp<float, 16>(), v), 1e-6, i / double(v[i]));
  EXPECT_LANES(aie::tanh<bfloat16>(-v), to_bf16(std::tanh(-double(v[i])), Mode::conv_even));
  // It runs straight between whole powers of two, from an input that is cut to bfloat16.
  const auto coarse = [](double x) {
    const double cut = to_bf16(x, Mode::symmetric_floor);
    if (cut < -126) return 0.0;
    const double fixed = std::floor(std::min(cut, 128.0) * 128) / 128;
    return to_bf16(std::ldexp(1 + fixed - std::floor(fixed), int(std::floor(fixed))));
  };
  EXPECT_LANES(aie::exp2<bfloat16>(v), coarse(v[i]));
  EXPECT_EQ(float(aie::exp2(-v)[1]), 0.75);
  for (const double step : {1e-20, 0.003, 0.031, 0.9, 17.3, 1e30}) {
    const auto x = ramp<float, 16>(-7.5 * step, step);
    EXPECT_LANES(aie::tanh(x), to_bf16(std::tanh(double(x[i])), Mode::conv_even));
    EXPECT_LANES(aie::exp2(x), coarse(x[i]));
  }
  const auto not_numbers = aie::broadcast<float, 16>(NAN);
  EXPECT_TRUE(std::isnan(float(aie::tanh(not_numbers)[0])) &&
              std::isnan(float(aie::exp2(not_numbers)[0])));
  EXPECT_EQ(aie::sqrt(16.0F) + aie::inv(4.0F) + aie::invsqrt(4.0F) + aie::div(1.0F, 8.0F), 4.875);
  EXPECT_EQ(aie::div(5.0F, 3.0F), 5.0F / 3.0F);
  static_assert(std::is_same_v<decltype(aie::sqrt(17)), int>);
  EXPECT_EQ(aie::sqrt(17) + aie::inv(2), 4);
}

TEST_F(AieApi, SlidingProductsWrapRoundTheirVectors) {
  const auto taps = make<int8, 16>([](int i) { return i * i - 90; });
  const auto data = make<uint8, 32>([](int i) { return i * 53 % 256; });
  const auto reference = [&](int lane, int coefficient_step, int step_x, int step_y) {
    return sum_of(4, [&](int p) {
      return taps[(13 + p * coefficient_step) % 16] * data[(20 + lane * step_y + p * step_x) % 32];
    });
  };
  using xy = aie::sliding_mul_xy_ops<16, 4, 1, 1, int8, uint8>;
  const auto sum = xy::mul(taps, 13, data, 20);
  EXPECT_LANES(sum, reference(i, 1, 1, 1));
  EXPECT_LANES(xy::mac(xy::negmul(taps, 13, data, 20), taps, 13, data, 20), 0);
  EXPECT_LANES((aie::sliding_mul_ops<16, 4, -2, 3, 2, int8, uint8>::mul(taps, 13, data, 20)),
               reference(i, -2, 3, 2));
  EXPECT_LANES((aie::sliding_mul<16, 4>(taps, 13, data, 20)), reference(i, 1, 1, 1));
  EXPECT_LANES((aie::sliding_mac<16, 4, 1, 2, 1>(sum, taps, 13, data, 20)),
               reference(i, 1, 1, 1) + reference(i, 1, 2, 1));
}

template <class T, class Twiddle, class Stages>
void check_fft(double one, double tolerance, const Stages& stages) {
  constexpr int n = 32;
  const auto signal = [](int i) { return Number(i * 37 % 200 - 100, i * i % 90 - 45); };
  const auto turn = [](double turns) { return std::polar(1.0, -2 * M_PI * turns); };
  const auto table = [&](int r, int points) {
    return make<Twiddle, n>([&](int j) { return one * turn(double(r * j) / points); });
  };
  const vector<Twiddle, n> tables[] = {table(1, 2),  table(2, 8),  table(1, 8), table(3, 8),
                                       table(2, 32), table(1, 32), table(3, 32)};
  for (const bool is_inverse : {false, true}) {
    auto x = make<T, n>(signal);
    auto y = x;
    stages(&x[0], reinterpret_cast<const Twiddle(*)[n]>(tables), is_inverse, &y[0]);
    EXPECT_LANES_NEAR(y, tolerance, sum_of(n, [&](int j) {
                        return signal(j) * turn((is_inverse ? -1.0 : 1.0) * i * j / n);
                      }));
  }
}

TEST_F(AieApi, FftStagesMakeAFourierTransform) {
  aie::set_rounding(Mode::conv_even);
  check_fft<cint32, cint16>(16384, 4, [](cint32* x, auto* tw, bool is_inverse, cint32* y) {
    aie::fft_dit_r2_stage<16>(x, tw[0], 32, 14, 14, is_inverse, y);
    aie::fft_dit_r4_stage<4>(y, tw[1], tw[2], tw[3], 32, 14, 14, is_inverse, x);
    aie::fft_dit_r4_stage<1>(x, tw[4], tw[5], tw[6], 32, 14, 14, is_inverse, y);
  });
  check_fft<cbfloat16, cbfloat16>(1, 12, [](cbfloat16* x, auto* tw, bool is_inverse, cbfloat16* y) {
    aie::fft_dit_r2_stage<16>(x, tw[0], 32, is_inverse, y);
    aie::fft_dit_r4_stage<4>(y, tw[1], tw[2], tw[3], 32, is_inverse, x);
    aie::fft_dit_r4_stage<1>(x, tw[4], tw[5], tw[6], 32, is_inverse, y);
  });
}

TEST_F(AieApi, FftStagesOfRadixThreeAndFive) {
  constexpr int n = 15;
  const auto signal = [](int i) { return Number(i * 37 % 200 - 100, i * i % 90 - 45); };
  const auto turn = [](double turns) { return std::polar(1.0, -2 * M_PI * turns); };
  const auto table = [&](int r) {
    return make<cint16, 4>([&](int j) { return 16384.0 * turn(double(r * j) / n); });
  };
  vector<cint16, 4> tw[] = {table(0), table(1), table(2), table(3), table(4)};
  aie::set_rounding(Mode::conv_even);
  for (const bool is_inverse : {false, true}) {
    auto x = make<cint32, 16>(signal);
    auto y = x;
    aie::fft_dit_r3_stage<5>(&x[0], &tw[0][0], &tw[0][0], n, 14, 14, is_inverse, &y[0]);
    aie::fft_dit_r5_stage<1>(&y[0], &tw[1][0], &tw[2][0], &tw[3][0], &tw[4][0], n, 14, 14,
                             is_inverse, &x[0]);
    EXPECT_LANES_NEAR(x, 3, i == n ? signal(n) : sum_of(n, [&](int j) {
                        return signal(j) * turn((is_inverse ? -1.0 : 1.0) * i * j / n);
                      }));
  }
}

}  // namespace lanes
