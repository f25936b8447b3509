// The ways to give an operand other than as a plain vector, and the smaller members and helpers.

#include <string>

#include "lanes.hpp"

// NOLINTBEGIN(bugprone-integer-division): the references compute indices.
namespace lanes {

template <class T>
void check_lane_references() {
  auto v = ramp<T, 16>(1);
  auto lane = v[0];
  v[0] = 7;
  EXPECT_EQ(float(lane), 7);
  lane = v[2];
  v[1] = v[0] * v[3] + 1;
  const T copy = v[1];
  EXPECT_EQ(float(copy), 13);
  EXPECT_TRUE(v[0] < v[1] && v[0] == 3);
  EXPECT_LANES(aie::broadcast(v[1]), 13);
  EXPECT_LANES(aie::mul(v, v.elem_const_ref(2)), 3 * float(v.get(i)));
  EXPECT_LANES(aie::max(v[15], v), 16);
  EXPECT_LANES(aie::add(aie::mul(v, T(0)), v[2]), 3);
  EXPECT_EQ(float(aie::neg(v[2])) + float(aie::abs(v[3])), 1);
  float total = 0;
  T narrow_total = 0;
  total += v[1];
  narrow_total -= -v[1];
  EXPECT_EQ(total + (total > 0 ? v[2] : narrow_total) + narrow_total, 29);
  // The device refuses these, but they built before it was asked.
  v[4] += 2;
  EXPECT_EQ(float(v[4]++), 7);
  EXPECT_EQ(float(*&v[4]), 8);
}

TEST_F(AieApi, ALaneIsAReference) {
  check_lane_references<int16>();
  check_lane_references<bfloat16>();
}

TEST_F(AieApi, SignsChosenAtRunTime) {
  const auto v = ramp<int8, 64>(-128, 4);
  const auto w = aie::reverse(v);
  for (const bool is_signed : {false, true}) {
    const auto read = [&](int value) { return wrapped(value, 8, is_signed); };
    const auto marked = aie::op_sign(v, is_signed);
    const auto product = aie::mul(marked, w);
    EXPECT_LANES(product, read(v[i]) * w[i]);
    EXPECT_LANES(aie::mac(aie::op_sub(product), int8(2), marked), read(v[i]) * (w[i] - 2));
    EXPECT_LANES(aie::from_vector<acc32>(marked, 1), 2 * read(v[i]));
    EXPECT_LANES(aie::unpack(marked), read(v[i]));
    EXPECT_LANES(aie::to_float(marked), read(v[i]));
    EXPECT_LANES(aie::max(v, w, is_signed), wrapped(std::max(read(v[i]), read(w[i])), 8));
    EXPECT_LANES(aie::min(v, int8(3), is_signed), wrapped(std::min(read(v[i]), 3.), 8));
    EXPECT_LANES(aie::maxdiff(v, w, is_signed), wrapped(std::max(read(v[i]) - read(w[i]), 0.), 8));
    EXPECT_LANES((aie::mmul_fn<8, 8, 8>(marked, w).to_accum()),
                 sum_of(8, [&](int k) { return read(v[i / 8 * 8 + k]) * w[k * 8 + i % 8]; }));
    EXPECT_LANES((aie::sliding_mul<32, 8>(w, 0, marked, 0)),
                 sum_of(8, [&](int p) { return w[p] * read(v[i + p]); }));

    aie::set_saturation(Saturation::saturate);
    const auto wide = ramp<int16, 32>(0, 10);
    const auto held = [&](int i) { return wrapped(saturated(10 * i, 8, is_signed), 8); };
    EXPECT_LANES(wide.pack_sign(is_signed), held(i));
    EXPECT_LANES(aie::to_vector<int8>(aie::op_sign(aie::from_vector<acc32>(wide), is_signed)),
                 held(i));
  }
}

TEST_F(AieApi, SlidingProductsOfChannels) {
  const auto taps = ramp<int8, 64>(-30);
  const auto data = make<int8, 128>([](int i) { return i * 53 % 256 - 128; });
  const auto reference = [&](int lane) {
    return sum_of(4, [&](int p) {
      return taps[(1 + p) * 8 + lane % 8] * data[((10 + lane / 8 + p) * 8 + lane % 8) % 128];
    });
  };
  const auto sum = aie::sliding_mul_ch<4, 8, 4>(taps, 1, data, 10);
  EXPECT_LANES(sum, reference(i));
  EXPECT_LANES((aie::sliding_mac_ch<4, 8, 4>(sum, taps, 1, data, 10)), 2.0 * reference(i));
  EXPECT_LANES((aie::sliding_mac<32, 8>(aie::op_sub(sum), taps, 0, data, 0)),
               reference(i) - sum_of(8, [&](int p) { return taps[p] * data[i + p]; }));
}

TEST_F(AieApi, ExtremesWithTheirMasks) {
  const auto v = ramp<int16, 16>();
  const auto w = aie::broadcast<int16, 16>(5);
  const auto [greater, is_less] = aie::max_cmp(v, w);
  const auto [lesser, is_not_less] = aie::min_cmp(v, w);
  EXPECT_LANES(greater, std::max(i, 5));
  EXPECT_LANES(lesser, std::min(i, 5));
  EXPECT_LANES(is_less, i < 5);
  EXPECT_LANES(is_not_less, i >= 5);
  EXPECT_LANES(aie::mul(aie::op_max(v, w), aie::op_min(v, w)), 5 * i);
  EXPECT_TRUE(aie::contains(int16(15), v) && !aie::contains(int16(16), v));
  EXPECT_EQ(aie::add_reduce(v) + aie::max_reduce(v) + aie::min_reduce(w), 140);
  EXPECT_EQ(aie::reduce_add(aie::mul(ramp<float, 16>(), 2.0F)), 240);
  EXPECT_LANES(aie::accumulate<16>(v, 2, std::array{v, w}), 2 * i + 15);
}

TEST_F(AieApi, WholesAndTheirParts) {
  const auto [low, high] = ramp<int16, 32>().split<16>();
  vector<int16, 32> swapped;
  EXPECT_LANES(swapped.upd_all(high, low), (i + 16) % 32);
  const auto sums = aie::from_vector<acc48>(swapped);
  EXPECT_LANES(aie::concat(sums.split<8>()), (i + 16) % 32);
  using Sums = accum<acc48, 32>;
  static_assert(Sums::accum_min_bits() == 48 && Sums::value_bits() == 64);
  static_assert(v32int16::type_bits() == 16);
}

TEST_F(AieApi, MasksAreWordsOfBits) {
  static_assert(sizeof(aie::mask<32>) == 4 && sizeof(aie::mask<128>) == 16);
  constexpr auto part = aie::mask<16>::from_uint32(0x0106);
  auto whole = aie::mask<64>::from_masks(part, ~part, aie::mask<16>(true), aie::mask<16>());
  EXPECT_EQ(whole.to_uint64(), 0xfffffef90106U);
  EXPECT_EQ(whole.data()[1], 0xffffU);
  EXPECT_EQ(whole.extract<16>(1), ~part);
  EXPECT_EQ(whole.clz() + part.clz() + aie::mask<8>().clz(), 16U + 7 + 8);
  EXPECT_EQ((whole <<= 20).to_uint64(), 0xfffef90106U << 20 | uint64_t{0xf} << 60);
  EXPECT_EQ((whole >>= 56).to_uint64(), 0xffU);
  EXPECT_LANES(aie::select(int8(0), int8(1), whole.insert(3, part)),
               i < 8 || i == 49 || i == 50 || i == 56);
  const auto four = aie::lt(ramp<int32, 4>(), 3);
  EXPECT_EQ(four.to_uint32(), 7U);
  EXPECT_LANES(aie::select(0, 9, ~four), i == 3 ? 9 : 0);
}

TEST_F(AieApi, MoreWaysToInterleave) {
  const auto a = ramp<int16, 16>();
  const auto b = ramp<int16, 16>(16);
  const auto start_of = [](const auto& halves) {
    const auto& [first, second] = halves;
    return std::vector<int>{first[0],  first[1],  first[2],  first[3],  first[8],
                            first[15], second[0], second[1], second[2], second[15]};
  };
  using Lanes = std::vector<int>;
  EXPECT_EQ(start_of(aie::interleave_butterfly(a, b, 1)),
            (Lanes{0, 17, 2, 19, 8, 31, 1, 16, 3, 30}));
  EXPECT_EQ(start_of(aie::interleave_butterfly(a, b, 2)),
            (Lanes{0, 1, 19, 18, 8, 30, 2, 3, 17, 28}));
  EXPECT_EQ(start_of(aie::interleave_butterfly(a, b, 8)),
            (Lanes{0, 1, 2, 3, 23, 16, 8, 9, 10, 24}));
  EXPECT_EQ(start_of(aie::interleave_butterfly_half(a, b, 16)),
            (Lanes{0, 1, 2, 3, 8, 15, 31, 30, 29, 16}));
  EXPECT_EQ(start_of(aie::interleave_crossover(a, b, 4)),
            (Lanes{0, 16, 1, 17, 8, 29, 19, 3, 18, 14}));
  EXPECT_EQ(start_of(aie::interleave_crossover(a, b, 16)),
            (Lanes{0, 16, 1, 17, 4, 23, 31, 15, 30, 8}));

  const auto words = ramp<int32, 4>();
  EXPECT_LANES(aie::concat(aie::interleave_custom_static<7, 6, 5, 4, 3, 2, 1, 0>(words, words + 4)),
               7 - i);
  const auto zipped = aie::interleave_zip(a, b, aie::interleave_zip_mode<int16, 16>(1));
  EXPECT_LANES(aie::concat(zipped), i / 2 + i % 2 * 16);
  EXPECT_LANES(aie::concat(aie::interleave_unzip(zipped.first, zipped.second,
                                                 aie::interleave_unzip_mode<int16, 16>(1))),
               i);
  EXPECT_LANES(aie::filter(a, aie::filter_mode<int16, 16>::odd(2)), i / 2 * 4 + 2 + i % 2);
}

TEST_F(AieApi, LoopsRunInTheOrderOfTheDevice) {
  std::string order;
  aie::pipelined_loops<4, aie::LoopOptions{.peel_back = 2}, aie::LoopOptions{.peel_front = 2}>(
      4, [&](unsigned i) { order += char('a' + i); }, [&](unsigned i) { order += char('0' + i); });
  EXPECT_EQ(order, "01a2b3cd");
  order.clear();
  aie::unroll_times_2d<2, 3>([&](auto y, auto x) { order += char('0' + y * x.max() + x); });
  EXPECT_EQ(order, "012345");
  aie::circular_index<3> index;
  for (const unsigned wanted : {0, 1, 2, 0}) EXPECT_EQ(unsigned(index++), wanted);
}

TEST_F(AieApi, MatricesAndMasksPrint) {
  testing::internal::CaptureStdout();
  aie::print_matrix(ramp<int32, 4>(), 2, "m=");
  aie::print_fixed(ramp<int32, 4>(), -1, true);
  aie::print(aie::mask<4>::from_uint32(2));
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "m=0 1 \n  2 3 \n0.000000 0.500000 1.000000 1.500000 \n0 1 0 0 ");
}

static_assert(aie::RealVector<v16int32> && !aie::ComplexVector<v16int32> &&
              aie::Mask<aie::mask<8>>);
static_assert(aie::Elem<aie::vector_elem_ref<float, 4>> && !aie::Elem<double> && !aie::Elem<char>);
static_assert(aie::Mmul<aie::mmul<8, 8, 8, int8>> && aie::AccumOrOp<decltype(op_sub(v16acc32()))>);
static_assert(aie::is_valid_mul_op_v<int8, uint16> && !aie::is_valid_mul_op_v<int8, int32>);

}  // namespace lanes
// NOLINTEND(bugprone-integer-division)
