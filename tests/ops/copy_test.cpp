#include <algorithm>
#include <random>

#include "ironsand/ops/operator.hpp"
#include "support/diagnostics.hpp"

namespace ironsand {
namespace {

/// A walk of `shape` that visits no element twice, with its axes stored in any order, and gaps.
AccessPattern random_walk(const Shape& shape, std::mt19937& random) {
  AccessPattern pattern{static_cast<std::int64_t>(random() % 2 * (random() % 9)),
                        Dims(shape.size())};
  std::vector<std::size_t> order;
  for (std::size_t axis = shape.size(); axis-- > 0;) order.push_back(axis);
  if (random() % 2 == 0) std::swap(order[random() % order.size()], order.back());
  std::int64_t stride = 1;
  for (const std::size_t axis : order) {
    pattern.dims[axis] = {shape[axis], stride};
    stride *= shape[axis] + static_cast<std::int64_t>(random() % 2 * 2);
  }
  return pattern;
}

void expect_copies(const AccessPattern& src, const AccessPattern& dst, DType dtype,
                   Fields fields = {}) {
  const auto from = src.offsets(), to = dst.offsets();
  const Tensor x = Tensor::random({dtype, {std::ranges::max(from) + 2}}, 3, 0, 100);
  const Tensor y = Tensor::full({dtype, {std::ranges::max(to) + 3}}, 101);
  const Tensor expected = y.clone();
  for (std::size_t i = 0; i < from.size(); ++i) expected.set(to[i], x.at(from[i]));
  fields.insert({{"input_buffer_size", x.elements()},
                 {"output_buffer_size", y.elements()},
                 {"src", src},
                 {"dst", dst},
                 {"dtype", dtype}});
  const Operator op("Copy", fields);
  LoadedOperator(op).call({x, y});
  EXPECT_TRUE(y == expected) << op.text();
}

TEST(Copy, FollowsRandomPatternsOfEveryWidth) {
  std::mt19937 random(11);
  for (int trial = 0; trial < 60; ++trial) {
    Shape shape(1 + random() % 5);
    for (std::int64_t& size : shape) size = 1 + random() % 6;
    const DType dtype = std::array{DType::i8, DType::bf16, DType::f32, DType::i64}[trial % 4];
    const AccessPattern src = random_walk(shape, random);
    expect_copies(src, random_walk(shape, random), dtype);
  }
}

TEST(Copy, TakesPatternsBeyondOneDescriptor) {
  expect_copies({0, {{1500, 4}, {2, 1}}}, AccessPattern::run(0, 3000), DType::bf16);
  expect_copies({0, {{3, 3000}, {2500, 1}}}, AccessPattern::run(0, 7500), DType::i32);
  expect_copies({0, {{2, 1}, {1100, 2}}}, AccessPattern::run(0, 2200), DType::i32);
  expect_copies({0, {{3, 0}, {8, 1}}}, AccessPattern::run(0, 24), DType::bf16);
  expect_copies({0, {{4, 128}, {64, 1}}}, AccessPattern::run(0, 256), DType::bf16,
                {{"num_channels", 4}, {"tile_size", 8}});
}

TEST(Copy, RefusesWhatItCannotDo) {
  const auto make = [](Fields fields) {
    fields["input_buffer_size"] = 64;
    return testing::error_of([&] { Operator("Copy", fields).resolved(); });
  };
  EXPECT_THAT(make({{"src", AccessPattern::run(1, 64)}}), testing::Says("src leaves its buffer"));
  EXPECT_THAT(make({{"dst", AccessPattern::run(0, 32)}}), testing::Says("reads 64", "writes 32"));
  EXPECT_THAT(make({{"tile_size", 24}}), testing::Says("tile_size must divide 64"));
  EXPECT_THAT(make({{"num_channels", 3}}), testing::Says("num_channels must divide 64"));
}

TEST(Gather, FetchesRowsAndClipsIds) {
  for (const auto& [rows, row] : {std::pair{3, 5}, {130, 8}}) {
    const Operator op("Gather", {{"rows", rows}, {"table_rows", 9}, {"row", row}});
    const Tensor table = Tensor::arange(array_of<bf16>(9, row));
    const Tensor ids = Tensor::random(array_of<std::int32_t>(rows), 1, -2, 12);
    const Tensor y = Tensor::zeros(array_of<bf16>(rows, row));
    LoadedOperator(op).call({table, ids, y});
    for (int i = 0; i < rows * row; ++i) {
      ASSERT_EQ(y.at(i), std::clamp(ids.at(i / row), 0.0, 8.0) * row + i % row);
    }
    EXPECT_TRUE(y == op.reference({table, ids})[0]);
  }
}

}  // namespace
}  // namespace ironsand
