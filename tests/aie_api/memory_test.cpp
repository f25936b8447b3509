// The iterators, streams and spans, each against the addresses that it should visit.

#include <numeric>

#include "lanes.hpp"

namespace lanes {

/// Each element holds its own index.
struct Counting {
  Counting() { std::iota(std::begin(at), std::end(at), 0); }
  alignas(64) int32 at[512];
};

template <class Iterator>
std::vector<int> visited(Iterator iterator, int count) {
  std::vector<int> found;
  for (int i = 0; i < count; ++i) {
    if constexpr (aie::Vector<decltype(*iterator)>) {
      found.push_back((*iterator++).get(0));
    } else {
      found.push_back(*iterator++);
    }
  }
  return found;
}

TEST_F(AieApi, CircularIteratorsGoRound) {
  Counting memory;
  int32 three[] = {7, 8, 9};
  EXPECT_EQ(visited(aie::begin_circular(three), 5), (std::vector{7, 8, 9, 7, 8}));
  EXPECT_EQ(visited(aie::cbegin_circular<2>(memory.at + 4), 3), (std::vector{4, 5, 4}));
  EXPECT_EQ(visited(aie::begin_vector_circular<8>(memory.at, 24), 4), (std::vector{0, 8, 16, 0}));
  EXPECT_EQ(visited(aie::cbegin_vector_circular<4, 8>(memory.at), 3), (std::vector{0, 4, 0}));
  auto random = aie::begin_random_circular(memory.at, 5);
  random -= 7;
  EXPECT_EQ(*random, 3);
  EXPECT_EQ(random[4], 2);
  *(aie::begin_vector_random_circular<4>(memory.at, 12) - 1) = aie::zeros<int32, 4>();
  EXPECT_LANES(aie::load_v<16>(memory.at), i / 4 == 2 ? 0 : i);
  EXPECT_DEATH(aie::begin_circular(memory.at, 0), "no elements");
}

TEST_F(AieApi, OtherIterators) {
  Counting memory;
  EXPECT_EQ(visited(aie::begin_pattern<2>(memory.at, 5, -2), 5), (std::vector{0, 5, 3, 8, 6}));
  EXPECT_EQ(visited(aie::cbegin_unaligned_vector<4>(memory.at + 3), 2), (std::vector{3, 7}));
  auto [first, second] = aie::cbegin_vectors<8>(memory.at, memory.at + 64);
  EXPECT_LANES(aie::add(*++first, *second), 72 + 2 * i);
  EXPECT_EQ(aie::end(memory.at) - aie::begin(memory.at, 3), 512);

  auto out = aie::begin_unaligned_vector<4>(memory.at + 1);
  *++out = aie::zeros<int32, 4>();
  EXPECT_LANES(aie::load_v<16>(memory.at), i >= 5 && i < 9 ? 0 : i);
}

TEST_F(AieApi, AddressesAreRoundedDownOnPurpose) {
  Counting memory;
  EXPECT_LANES(aie::load_floor_bytes_v<4>(memory.at + 15, 32), 8 + i);
  EXPECT_EQ(aie::store_floor_v(memory.at + 7, aie::zeros<int32, 4>()), memory.at + 4);
  aie::store_floor_bytes_v(memory.at + 13, aie::zeros<int32, 4>(), 32);
  EXPECT_LANES(aie::load_v<16>(memory.at), i >= 4 && i < 12 ? 0 : i);
}

TEST_F(AieApi, BufferStreams) {
  Counting memory;
  auto in = aie::make_unaligned_vector_input_buffer_stream<8>(memory.at + 3);
  aie::vector_output_buffer_stream<int32, 8, aie_dm_resource::ab> out(memory.at + 64);
  vector<int32, 8> first;
  in >> first;
  out << in.pop() << first;
  auto back = aie::make_vector_input_buffer_stream<16>(memory.at + 64);
  EXPECT_LANES(back.pop(), 3 + (i + 8) % 16);
  aie::make_unaligned_vector_output_buffer_stream<8>(memory.at + 81).push(first);
  EXPECT_LANES(back.pop(), i >= 1 && i < 9 ? 2 + i : 80 + i);
}

TEST_F(AieApi, TensorStreamsWalkTheirDimensions) {
  using aie::tensor_dim;
  Counting memory;
  auto stream = aie::make_tensor_buffer_stream(
      memory.at, aie::make_tensor_descriptor<int32, 4>(tensor_dim(2U, 50), tensor_dim(2U, 0),
                                                       tensor_dim(3U, 1), tensor_dim(2U, 20),
                                                       tensor_dim(3U, 4)));
  for (int outer = 0; outer < 12; ++outer) {
    auto inner = stream.pop();
    for (int j = 0; j < 6; ++j) {
      const int vectors = outer / 6 * 50 + outer % 3 + j / 3 * 20 + j % 3 * 4;
      EXPECT_LANES(inner.pop(), 4 * vectors + i);
    }
  }

  // Twice on by two vectors, then back by three.
  auto native = aie::make_tensor_buffer_stream(
      memory.at, aie::make_tensor_descriptor_from_native<int32, 4>(aie::dim_2d(2, 2, -3)));
  for (const int vectors : {0, 2, 4, 1, 3}) EXPECT_LANES(native.pop(), 4 * vectors + i);

  auto out = aie::make_restrict_tensor_buffer_stream(
      memory.at, aie::make_tensor_descriptor_bytes<int32, 4>(tensor_dim(2U, 32)));
  out << aie::zeros<int32, 4>() << aie::zeros<int32, 4>();
  EXPECT_LANES(aie::load_v<16>(memory.at), i / 4 % 2 == 0 ? 0 : i);
}

TEST_F(AieApi, BlockVectorsHaveParts) {
  const accum<accfloat, 64> sums(ramp<float, 64>(-31));
  const auto blocks = sums.to_vector<bfp16ebs8>();
  auto both = blocks.grow<128>(1);
  both.insert(0, aie::neg(sums).to_vector<bfp16ebs8>());
  auto stream = aie::make_tensor_buffer_stream(
      reinterpret_cast<const bfp16ebs8*>(&both),
      aie::make_tensor_descriptor<bfp16ebs8, 64>(aie::tensor_dim(2U, 1)));
  EXPECT_LANES(stream.pop().to_accum(), 31 - i);
  EXPECT_LANES(stream.pop().to_accum(), i - 31);

  // One large value leaves its whole block counting in fours.
  const accum<accfloat, 64> mixed(make<float, 64>([](int i) { return i == 0 ? 256 : i; }));
  const auto wide = mixed.to_vector<bfp16ebs16>();
  EXPECT_LANES(wide.to_accum(), i == 0 ? 256 : i < 16 ? i / 4 * 4 : i);
  static_assert(sizeof wide == 68 && wide.bytes() == 68 && wide.blocks() == 4);
}

TEST_F(AieApi, SpansAreRowMajor) {
  Counting memory;
  const aie::span_3d<int32, 2, aie::dynamic_extent, 4> view(memory.at, 3);
  EXPECT_EQ(view(1, 2, 3), 23);
  EXPECT_EQ(view.extent(1), 3U);
  EXPECT_EQ(view.end() - view.begin(), 24);
  EXPECT_EQ(visited(aie::span<int32>(memory.at, 2).begin_circular(), 3), (std::vector{0, 1, 0}));
}

}  // namespace lanes
