#include <thread>

#include "lanes.hpp"

namespace lanes {

TEST_F(AieApi, ModesBelongToTheCoreAndStartAsFloorAndWrap) {
  EXPECT_EQ(aie::swap_rounding(aie::rounding_mode::conv_even), aie::rounding_mode::floor);
  EXPECT_EQ(aie::swap_saturation(aie::saturation_mode::saturate), aie::saturation_mode::none);
  std::thread([] { EXPECT_EQ(aie::get_rounding(), Mode::floor); }).join();
  EXPECT_EQ(aie::tile::current().get_rounding(), Mode::conv_even);
  aie::tile::current().set_rounding(aie::rounding_mode::positive_inf);
  aie::tile::current().set_saturation(Saturation::symmetric);
  EXPECT_EQ(get_rnd(), rnd_pos_inf);
  EXPECT_EQ(ironsand::this_core().saturation, Saturation::symmetric);
  set_rnd(rnd_sym_inf);
  EXPECT_EQ(aie::get_rounding(), aie::rounding_mode::symmetric_inf);
  set_sat();
  EXPECT_EQ(aie::get_saturation(), Saturation::saturate);
  clr_sat();
  EXPECT_EQ(aie::get_saturation(), Saturation::none);
}

TEST_F(AieApi, ModesHaveTheNumbersOfTheDevice) {
  constexpr unsigned numbers[] = {0, 1, 2, 3, 9, 8, 11, 10, 12, 13};
  for (int i = 0; i < 10; ++i) {
    set_rnd(numbers[i]);
    EXPECT_EQ(aie::get_rounding(), all_modes[i]);
    EXPECT_EQ(ironsand::this_core().rounding, static_cast<ironsand::Rounding>(i));
  }
  set_satmode(3);
  EXPECT_EQ(aie::get_saturation(), Saturation::symmetric);
  EXPECT_DEATH(set_rnd(4U), "does not exist");
  EXPECT_DEATH(set_satmode(2), "does not exist");
}

/// Out of line, so that the compiler knows neither the value nor that the mode stays the same.
template <class T>
[[gnu::noinline]] double narrowed_scalar(T value) {
  asm volatile("" : "+m"(value));
  return static_cast<float>(static_cast<bfloat16>(value));
}

TEST_F(AieApi, AScalarRoundsInTheModeOfTheCoreUnlessItIsAConstant) {
  constexpr bfloat16 constant = 1.007F;
  EXPECT_EQ(float(constant), 1.0078125);
  for (const Mode mode : all_modes) {
    aie::set_rounding(mode);
    for (int i = -520; i <= 520; ++i) {
      EXPECT_EQ(narrowed_scalar(float(2 * i + i % 2)), to_bf16(2 * i + i % 2));
      EXPECT_EQ(narrowed_scalar(i + 1e-12), to_bf16(i + 1e-12));
      EXPECT_EQ(narrowed_scalar(i), to_bf16(i));
    }
  }
}

TEST_F(AieApi, IntegersNarrowInEveryMode) {
  for (const Mode mode : all_modes) {
    for (const auto saturation : {Saturation::none, Saturation::saturate, Saturation::symmetric}) {
      aie::set_rounding(mode);
      aie::set_saturation(saturation);
      for (const int shift : {-2, 0, 1, 2, 15, 29, 30, 31, 40}) {
        // Every quarter around zero and around each limit, and the ends of the accumulator.
        for (const double edge :
             {0., -8., 8., -128., 128., 256., -32768., 32768., -0x1p31, 0x1p31}) {
          const auto v = make<int32, 16>([&](int i) {
            return std::clamp(std::ldexp(edge + (i - 8) / 4.0, shift) + (i == 15), -0x1p31,
                              0x1p31 - 1);
          });
          const auto exact = [&](int i) { return rounded(std::ldexp(v[i], -shift)); };
          const accum<acc32, 16> narrow(v);
          EXPECT_LANES(narrow.to_vector<int4>(shift), saturated(exact(i), 4));
          EXPECT_LANES(narrow.to_vector<int8>(shift), saturated(exact(i), 8));
          EXPECT_LANES(narrow.to_vector<uint8>(shift), saturated(exact(i), 8, false));
          EXPECT_LANES(aie::to_vector<int16>(narrow, shift), saturated(exact(i), 16));
          EXPECT_LANES(narrow.to_vector<int32>(shift), saturated(exact(i), 32));
          accum<acc64, 16> wide;
          wide.from_vector(v, 20);
          EXPECT_LANES(wide.to_vector<uint32>(shift + 19),
                       saturated(rounded(std::ldexp(v[i], 1 - shift)), 32, false));
        }
      }
    }
  }
}

TEST_F(AieApi, FloatsNarrowInEveryMode) {
  for (const Mode mode : all_modes) {
    aie::set_rounding(mode);
    for (const double scale : {1., -1., 0x1p-126, -0x1p-127, 0x1p126, -0x1p126}) {
      for (const double start : {2 - 0x1p-6, 4 - 0x1p-5}) {
        const auto v = ramp<float, 16>(start * scale, 0x1p-9 * scale);
        const accum<accfloat, 16> sum(v);
        const vector<bfloat16, 16> implicit = sum;
        EXPECT_LANES(implicit, to_bf16(v[i]));
        EXPECT_LANES(sum.to_vector<float>(), v[i]);
      }
    }
    const auto special = vector<uint32, 4>(0x7f800001U, 0xffffffffU, 0x7f800000U, 0x80000000U);
    const auto narrowed = aie::vector_cast<accfloat>(special).to_vector<bfloat16>();
    EXPECT_LANES(narrowed.cast_to<uint16>(), i < 2 ? 0x7fc0 : i == 2 ? 0x7f80 : 0x8000);

    const auto a = ramp<bfloat16, 16>(-200, 27);
    const auto b = ramp<bfloat16, 16>(0.25, 0.25);
    EXPECT_LANES(aie::add(a, b), to_bf16(-200 + 27 * i + 0.25 * (i + 1)));
    EXPECT_LANES(aie::sub(a, b), to_bf16(-200 + 27 * i - 0.25 * (i + 1)));
    EXPECT_LANES(aie::to_float<bfloat16>(ramp<int32, 16>(1020), 1), to_bf16((1020 + i) / 2.0));
    EXPECT_EQ(float(aie::reduce_add(a + 1)), to_bf16(-199 * 16 + 27 * 120));
  }
}

TEST_F(AieApi, TheVectorUnitTakesDenormalsAsZero) {
  const auto tiny = aie::broadcast<bfloat16, 16>(0x1p-130F);
  EXPECT_LANES(aie::mul(tiny, bfloat16(0x1p100F)), 0);
  EXPECT_LANES(aie::add(tiny, tiny), 0);
  EXPECT_LANES(aie::mul_square(aie::broadcast<float, 8>(0x1p-65F)), 0);
}

TEST_F(AieApi, ShiftsGoThroughTheAccumulator) {
  const auto v = ramp<int16, 16>(-30001, 4001);
  EXPECT_LANES(aie::upshift(v, 2), wrapped(v[i] * 4, 16));
  EXPECT_LANES(aie::downshift(v, 3), std::floor(v[i] / 8.0));
  EXPECT_LANES(aie::logical_downshift(v, 3), std::floor(wrapped(v[i], 16, false) / 8));
  aie::set_rounding(Mode::conv_even);
  aie::set_saturation(Saturation::saturate);
  EXPECT_LANES(v << 2, saturated(v[i] * 4, 16));
  EXPECT_LANES(v >> 1, rounded(v[i] / 2.0));
  EXPECT_LANES(aie::from_vector<acc32>(v, 17), wrapped(v[i] * 0x1p17, 32));
}

TEST_F(AieApi, FloatsAndFixedPoint) {
  const auto quarters = ramp<float, 16>(-1, 0.125);
  const auto halves = ramp<bfloat16, 16>(-1, 0.125);
  EXPECT_LANES(aie::to_fixed(quarters, 1), rounded(quarters[i] * 2, Mode::symmetric_zero));
  EXPECT_LANES(aie::to_fixed<int8>(halves, 8), std::clamp(32 * i - 256, -128, 127));
  EXPECT_LANES(aie::to_fixed<uint32>(quarters, 33), std::clamp((i - 8) * 0x1p30, 0., 0x1p32 - 1));
  EXPECT_LANES(aie::to_fixed<int32>(halves, 1), std::floor(quarters[i] * 2));
  EXPECT_LANES(bfloat16_to_int(halves, 32), std::clamp((i - 8) * 0x1p29, -0x1p31, 0x1p31 - 1));
  EXPECT_LANES(aie::to_fixed<int16>(halves, 17), wrapped(quarters[i] * 0x1p17, 16));
  EXPECT_EQ(aie::to_fixed(2.7F, 2), 11);
  EXPECT_EQ(aie::to_fixed(NAN), 0);
  EXPECT_EQ(aie::to_fixed<cint16>(cfloat(1, -0.5), 15), cint16(32767, -16384));
  EXPECT_LANES(aie::to_float(ramp<int16, 16>(-8), 3), quarters[i]);
  EXPECT_EQ(aie::to_float(-3, 1), -1.5);
  // An acc32 can hold floats, bit for bit.
  accum<acc32, 16> misused;
  misused = quarters;
  EXPECT_LANES(misused.to_vector<float>(), quarters[i]);
}

TEST_F(AieApi, BlockFloatsShareTheLargestExponent) {
  const auto v = make<float, 64>(
      [](int i) { return std::ldexp((i * 37 % 256 - 128) / 64.0 + 0x1p-7, i / 8 - i % 3 * 5); });
  for (const Mode mode : all_modes) {
    aie::set_rounding(mode);
    uint8 memory[3 * 72] = {};
    aie::block_vector_output_buffer_stream<bfp16ebs8, 64> out(reinterpret_cast<bfp16ebs8*>(memory));
    out.seek(1);
    out.push(accum<accfloat, 64>(v).to_vector<bfp16ebs8>());
    out << to_v64bfp16ebs8(aie::neg(accum<accfloat, 64>(v)));

    const auto exponent = [&](int i) {
      int largest = -127;
      for (int j = 0; j < 8; ++j) largest = std::max(largest, std::ilogb(v[i / 8 * 8 + j]));
      return largest;
    };
    const auto mantissa = [&](int i, int sign) {
      return std::min(rounded(std::ldexp(sign * v[i], 6 - exponent(i))), 127.);
    };
    for (int i = 0; i < 64; ++i) {
      ASSERT_EQ(memory[72 + i / 8 * 9], exponent(i) + 127);
      ASSERT_EQ(int8(memory[72 + i / 8 * 9 + 1 + i % 8]), mantissa(i, 1)) << i;
    }
    aie::block_vector_input_buffer_stream<bfp16ebs8, 64> in(reinterpret_cast<bfp16ebs8*>(memory));
    EXPECT_LANES((accum<accfloat, 64>(in.pop())), 0);
    in.seek(1);
    aie::block_vector<bfp16ebs8, 64> last;
    in >> last;
    EXPECT_LANES((accum<accfloat, 64>(last)), std::ldexp(mantissa(i, -1), exponent(i) - 6));
  }
  static_assert(sizeof(bfp16ebs8) == 1 && v128bfp16ebs8::memory_bytes() == sizeof(v128bfp16ebs8));
}

}  // namespace lanes
