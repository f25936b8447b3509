// Instruction streams as the device's compiler writes them, run on a loaded configuration.

#include <bit>

#include "runtime/context.hpp"
#include "runtime/transactions.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

/// The sanitizer uses no aliases, so each case runs with them and without.
class FirmwareStreams : public ::testing::TestWithParam<bool> {
 protected:
  /// Argument 0 is 0, 1, 2, ..., and argument 1 is returned.
  std::vector<std::int32_t> run(const Words& words, const Words& packets = {0},
                                const Words& scratchpad = {}) {
    const Tensor y = Tensor::zeros(ints(16));
    const std::vector<Argument> arguments = {
        Tensor::arange(ints(32)), y,
        Tensor::of(std::vector<std::int32_t>(packets.begin(), packets.end()))};
    result_ = context_.run({"", words, arguments, scratchpad});
    EXPECT_GT(result_.predicted_nanoseconds.nanoseconds(), 0);
    return values_of(y);
  }

  std::string error_from(const Transaction& stream, const Words& packets = {0}) {
    return error_of([&] { run(stream.words, packets); });
  }

  static std::vector<std::int32_t> from(int first) {
    return tabulate(16, [&](int i) { return first + i; });
  }

  static std::uint32_t header(std::uint32_t fields) {
    return fields | (std::popcount(fields) % 2 == 0 ? 1U << 31 : 0);
  }

  Warnings warnings_;
  Context context_{three_paths(), {.sanitize = GetParam()}};
  RunResult result_;
  Transaction stream_;
};

INSTANTIATE_TEST_SUITE_P(Runtime, FirmwareStreams, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "Sanitized" : "Plain"; });

TEST_P(FirmwareStreams, TakeTurnsWithTheDesignsOwnSequence) {
  EXPECT_EQ(run({}), from(1));
  EXPECT_EQ(run(through_worker(stream_.write(address_at(0, 2, 0x8000), 100)).words), from(100));
  EXPECT_EQ(run({}), from(100));
  EXPECT_EQ(run(stream_.words), from(100));
  context_.reload();
  EXPECT_EQ(run({}), from(1));
  EXPECT_THAT(warnings_.texts, ::testing::IsEmpty());
}

TEST_P(FirmwareStreams, SetUpAMemoryTile) {
  through_memory(stream_);
  for (int call = 0; call < 2; ++call)
    EXPECT_EQ(run(stream_.words), tabulate(16, [](int i) { return i % 4 * 4 + i / 4; }));
  EXPECT_FALSE(result_.predicted_nanoseconds.is_extrapolated());
  EXPECT_THAT(warnings_.texts, ::testing::IsEmpty());
}

TEST_P(FirmwareStreams, SayWhichBytesOfTheHostTheyReach) {
  stream_.fill({.length = 8, .offset = 20});
  stream_.drain({.descriptor = 1, .argument = 1, .length = 8, .offset = 8});
  EXPECT_EQ(run(stream_.words), tabulate(16, [](int i) { return i < 2 || i >= 10 ? 0 : i + 4; }));
  const auto bounds = [](ByteRange range) { return std::pair<int, int>(range.begin, range.end); };
  EXPECT_EQ(bounds(result_.uses[0].read), std::pair(20, 52));
  EXPECT_EQ(bounds(result_.uses[0].written), std::pair(0, 0));
  EXPECT_EQ(bounds(result_.uses[1].written), std::pair(8, 40));
}

TEST_P(FirmwareStreams, TakeTheDistanceOffALateArgument) {
  const Tensor y = Tensor::zeros(ints(16));
  std::vector<Argument> arguments(5, std::int64_t{0});
  arguments[1] = y;
  arguments.emplace_back(Tensor::arange(ints(17)));
  stream_.fill({.argument = 5, .length = 16, .offset = 0x80000004});
  context_.run(
      {"", stream_.drain({.descriptor = 1, .argument = 1, .length = 16}).words, arguments});
  EXPECT_EQ(values_of(y), from(2));
}

TEST_P(FirmwareStreams, MoveATransferByAWordOfTheScratchpad) {
  // Word 1 times 4 is added to the fill's address.
  stream_.add({10, 8, 0, 0}).describe({.length = 16}).add({12 | 1 << 8, 4, 0x1D004});
  stream_.write(0x1D214, 0).drain({.descriptor = 1, .argument = 1, .length = 16});
  EXPECT_EQ(run(stream_.words, {0}, {9, 3}), from(4));
  EXPECT_EQ(run(stream_.words, {0}, {9, 16}), from(17));
  EXPECT_THAT(error_of([&] { run(stream_.words, {0}, {9, 17}); }), Says("[out-of-bounds]"));
}

TEST_P(FirmwareStreams, CarryControlPacketsThatWriteAndRead) {
  const std::uint32_t read = 2 << 24 | 1 << 22;
  const Words packets = {header(0x8000),
                         40,
                         header(1 << 20 | 0x9000),
                         7,
                         8,
                         header(0x1F0F0),
                         5,
                         header(read | 1 << 20 | 0x9000),
                         header(read | 0x1F0F0),
                         header(read | 0x8000)};
  to_control_port(stream_, 10).drain({.column = 2, .descriptor = 1, .argument = 1, .length = 4});
  EXPECT_THAT(std::span(run(stream_.words, packets).data(), 4),
              ::testing::ElementsAre(7, 8, 5, 40));
  EXPECT_EQ(run({}), from(40));
  EXPECT_THAT(warnings_.texts, ::testing::IsEmpty());
}

TEST_P(FirmwareStreams, ABadControlPacketIsNamed) {
  to_control_port(stream_, 1);
  EXPECT_THAT(error_from(stream_, {0x8001}), Says("even parity"));
  EXPECT_THAT(error_from(stream_, {header(9 << 24 | 1 << 22)}), Says("packet flow with id 9"));
  EXPECT_THAT(error_from(stream_, {header(2 << 22)}), Says("operation 2", "[unsupported]"));
}

TEST_P(FirmwareStreams, ADamagedOneIsNamed) {
  const auto error_with = [&](std::size_t position, std::uint32_t word) {
    Transaction stream;
    through_worker(stream).words[position] = word;
    return error_from(stream);
  };
  EXPECT_THAT(error_with(0, 0x7F454C46), Says("does not start with the header"));
  EXPECT_THAT(error_with(0, 0x06030100), Says("are for npu1", "[mismatch]"));
  EXPECT_THAT(error_with(2, 9), Says("gives 9 operations, and it has 8"));
  EXPECT_THAT(error_with(2, 7), Says("gives 7 operations, and it has more"));
  EXPECT_THAT(error_with(3, 4000), Says("gives 4000 bytes"));
  EXPECT_THAT(error_with(3, 1 << 30), Says("the most are", "[unsupported]"));
  EXPECT_THAT(error_with(4, 77), Says("operation 1", "opcode 77"));
  EXPECT_THAT(error_with(4, 8), Says("load of a device image", "[unsupported]"));
  EXPECT_THAT(error_with(7, 0), Says("a block write, has 0 bytes"));
  EXPECT_THAT(error_from(Transaction().wait(5, 1)), Says("S2MM channel 1 of tile (5, 0)"));
  // An operation's line is its number.
  EXPECT_THAT(error_from(Transaction().add({5}).write(address_at(0, 2, 0x20000), 0)),
              Says("<instructions>:2", "program memory"));
  EXPECT_EQ(run({}), from(1));
}

TEST_P(FirmwareStreams, AWaitThatNothingEndsIsADeadlock) {
  stream_.fill({.length = 12}).drain({.descriptor = 1, .argument = 1, .length = 16});
  EXPECT_THAT(error_from(stream_), Says("'in'", "[deadlock]"));
}

}  // namespace
}  // namespace ironsand::testing
