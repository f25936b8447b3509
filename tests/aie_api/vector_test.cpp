#include <aie_api/aie_types.hpp>
#include <aie_api/utils.hpp>

#include "lanes.hpp"

// NOLINTBEGIN(bugprone-integer-division): the references compute indices.
namespace lanes {

static_assert(sizeof(bfloat16) == 2 && sizeof(cbfloat16) == 4 && sizeof(cint32) == 8);
static_assert(sizeof(vector<int4, 64>) == 32 && sizeof(vector<bfloat16>) == 64);
static_assert(sizeof(accum<acc48, 16>) == 128 && sizeof(accum<cacc48, 8>) == 128);
static_assert(std::is_trivial_v<bfloat16> && std::is_trivial_v<v16int32>);

TEST_F(AieApi, ScalarBfloat16IsANumber) {
  aie::set_rounding(Mode::conv_even);
  for (volatile double x : {1 + 0x1p-8, 1 + 0x3p-8, -1 - 0x1p-8 - 0x1p-40, 0.1, 0x1p-130, 3.4e38}) {
    EXPECT_EQ(float(bfloat16(x)), to_bf16(x, Mode::conv_even));
    EXPECT_EQ(float(bfloat16(float(x))), to_bf16(float(x), Mode::conv_even));
  }
  constexpr bfloat16 three = 3.0F;
  bfloat16 x = 0.5F;
  x += three;
  x *= 2;
  EXPECT_EQ(float(std::max<bfloat16>(x, -x * three / three - three)), 7);
  EXPECT_EQ(x * 0.3F, 7 * 0.3F);
#ifdef IRONSAND_BUILTIN_BFLOAT16
  EXPECT_EQ(x > 0 ? x : 0.0F, 7);
#endif
  using limits = std::numeric_limits<bfloat16>;
  EXPECT_EQ(float(limits::lowest()), -0x1.fep127);
  EXPECT_EQ(float(limits::epsilon()), 0x1p-7);
  EXPECT_EQ(float(limits::min()), 0x1p-126);
}

TEST_F(AieApi, ElementsAndParts) {
  auto v = ramp<int16, 16>();
  v[1] = 50;
  v.set(60, 2);
  EXPECT_EQ(v.get(1) + v[2], 110);
  v = ramp<int16, 16>();
  EXPECT_LANES(v.extract<8>(1), i + 8);
  EXPECT_LANES(v.grow<32>(1).extract<16>(1), i);
  EXPECT_LANES(v.grow_replicate<64>(), i % 16);
  EXPECT_LANES(aie::concat(v, ramp<int16, 16>(16)), i);
  EXPECT_LANES(v.cast_to<int32>(), 2 * i + (2 * i + 1) * 65536);
  EXPECT_LANES(aie::vector_cast<uint8>(v), i % 2 == 0 ? i / 2 : 0);
  EXPECT_LANES(v.push(-1), i - 1);
  EXPECT_LANES(v.insert(1, ramp<int16, 8>(100)), i < 8 ? i - 1 : 92 + i);
  EXPECT_LANES((vector<int32, 4>(7, 8)), i < 2 ? 7 + i : 0);
  EXPECT_LANES((aie::broadcast<bfloat16, 16>(1.5)), 1.5);
  EXPECT_LANES(aie::broadcast(cint16(1, -2)), Number(1, -2));
  EXPECT_LANES((aie::zeros<float, 8>()), 0);
  EXPECT_LANES((aie::zeros<acc32, 16>()), 0);
  EXPECT_DEATH(v.get(16), "past the end");
  EXPECT_DEATH(v.extract<8>(2), "past the end");
}

TEST_F(AieApi, FourBitElementsLieTwoToAByte) {
  alignas(16) uint8 bytes[16];
  for (int i = 0; i < 16; ++i) bytes[i] = static_cast<uint8>(2 * i % 16 + (2 * i + 1) % 16 * 16);
  const auto low = aie::load_v<32>(reinterpret_cast<const int4*>(bytes));
  EXPECT_LANES(low, wrapped(i, 4));
  EXPECT_LANES(low.unpack(), wrapped(i, 4));
  EXPECT_LANES(aie::unpack(low.cast_to<uint4>()), i % 16);
  EXPECT_LANES(aie::add(low, 3), wrapped(i + 3, 4));
  EXPECT_LANES(aie::reverse(low), wrapped(31 - i, 4));
  aie::set_saturation(Saturation::saturate);
  EXPECT_LANES(aie::pack(ramp<int8, 32>(-16)), saturated(i - 16, 4));
}

TEST_F(AieApi, LoadsStoresAndIterators) {
  alignas(aie::vector_decl_align) int32 memory[64];
  for (int i = 0; i < 64; ++i) memory[i] = i;
  EXPECT_LANES(aie::load_v(memory + 16), 16 + i);
  EXPECT_EQ(aie::load_v(memory).size(), 16U);
  EXPECT_LANES(aie::load_unaligned_v<8>(memory + 3), 3 + i);
  EXPECT_LANES(aie::load_floor_v<4>(memory + 13, 8), 8 + i);
  EXPECT_LANES(reinterpret_cast<v8int32*>(memory)[2], 16 + i);

  auto in = aie::cbegin_vector<8>(memory);
  auto out = aie::begin_restrict_vector<8>(memory + 32);
  *out++ = *in++;
  *out = in[1];
  EXPECT_LANES(aie::load_v<16>(memory + 32), i < 8 ? i : i + 8);
  EXPECT_LANES(*(aie::cbegin_restrict_vector<4>(memory) + 3), 12 + i);
  EXPECT_LANES(*--aie::begin_vector<4>(memory + 8), 4 + i);

  aie::store_v(memory, ramp<int32, 8>(-1, -1));
  aie::store_unaligned_v(memory + 7, ramp<int32, 4>(-8, -1));
  EXPECT_LANES(aie::load_v<16>(memory), i < 11 ? -1 - i : i);
}

TEST_F(AieApi, Masks) {
  auto m = aie::mask<64>::from_uint32(0x80000005U, 1U);
  EXPECT_LANES(m, i == 0 || i == 2 || i == 31 || i == 32);
  EXPECT_EQ(m.to_uint64(), 0x180000005U);
  EXPECT_EQ((m << 1).to_uint32(1), 3U);
  EXPECT_EQ(m >> 2, aie::mask<64>::from_uint64(0x60000001U));
  m.set(1);
  m.clear(0);
  EXPECT_EQ(m.to_uint32(), 0x80000006U);
  EXPECT_EQ(m.count(), 4U);
  EXPECT_TRUE((m | ~m).full() && (m & ~m).empty() && aie::mask<8>(true).full());
}

TEST_F(AieApi, Shuffles) {
  const auto v = ramp<int16, 16>();
  const auto next = ramp<int16, 16>(16);
  for (const int by : {0, 3, 16}) {
    EXPECT_LANES(aie::shuffle_down(v, by), i + by < 16 ? i + by : 0);
    EXPECT_LANES(aie::shuffle_up(v, by), std::max(i - by, 0));
    EXPECT_LANES(aie::shuffle_down_fill(v, next, by), i + by);
    EXPECT_LANES(aie::shuffle_up_fill(next, v, by), 16 + i - by);
    EXPECT_LANES(aie::shuffle_down_rotate(v, by), (i + by) % 16);
    EXPECT_LANES(aie::shuffle_up_rotate(v, by), (16 + i - by) % 16);
    EXPECT_LANES(aie::shuffle_down_replicate(v, by), std::min(i + by, 15));
    EXPECT_LANES(aie::shuffle_up_replicate(next, by), 16 + std::max(i - by, 0));
  }
  EXPECT_LANES(aie::reverse(v), 15 - i);
  EXPECT_LANES(aie::transpose(v, 2, 8), i / 2 + i % 2 * 8);
  EXPECT_LANES((aie::detail::transpose<int16, 16>::run(v, 8, 2)), i < 8 ? 2 * i : 2 * i - 15);
  EXPECT_LANES(aie::filter_even(v), 2 * i);
  EXPECT_LANES(aie::filter_odd(v, 4), i < 4 ? i + 4 : i + 8);
  for (const int chunk : {1, 4, 16}) {
    std::vector<int> zipped;
    for (int start = 0; start < 16; start += chunk) {
      for (const int base : {0, 16}) {
        for (int i = 0; i < chunk; ++i) zipped.push_back(base + start + i);
      }
    }
    const auto [low, high] = aie::interleave_zip(v, next, chunk);
    EXPECT_LANES(aie::concat(low, high), zipped[i]);
    EXPECT_LANES(aie::concat(aie::interleave_unzip(low, high, chunk)), i);
  }
  EXPECT_DEATH(aie::filter_even(v, 3), "power of two");
}

TEST_F(AieApi, LoopsAndPrinting) {
  std::vector<unsigned> seen;
  aie::pipelined_loop<2, aie::LoopOptions{.peel_front = 1}>(3,
                                                            [&](unsigned i) { seen.push_back(i); });
  aie::unroll_for<unsigned, 3, 7, 2>([&](auto i) { seen.push_back(decltype(i)::value); });
  aie::unroll_times<2>([&] { seen.push_back(9); });
  EXPECT_EQ(seen, (std::vector<unsigned>{0, 1, 2, 3, 5, 9, 9}));
  EXPECT_DEATH(aie::pipelined_loop<4>(3, [](unsigned) {}), "fewer iterations");
  testing::internal::CaptureStdout();
  aie::print(ramp<int32, 4>(-1), true, "v: ");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "v: -1 0 1 2 \n");
}

}  // namespace lanes
// NOLINTEND(bugprone-integer-division)
