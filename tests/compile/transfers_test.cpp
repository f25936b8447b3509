#include <random>

#include "compile/split_pattern.hpp"
#include "compile/verdicts.hpp"
#include "design/dialect.hpp"

namespace ironsand::testing {
namespace {

struct TransferCase {
  DType dtype = DType::i32;
  bool is_memcpy = false;
  int burst_bytes = 0;
  Device device = Device::npu2();
};

/// Sends the patterns of one tensor into another, of `received` elements.
Design sending(const std::vector<AccessPattern>& patterns, const TransferCase& how = {},
               std::int64_t host = 1 << 24, std::int64_t received = 4) {
  Program program(how.device);
  const ObjectFifo in({how.dtype, {4}}, {.name = "in"});
  const ObjectFifo out = in.cons().forward();
  in.prod().attach(Tile::any(TileKind::shim));
  program.add(in.prod());
  program.sequence(
      {{how.dtype, {host}}, {how.dtype, {received}}}, [&](const Array& x, const Array& y) {
        for (const AccessPattern& pattern : patterns) {
          const Descriptor descriptor{.memory = x,
                                      .pattern = pattern,
                                      .number = how.is_memcpy ? std::optional(8) : std::nullopt,
                                      .burst_bytes = how.burst_bytes};
          if (how.is_memcpy) {
            dialect::dma_memcpy_nd("in", descriptor, {}, false, {});
          } else if (how.burst_bytes != 0) {
            start_task(configure_task("in", {descriptor}));
          } else {
            in.prod().fill(x, {.pattern = pattern});
          }
        }
        out.cons().drain(y, {.wait = true});
      });
  return program.finish();
}

std::string verdict_on(const Dims& dims, const TransferCase& how = {}) {
  return warnings_of(sending({{0, dims}}, how));
}

TEST(WidePatterns, AreSplitOnlyWithinThreeDimensions) {
  EXPECT_EQ(verdict_on({{8, 4096}, {1023, 1}}), "");
  EXPECT_EQ(verdict_on({{8, 4096}, {1024, 1}}), "") << "it becomes 8 x 2 x 512";
  EXPECT_EQ(verdict_on({{2048, 2048}, {1024, 1}}, {DType::i8}), "");
  EXPECT_EQ(verdict_on({{2048, 2048}, {2048, 1}}), "") << "one run needs no dimensions";
  EXPECT_EQ(verdict_on({{2, 1 << 17}, {4096, 32}, {2, 8}, {4, 1}}), "") << "the third has no limit";
  EXPECT_THAT(verdict_on({{8, 4096}, {2048, 1}}),
              Says("transfer of 'in' has an innermost size of 2048", "fourth dimension",
                   "[descriptor]", "sizes [1, 8, 4, 512] and strides [0, 4096, 512, 1]"));
  EXPECT_EQ(verdict_on({{8, 4096}, {4, 512}, {512, 1}}), "");
  EXPECT_THAT(verdict_on({{2, 128}, {2, 64}, {2048, 8192}, {64, 1}}),
              Says("size of 2048", "finds no way"));
  EXPECT_THAT(verdict_on({{2, 40000}, {2, 10000}, {2, 4000}, {1031, 1}}),
              Says("make 4 transfers", "0, 10000, 40000, 50000 added"));
}

TEST(WidePatterns, ThatBecomeAChainKeepTheWrongRepeatCount) {
  EXPECT_THAT(verdict_on({{128, 0}, {1, 0}, {2, 16}, {8, 1}}),
              Says("a device moves other data", "make 2 transfers", "sizes [64, 1, 2, 8]"));
  EXPECT_THAT(verdict_on({{128, 1 << 15}, {1024, 16}, {8, 1}}), Says("a device moves other data"));
  EXPECT_EQ(verdict_on({{1031, 2}}), "") << "a chain of ranges that each run once is sound";
}

TEST(WidePatterns, AreFoundWhenTheSequenceComputesTheirSize) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(256));
  const ObjectFifo out = in.cons().forward();
  program.sequence({ints(8192), ints(4096), Type{DType::i32}}, [&](const Array& x, const Array& y,
                                                                   const Value& width) {
    in.prod().fill(x, {.pattern = TransferPattern(0, {{2, 4096}, {width, 1}})});
    out.cons().drain(y, {.pattern = TransferPattern(0, {{width * 2, 1}}), .wait = true});
  });
  Executable executable(program.finish(), {.strict = true});
  const Tensor x = Tensor::arange(ints(8192)), y = Tensor::zeros(ints(4096));
  EXPECT_EQ(error_of([&] { executable(x, y, 1024); }), "(no error)");
  EXPECT_THAT(error_of([&] { executable(x, y, 2048); }), Says("innermost size of 2048"));
}

TEST(Repeats, OfOneRunStopAt65) {
  for (const bool is_memcpy : {false, true}) {
    EXPECT_EQ(verdict_on({{65, 0}, {1, 0}, {1, 0}, {16, 1}}, {.is_memcpy = is_memcpy}), "");
    EXPECT_THAT(verdict_on({{100, 0}, {1, 0}, {1, 0}, {16, 1}}, {.is_memcpy = is_memcpy}),
                Says("outermost size of 100", "ends on 36"));
  }
}

TEST(Memcpy, IsSplitSoundlyAndChecksIdleStrides) {
  EXPECT_EQ(verdict_on({{8, 4096}, {2048, 1}}, {.is_memcpy = true}), "");
  const Dims idle = {{1, 3}, {1, 0}, {1, 16}, {8, 1}};
  EXPECT_EQ(verdict_on(idle, {DType::i16}), "");
  EXPECT_THAT(verdict_on(idle, {DType::i16, true}), Says("not whole 32-bit words", "[0, 0, 0, 1]"));
  EXPECT_THAT(verdict_on({{8, 1}}, {DType::i64, true}), Says("wider than 32 bits"));
}

TEST(Memcpy, OfAStridedPieceRepeatsAndStepsBeyondOneDescriptor) {
  for (const std::int64_t step : {0, 32}) {
    const AccessPattern pattern{0, {{300, step}, {1, 0}, {2, 16}, {4, 1}}};
    const Design design = sending({pattern}, {.is_memcpy = true}, 9600, pattern.elements());
    const std::vector<std::int64_t> expected = pattern.offsets();
    EXPECT_THAT(values_of(run_once(design, {.strict = true})),
                ::testing::ElementsAreArray(expected));
  }
  EXPECT_THAT(
      error_of([] { verdict_on({{1025, 0}, {1, 0}, {2, 16}, {4, 1}}, {.is_memcpy = true}); }),
      Says("not 1025"));
}

TEST(Bursts, HaveTheLengthsOfTheDevice) {
  const auto verdict = [](int bytes, Device device) {
    return verdict_on({{16, 1}}, {.burst_bytes = bytes, .device = device});
  };
  EXPECT_EQ(verdict(64, Device::npu1()), "");
  EXPECT_EQ(verdict(512, Device::npu2()), "");
  EXPECT_THAT(verdict(512, Device::npu1()), Says("burst length of 512", "64, 128, 256, or"));
  EXPECT_THAT(verdict(100, Device::npu2()), Says("burst length of 100", "[descriptor]"));
}

TEST(FittingTransfers, VisitTheSameElementsAndNeedNoSplitting) {
  std::mt19937 random(7);
  const auto pick = [&](const std::vector<std::int64_t>& from) {
    return from[random() % from.size()];
  };
  for (int round = 0; round < 150; ++round) {
    const std::int64_t bytes = pick({1, 2, 4});
    AccessPattern walk{8, {{pick({1, 3, 1024, 1031, 2048}) * 4 / bytes, 1}}};
    for (auto more = random() % 5; more > 0; --more) {
      const std::int64_t size = pick({1, 2, 3, 70, 1024, 1031});
      if (walk.elements() * size > 50'000) continue;
      const Dim outer = walk.dims.front();
      walk.dims.insert(walk.dims.begin(),
                       {size, pick({0, 8, 9000, 1 << 20, 1 << 23, outer.size * outer.stride})});
    }
    const FittingTransfers transfers(walk, bytes);
    std::vector<std::int64_t> visited;
    for (std::int64_t i = 0; i < transfers.size(); ++i) {
      const AccessPattern part = transfers[i];
      const TaskPattern fields{
          TileKind::shim, bytes, {part.dims[3], part.dims[2], part.dims[1], part.dims[0]}};
      ASSERT_EQ(fields.misfit(fields.is_contiguous()), TaskPattern::Misfit::none) << round;
      ASSERT_LE(part.dims[0].size, 64);
      const std::vector<std::int64_t> offsets = part.offsets();
      visited.insert(visited.end(), offsets.begin(), offsets.end());
    }
    ASSERT_TRUE(visited == walk.offsets()) << round;
  }
}

/// A ring on a memory tile, whose descriptors start at these offsets of one buffer.
Design ring_of(const std::vector<int>& offsets) {
  Program program(Device::npu2());
  const Tile tile(0, 1);
  const Buffer buffer(ints(64), {.tile = tile});
  const Lock lock(tile);
  std::vector<Descriptor> chain;
  chain.reserve(offsets.size());
  for (const int offset : offsets) {
    const int next = static_cast<int>((chain.size() + 1) % offsets.size());
    chain.push_back({buffer, AccessPattern::run(offset, 4), {{lock}}, {{lock}}, next});
  }
  program.dma({tile, Direction::send}, chain);
  return program.finish();
}

TEST(Rings, ThatRepeatThemselvesAreFolded) {
  const auto length = [](const std::vector<int>& offsets) {
    return compile(ring_of(offsets).ir())->design.dmas[0].chain.descriptors.size();
  };
  EXPECT_EQ(length(std::vector(48, 0)), 1);
  EXPECT_EQ(length({0, 4, 0, 4}), 2);
  EXPECT_EQ(length({0, 0, 4, 4}), 4);
  EXPECT_THAT(error_of([&] { length(std::vector(49, 0)); }), Says("49", "[descriptor]"));
  EXPECT_THAT(warnings_of(ring_of({0, 4, 0})), Says("keeps only those", "bd_id"));
}

}  // namespace
}  // namespace ironsand::testing
