// Sequences that drive the array through its registers, as hand-written instruction streams do.

#include "design/registers.hpp"

#include "design/ir.hpp"
#include "support/designs.hpp"
#include "timing/recorded_call.hpp"

namespace ironsand::testing {
namespace {

using Fields = std::map<std::string, std::int64_t, std::less<>>;

constexpr std::uint32_t shim_address_word = 0x1D004, core_lock = 0x1F000, core_control = 0x32000;

/// Streams run from shim (0, 0) to a tile in the given row and back, and registers do the rest.
struct RegisterWrites : ::testing::Test {
  void connect(int row) {
    program.flow({Tile(0, 0)}, {Tile(0, row)});
    program.flow({Tile(0, row)}, {Tile(0, 0)});
  }

  template <class What>
  void add(What what) {
    block.push_back({std::move(what), Location()});
  }

  void write(int row, std::uint32_t offset, std::int64_t value,
             std::int64_t mask = ir::WriteRegister::all_bits) {
    add(ir::WriteRegister{{0, row, offset}, {value}, {mask}});
  }

  void descriptor(int row, int number, Fields fields) {
    fields.insert({{"row", row}, {"bd_id", number}, {"valid_bd", 1}});
    add(ir::write_descriptor(program.device(), fields, Location()));
  }

  void push(int row, Direction direction, int number, int repeats = 0) {
    const bool is_drain = row == 0 && direction == Direction::receive;
    add(ir::PushQueue{0, row, direction, 0, {number}, {repeats}, is_drain});
  }

  void host_transfer(Direction direction, int number, Fields fields, int repeats = 0) {
    descriptor(0, number, std::move(fields));
    add(ir::PatchAddress{
        {0, 0, shim_address_word + 0x20U * number}, direction == Direction::send ? 0 : 1, {0}});
    push(0, direction, number, repeats);
  }

  /// The sequence is what has been added, and then a wait for the drain.
  Design finish(int count) {
    program.sequence({ints(count), ints(count)}, [](const Array&, const Array&) {
      await_token(Channel{Tile(0, 0), Direction::receive});
    });
    ir::Design design = program.finish().ir();
    design.sequence.block.insert(design.sequence.block.begin(), block.begin(), block.end());
    return Design(std::make_shared<ir::Design>(std::move(design)));
  }

  /// Calls twice, and expects the same values and a simulation that moves the same bytes.
  std::vector<std::int32_t> run(int count, const Options& options = {.sanitize = true}) {
    Executable executable(finish(count), options);
    std::array<std::vector<std::int32_t>, 2> values;
    for (auto& own : values) {
      const Tensor y = Tensor::zeros(ints(count));
      const Prediction time = executable(Tensor::arange(ints(count)), y).predicted_nanoseconds;
      const timing::RecordedCall& call = *timing::RecordedCall::all_in(time)[0];
      EXPECT_FALSE(time.is_extrapolated());
      EXPECT_EQ(timing::simulate(*call.model, *call.record,
                                 {.settles = call.outcome().settles, .runs_on = true})
                    .bytes_moved,
                call.record->channel_bytes);
      own = values_of(y);
    }
    EXPECT_EQ(values[0], values[1]);
    return values[0];
  }

  /// A tile receives `count` words and then sends them with the given pattern, under its lock 0.
  void relay(int row, int count, std::int64_t words_offset, Fields pattern = {}) {
    const int lock = row == 1 ? 64 : 0;
    const std::int64_t offset = row == 1 ? words_offset : 4 * words_offset;
    descriptor(row, 0,
               {{"buffer_length", count},
                {"buffer_offset", offset},
                {"lock_rel_id", lock},
                {"lock_rel_val", 1}});
    pattern.insert({{"buffer_length", count},
                    {"buffer_offset", offset},
                    {"lock_acq_enable", 1},
                    {"lock_acq_id", lock},
                    {"lock_acq_val", -1}});
    descriptor(row, 1, pattern);
    push(row, Direction::receive, 0);
    push(row, Direction::send, 1);
  }

  Warnings warnings;
  Program program{Device::npu2()};
  ir::Block block;
};

TEST_F(RegisterWrites, DescriptorsCanUseMemoryAndLocksThatAreNotDeclared) {
  connect(1);
  relay(1, 12, 0x20000, {{"d0_size", 3}, {"d0_stride", 3}, {"d1_size", 4}});
  host_transfer(Direction::receive, 0, {{"buffer_length", 12}});
  host_transfer(Direction::send, 1, {{"buffer_length", 12}});
  EXPECT_THAT(run(12), ::testing::ElementsAre(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11));
  EXPECT_THAT(warnings.texts, ::testing::IsEmpty());
}

TEST_F(RegisterWrites, ChainsRepeatAndIterate) {
  connect(2);
  relay(2, 16, 512);
  // The second descriptor of the drain is patched to start in the middle of the tensor.
  descriptor(0, 3, {{"buffer_length", 8}});
  add(ir::PatchAddress{{0, 0, shim_address_word + 0x60}, 1, {32}});
  host_transfer(Direction::receive, 2, {{"buffer_length", 8}, {"use_next_bd", 1}, {"next_bd", 3}});
  host_transfer(Direction::send, 1,
                {{"buffer_length", 4}, {"iteration_size", 1}, {"iteration_stride", 7}}, 3);
  EXPECT_EQ(run(16), tabulate(16, [](int i) { return i % 4 + i / 4 % 2 * 8; }));
}

TEST_F(RegisterWrites, ARunningDescriptorIsACopyAndAQueuedOneIsNot) {
  connect(2);
  host_transfer(Direction::send, 0, {{"buffer_length", 256}});
  host_transfer(Direction::send, 1, {{"buffer_length", 256}});
  // Nothing receives yet, so the first fill has begun and the second has not.
  add(ir::PatchAddress{{0, 0, shim_address_word}, 0, {8}});
  add(ir::PatchAddress{{0, 0, shim_address_word + 0x20}, 0, {1024}});
  relay(2, 512, 1024);
  host_transfer(Direction::receive, 2, {{"buffer_length", 512}});
  EXPECT_EQ(run(512), tabulate(512, std::identity()));
}

TEST_F(RegisterWrites, ReachBuffersLocksAndCores) {
  const Tile tile(0, 2);
  const Buffer total(ints(1), {.initial_value = Tensor::of({0}), .tile = tile, .address = 0x400});
  const Lock go(tile, {.id = 3}), full(tile), empty(tile);
  program.worker(
      [&] {
        go.acquire();
        total[0] = total[0] + 1;
        full.release();
      },
      {.tile = tile, .loop = false});
  program.flow({tile}, {Tile(0, 0)});
  program.dma({tile, Direction::send},
              {{.memory = total, .acquire = LockUse{full}, .release = LockUse{empty}, .next = 0}});
  write(2, 0x400, 0x1200);
  write(2, 0x400, 0xffff34ff, 0xf00f0);
  // The worker runs once, so a second call needs it to be reset.
  write(2, core_control, 2);
  write(2, core_control, 1);
  write(2, core_lock + 3 * 0x10, 1);
  descriptor(0, 0, {{"buffer_length", 1}});
  add(ir::PatchAddress{{0, 0, shim_address_word}, 1, {0}});
  write(0, 0x1D204, 0x80000000);
  EXPECT_THAT(run(1), ::testing::ElementsAre(0xf12f1));
}

TEST_F(RegisterWrites, AChannelResetDropsItsTasks) {
  connect(2);
  descriptor(
      2, 5,
      {{"buffer_length", 4}, {"lock_acq_enable", 1}, {"lock_acq_id", 9}, {"lock_acq_val", -1}});
  push(2, Direction::send, 5);
  write(2, 0x1DE10, 2, 2);
  write(2, 0x1DE10, 0, 2);
  relay(2, 4, 512);
  host_transfer(Direction::receive, 0, {{"buffer_length", 4}});
  host_transfer(Direction::send, 1, {{"buffer_length", 4}});
  EXPECT_EQ(run(4), tabulate(4, std::identity()));
}

TEST_F(RegisterWrites, MistakesAreNamed) {
  const auto error_after = [&](const std::function<void()>& add_operations) {
    program = Program(Device::npu2());
    block.clear();
    connect(2);
    add_operations();
    return error_of([&] { run_once(finish(4)); });
  };
  EXPECT_THAT(error_after([&] { write(2, 0x3F004, 1); }), Says("stream switch", "[unsupported]"));
  EXPECT_THAT(error_after([&] { write(2, 0x1DE00, 0x10); }), Says("compression", "[unsupported]"));
  EXPECT_THAT(error_after([&] { push(0, Direction::send, 7); }), Says("nothing has written"));
  EXPECT_THAT(error_after([&] { push(3, Direction::send, 0); }), Says("which no flow uses"));
  EXPECT_THAT(error_after([&] {
                descriptor(0, 0, {{"buffer_length", 4}});
                push(0, Direction::send, 0);
              }),
              Says("has no host buffer"));
  EXPECT_THAT(error_after([&] { host_transfer(Direction::send, 0, {{"buffer_length", 5}}); }),
              Says("reaches element 4 of host tensor 1", "[out-of-bounds]"));
  EXPECT_THAT(error_after([&] { relay(2, 4096, 15000); }), Says("past the end of its memory"));
}

TEST_F(RegisterWrites, LeaveTheUsesUnknownUnlessTheyAreInert) {
  connect(2);
  write(2, 0x340D0, 0x10000);
  const ir::Design traced = finish(4).ir();
  EXPECT_TRUE(compile(traced)->uses.is_known());

  ir::Design driven = traced;
  driven.sequence.block[0].as<ir::WriteRegister>()->at.offset = core_lock;
  const auto image = compile(driven);
  EXPECT_FALSE(image->uses.of_lock(0).has_value());
  EXPECT_EQ(image->islands.size(), 1);
}

}  // namespace
}  // namespace ironsand::testing
