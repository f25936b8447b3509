#include <map>

#include "compile/allocation_flag.hpp"
#include "compile/verdicts.hpp"

namespace ironsand::testing {
namespace {

using enum AllocationScheme;
using ::testing::ElementsAre;

struct Wanted {
  std::int64_t bytes;
  std::optional<std::int64_t> address = {};
};

Design worker_with(const std::vector<Wanted>& buffers, AllocationScheme scheme = automatic,
                   std::int64_t stack = default_stack_bytes) {
  Program program(Device::npu2());
  const Tile tile = Tile::any(TileKind::core).with_allocation(scheme);
  for (const auto& [bytes, address] : buffers) {
    program.add(Buffer(array_of<std::int8_t>(bytes), {.tile = tile, .address = address}));
  }
  program.worker([] {}, {.tile = tile, .stack_bytes = stack});
  return program.finish();
}

std::vector<std::int64_t> addresses_of(const Design& design) {
  const auto image = compile(design.ir());
  std::vector<std::int64_t> addresses;
  addresses.reserve(image->design.buffers.size());
  for (const ir::Buffer& buffer : image->design.buffers) addresses.push_back(*buffer.address);
  return addresses;
}

TEST(Addresses, GoToTheBanksInTurnLargestFirst) {
  EXPECT_THAT(addresses_of(worker_with({{16}, {4000}, {100}, {2000}, {8}})),
              ElementsAre(0xc000, 1024, 0x8000, 0x4000, 5024));
  EXPECT_THAT(addresses_of(worker_with({{16384}, {64}})), ElementsAre(0x4000, 0x8000))
      << "the stack leaves too little of the first bank";
}

TEST(Addresses, FollowOneAnotherWhenAskedToOrWhenNoBankHasRoom) {
  EXPECT_THAT(addresses_of(worker_with({{16}, {100}}, sequential)), ElementsAre(1152, 1024));
  EXPECT_THAT(addresses_of(worker_with({{64}, {20000}})), ElementsAre(21024, 1024));
  EXPECT_THAT(addresses_of(with_allocation_scheme(worker_with({{16}, {100}}), "basic-sequential")),
              ElementsAre(1152, 1024));
  EXPECT_THAT(addresses_of(worker_with({{64, 2048}, {2000}, {8}}, sequential)),
              ElementsAre(2048, 2112, 4128));
}

TEST(Addresses, OfAMemoryTileUseEightBanksAndWords) {
  Program program(Device::npu2());
  for (int i = 0; i < 9; ++i) program.add(Buffer(ints(9 - i), {.tile = Tile(0, 1)}));
  const std::vector<std::int64_t> addresses = addresses_of(program.finish());
  EXPECT_EQ(addresses[7], 0x70000);
  EXPECT_EQ(addresses[8], 36);
}

TEST(Addresses, AndLockNumbersStartWithTheLastFifo) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(16), {.name = "a"}), out(ints(16), {.name = "b"});
  const Tile tile = add_stage(program, in.cons(), out.prod(), add_one);
  program.add(Lock(tile, {.name = "own"}));
  program.add(Lock(tile, {.name = "fixed", .id = 1}));
  program.add(Lock(Tile(0, 0), {.name = "on_shim"}));
  const auto image = compile(pipe(program, in, out, ints(16), ints(16)).ir());
  const ir::Design& design = image->design;
  std::map<std::string, std::vector<std::int64_t>> addresses, numbers;
  for (const ir::Buffer& buffer : design.buffers) {
    addresses[design.fifo_of(buffer.end).name()].push_back(*buffer.address);
  }
  for (const ir::Lock& lock : design.locks) {
    numbers[lock.end == ir::none ? lock.name : design.fifo_of(lock.end).name()].push_back(*lock.id);
  }
  EXPECT_THAT(addresses["b"], ElementsAre(1024, 0x4000));
  EXPECT_THAT(addresses["a"], ElementsAre(0x8000, 0xc000));
  EXPECT_THAT(numbers["b"], ElementsAre(0, 2));
  EXPECT_THAT(numbers["a"], ElementsAre(3, 4));
  EXPECT_THAT(numbers["own"], ElementsAre(5));
  EXPECT_THAT(numbers["on_shim"], ElementsAre(4)) << "each fifo takes two at its shim";
}

TEST(Layouts, WithAStackOverABankWarnAndStillRun) {
  const auto with_stack = [](std::int64_t bytes, AllocationScheme scheme) {
    Program program(Device::npu2());
    const ObjectFifo in(ints(16)), out(ints(16));
    add_stage(program, in.cons(), out.prod(), add_one,
              {.tile = Tile(0, 2).with_allocation(scheme), .stack_bytes = bytes});
    return pipe(program, in, out, ints(16), ints(16));
  };
  EXPECT_EQ(warnings_of(with_stack(16384, automatic)), "");
  EXPECT_EQ(warnings_of(with_stack(20480, sequential)), "");
  const Design design = with_stack(20480, automatic);
  const Warnings warnings;
  EXPECT_EQ(run_once(design).at(15), 16);
  EXPECT_THAT(warnings.texts, ElementsAre(Says("warning", "0x4000", "stack of 20480 bytes",
                                               "[memory]", "'basic-sequential'")));
  EXPECT_THAT(error_of([&] { run_once(design, {.strict = true}); }), Says("error", "[memory]"));
  EXPECT_THAT(addresses_of(design), ::testing::Each(::testing::Ge(20480)));
  EXPECT_EQ(warnings_of(worker_with({{20000}, {64}}, automatic, 20480)), "")
      << "a buffer that fits no bank makes the compiler start again, in sequence";
}

TEST(Layouts, ThatAreBankAwareKeepEachBufferInABank) {
  EXPECT_EQ(warnings_of(worker_with({{16384}}, bank_aware)), "");
  EXPECT_THAT(warnings_of(worker_with({{20000}}, bank_aware)),
              Says("no bank of 16384 bytes", "'basic-sequential'"));
  EXPECT_THAT(warnings_of(worker_with({{20000, 0x8000}}, bank_aware)), Says("end of its bank"));
  EXPECT_THAT(warnings_of(worker_with({}, bank_aware, 20000)), Says("the stack runs past"));
  EXPECT_EQ(warnings_of(worker_with({{20000, 0x8000}})), "");
}

TEST(Layouts, WithFixedAddressesGetCuresThatWork) {
  EXPECT_THAT(warnings_of(worker_with({{64, 1028}})), Says("multiple of 32", "address 0x420"));
  EXPECT_EQ(warnings_of(worker_with({{64, 0x420}})), "");

  const std::vector<Wanted> overrunning = {{20000, 0x4000}, {16384}};
  EXPECT_THAT(warnings_of(worker_with(overrunning)),
              Says("address 0x8000", "past the end of its bank", "'basic-sequential'"));
  EXPECT_EQ(warnings_of(worker_with(overrunning, sequential)), "");

  EXPECT_THAT(warnings_of(worker_with({{32, 20000}, {40000}, {10000}})),
              Says("does not go back", "leave the addresses"));
  EXPECT_EQ(warnings_of(worker_with({{32}, {40000}, {10000}})), "");

  for (const std::int64_t address : {-32, 0, 1026, 65504}) {
    EXPECT_THAT(error_of([&] { warnings_of(worker_with({{64, address}})); }), Says("cannot be at"));
  }
}

}  // namespace
}  // namespace ironsand::testing
