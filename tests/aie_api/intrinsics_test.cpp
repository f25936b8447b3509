#include <deque>

#include "lanes.hpp"

// NOLINTBEGIN(bugprone-integer-division): the references compute indices.
namespace lanes {

TEST_F(AieApi, NativeTypesAreFilledAndCast) {
  EXPECT_LANES(broadcast_to_v16int32(-7), -7);
  EXPECT_LANES(broadcast_to_v32int16(9), 9);
  EXPECT_LANES(broadcast_u16(65535), 65535);
  EXPECT_LANES(broadcast_to_v32bfloat16(-0.5), -0.5);
  EXPECT_LANES(broadcast_to_v32bfloat16(ramp<bfloat16, 4>()), i % 4);
  EXPECT_LANES(broadcast_to_v16accfloat(0.25), 0.25);
  EXPECT_LANES(broadcast_one_to_v32bfloat16(), 1);
  EXPECT_LANES(concat(broadcast_zero_bfloat16(), broadcast_zero_to_v32bfloat16()), 0);
  EXPECT_LANES(broadcast_zero_to_v32int16(), 0);
  EXPECT_EQ(sizeof undef_v16int32() + sizeof undef_v32int16() + sizeof undef_v32bfloat16() +
                sizeof undef_v16accfloat() + sizeof undef_v16acc64(),
            6U * 64);

  const v16int32 words = ramp<int32, 16>(1);
  EXPECT_LANES(v32int16(words), i % 2 == 0 ? i / 2 + 1 : 0);
  EXPECT_LANES(v64uint8(v64int8(v32uint16(words))), i % 4 == 0 ? i / 4 + 1 : 0);
  EXPECT_LANES(v16int32(v16acc32(words)), i + 1);
  EXPECT_LANES(v16float(v16accfloat(v32bfloat16(ramp<float, 16>()))), i);
}

TEST_F(AieApi, NativePartsAndElements) {
  const v32int16 shorts = ramp<int16, 32>();
  const v32bfloat16 halves = ramp<bfloat16, 32>();
  const v32int32 words = ramp<int32, 32>();
  const v4int16 four = extract_v4int16(shorts, 7);
  const v8bfloat16 eight = extract_v8bfloat16(halves, 2);
  const v4bfloat16 few = extract_v4bfloat16(halves, 1);
  const v8float floats = extract_v8float(ramp<float, 16>(), 1);
  const v16int16 sixteen = extract_v16int16(shorts, 1);
  const v16bfloat16 upper = extract_v16bfloat16(halves, 1);
  EXPECT_LANES(four, 28 + i);
  EXPECT_LANES(eight, 16 + i);
  EXPECT_LANES(few, 4 + i);
  EXPECT_LANES(floats, 8 + i);
  EXPECT_LANES(sixteen, 16 + i);
  EXPECT_LANES(upper, 16 + i);
  EXPECT_LANES(extract_v16uint16(v32uint16(shorts), 1), 16 + i);
  EXPECT_LANES(extract_v16int32(words, 1), 16 + i);
  EXPECT_LANES(extract_v16acc32(v32acc32(words), 1), 16 + i);
  EXPECT_LANES(set_v32int16(7, four), i < 28 ? 0 : i);
  EXPECT_LANES(set_v32bfloat16(1, upper), i < 16 ? 0 : i);
  EXPECT_LANES(set_v32uint8(0, v16uint8(ramp<uint8, 16>())), i < 16 ? i : 0);
  EXPECT_LANES(insert(shorts, 1, v8int16{}), i / 8 == 1 ? 0 : i);
  EXPECT_LANES(upd_elem(shorts, 3, -1), i == 3 ? -1 : i);
  EXPECT_EQ(ext_elem(shorts, 5) + extract_elem(words, 30), 35);
}

TEST_F(AieApi, NativeArithmeticAgreesWithOrWithoutTheNamespace) {
  const v16int32 a = ramp<int32, 16>();
  const v16int32 b = broadcast_to_v16int32(6);
  EXPECT_LANES(::add(add(a, b), b), i + 12);
  EXPECT_LANES(::sub(sub(a, b), b), i - 12);
  EXPECT_LANES(::max(a, b) + min(a, b) + max(a, b), i + 6 + std::max(i, 6));
  EXPECT_LANES(bor(band(a, b), ::min(a, b)), (i & 6) | std::min(i, 6));
  EXPECT_LANES(shift(a, ramp<int32, 16>(16), 5), i + 5);
  EXPECT_LANES(shift_bytes(a, a, 8), (i + 2) % 16);
}

TEST_F(AieApi, NativeShufflesTranspose) {
  const v64uint8 low = ramp<uint8, 64>();
  const v64uint8 high = ramp<uint8, 64>(64);
  const auto interleaved = [](int byte, int width) {
    const int element = byte / width;
    return element % 2 * 64 + element / 2 * width + byte % width;
  };
  EXPECT_LANES(shuffle(low, high, T8_2x64_lo), interleaved(i, 1));
  EXPECT_LANES(shuffle(low, high, T32_2x16_lo), interleaved(i, 4));
  EXPECT_LANES(shuffle(low, high, T32_2x16_hi), interleaved(64 + i, 4));
  EXPECT_LANES(shuffle(low, high, T64_2x8_lo), interleaved(i, 8));
  EXPECT_LANES(shuffle(low, high, T64_2x8_hi), interleaved(64 + i, 8));
  EXPECT_LANES(shuffle(low, T8_4x16), i % 4 * 16 + i / 4);
  EXPECT_LANES(shuffle(ramp<int16, 32>(), ramp<int16, 32>(32), T16_16x4_lo), i % 16 * 4 + i / 16);
}

TEST_F(AieApi, NativeWideningAndNarrowing) {
  const auto shorts = ramp<int16, 32>(-1000, 77);
  const v32acc32 sum = sups(shorts, 3);
  const v16acc64 wide = lups(ramp<int32, 16>(-8), 32);
  EXPECT_LANES(sum, 8 * shorts[i]);
  EXPECT_LANES(ups_to_v32acc32(shorts, 1), 2 * shorts[i]);
  EXPECT_LANES(wide, (i - 8) * 0x1p32);
  EXPECT_LANES(lsrs(wide, 31, false), 2 * (i - 8));
  set_sat();
  const v32int8 bytes = ssrs(sum, 5);
  const v32uint8 unsigned_bytes = to_v32uint8(sum, 5);
  EXPECT_LANES(bytes, saturated(std::floor(shorts[i] / 4.0), 8));
  EXPECT_LANES(unsigned_bytes, saturated(std::floor(shorts[i] / 4.0), 8, false));
  EXPECT_LANES(lsrs(sum, 3, false), std::max<int>(shorts[i], 0));

  const auto halves = ramp<bfloat16, 16>(-8);
  EXPECT_LANES(ups(halves), i - 8);
  EXPECT_LANES(to_v16bfloat16(aie::add(ups_to_v16accfloat(halves), 0x1p-9F)),
               to_bf16(i - 8 + 0x1p-9));
}

TEST_F(AieApi, NativeProducts) {
  const auto a = ramp<bfloat16, 32>(-9);
  const auto b = ramp<bfloat16, 32>(40, -3);
  const auto product = [&](int i, int j) { return (i - 9) * (40 - 3 * j); };
  const auto tile = [&](int i) {
    return sum_of(8, [&](int k) { return product(i / 4 * 8 + k, k * 4 + i % 4); });
  };
  EXPECT_LANES(mul_elem_64(concat(a, a), concat(b, b)), product(i % 32, i % 32));
  EXPECT_LANES(mac_elem_16_2(a, b, mul_elem_16_2(a, b)),
               2 * (product(i, i) + product(i + 16, i + 16)));
  EXPECT_LANES(mac_4x8_8x4(a, b, mul_4x8_8x4(a, b)), 2.0 * tile(i));

  const auto rows = to_v64bfp16ebs8(v64accfloat(ramp<float, 64>(-20)));
  const auto columns = to_v64bfp16ebs8(v64accfloat(ramp<float, 64>(63, -1)));
  EXPECT_LANES(mac_8x8_8x8T(rows, columns, mul_8x8_8x8T(rows, columns)),
               2.0 * sum_of(8, [&](int k) { return (i / 8 * 8 + k - 20) * (63 - i % 8 * 8 - k); }));
}

/// Each port leads back to the core itself.
class Loopback final : public ironsand::CorePorts {
 public:
  void put_cascade(const void* word) override {
    std::memcpy(cascade.emplace_back().data(), word, 64);
  }
  void get_cascade(void* word) override {
    std::memcpy(word, cascade.front().data(), 64);
    cascade.pop_front();
  }
  void put_stream(uint32_t word) override { stream.push_back(word); }
  uint32_t get_stream() override {
    const uint32_t word = stream.front();
    stream.pop_front();
    return word;
  }
  void acquire_lock(unsigned id, int amount) override { locks[id] -= amount; }
  void release_lock(unsigned id, int amount) override { locks[id] += amount; }

  std::deque<std::array<char, 64>> cascade;
  std::deque<uint32_t> stream;
  int locks[64] = {};
};

TEST_F(AieApi, CascadesStreamsAndLocksGoThroughThePorts) {
  EXPECT_DEATH(put_ms(1), "no ports");
  Loopback ports;
  ironsand::this_core().ports = &ports;
  put_mcd(ramp<int32, 16>());
  put_mcd(lups(ramp<int32, 16>(), 30));
  put_mcd(ups(ramp<bfloat16, 16>(0.5)));
  EXPECT_EQ(ports.cascade.size(), 4U);
  EXPECT_LANES(get_scd_v16int32(), i);
  EXPECT_LANES(get_scd_v16acc64(), i * 0x1p30);
  EXPECT_LANES(get_scd_v16accfloat(), i + 0.5);

  put_ms(-5, true);
  put_ms(1.5F);
  put_ms(ramp<int16, 32>());
  EXPECT_EQ(get_ss_int(), -5);
  EXPECT_EQ(get_ss_float(), 1.5);
  EXPECT_LANES(get_ss_v32int16(), i);

  release(49, 3);
  acquire_greater_equal(49, 1);
  EXPECT_EQ(ports.locks[49], 2);
}

TEST_F(AieApi, TheTileKnowsItsPlaceAndTime) {
  ironsand::this_core() = {.column = 3, .row = 4, .cycles = 100};
  const aie::tile tile = aie::tile::current();
  EXPECT_EQ(tile.global_id().col * 100 + tile.global_id().row * 10 + tile.id().row, 341);
  const uint64_t before = tile.cycles();
  EXPECT_GE(before, 100U);
  EXPECT_GT(get_cycles(), before);
  EXPECT_DEATH(read_tm(0), "read_tm is not modelled");
  EXPECT_DEATH(write_tm(0, 0), "write_tm is not modelled");
}

}  // namespace lanes
// NOLINTEND(bugprone-integer-division)
