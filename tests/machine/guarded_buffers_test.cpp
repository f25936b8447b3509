// Explicit buffers that locks guard get a fifo's threads and aliases, and no others do.

#include "compile/guarded_buffers.hpp"

#include "machine/shortcuts/plan_aliases.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

constexpr int guarded_size = 256, guarded_objects = 6;

/// How the input's ring differs from what a fifo would be.
enum class Flaw { none, spare_unit, early_release, wrong_order, set_by_sequence };

/// Two rings of two buffers, between which a worker adds one.
Design explicit_rings(Flaw flaw) {
  const Tile shim(0, 0), tile(0, 2);
  struct Ring {
    std::array<Buffer, 2> buffers;
    Lock empty, full;
  };
  const auto ring = [&](int units) {
    const auto buffer = [&] { return Buffer(ints(guarded_size), {.tile = tile}); };
    return Ring{{buffer(), buffer()}, Lock(tile, {.initial_value = units}), Lock(tile)};
  };
  const Ring in = ring(flaw == Flaw::spare_unit ? 3 : 2), out = ring(2);
  Program program(Device::npu2());
  const auto start = [&](Direction direction, const Ring& own, const Lock& take, const Lock& give) {
    std::vector<Descriptor> chain;
    for (const int i : {0, 1})
      chain.push_back({.memory = own.buffers[i],
                       .acquire = LockUse{take},
                       .release = LockUse{give},
                       .next = 1 - i});
    program.dma({tile, direction}, chain);
  };
  program.flow({shim}, {tile});
  program.flow({tile}, {shim});
  start(Direction::receive, in, in.empty, in.full);
  start(Direction::send, out, out.full, out.empty);
  program.worker(
      [&] {
        for (const int i : {0, 1}) {
          in.full.acquire();
          out.empty.acquire();
          if (flaw == Flaw::early_release) in.empty.release();
          add_one(in.buffers[flaw == Flaw::wrong_order ? 1 - i : i].array(),
                  out.buffers[i].array());
          if (flaw != Flaw::early_release) in.empty.release();
          out.full.release();
        }
      },
      {.tile = tile});
  const Type whole = ints(guarded_objects * guarded_size);
  program.sequence({whole, whole}, [&](const Array& x, const Array& y) {
    if (flaw == Flaw::set_by_sequence) in.empty.set(2);
    queue_transfer(Channel{shim, Direction::send}, x);
    queue_transfer(Channel{shim, Direction::receive}, y, {.wait = true});
  });
  return program.finish();
}

std::size_t alias_slots_of(const Image& image) {
  std::vector<std::byte> memory(image.memory_bytes);
  machine::TileArray array(image, memory.data(), {{}}, {});
  machine::plan_aliases(array);
  return array.alias_slots.size();
}

TEST(GuardedBuffers, AreSharedAndAliasedAsAFifosAre) {
  const auto image = compile(explicit_rings(Flaw::none).ir());
  EXPECT_THAT(find_guarded_buffers(*image), ::testing::ElementsAre(true, true, true, true));
  EXPECT_FALSE(image->islands.at(0).needs_order);
  EXPECT_EQ(alias_slots_of(*image), 2);
}

TEST(GuardedBuffers, GiveTheValuesOfCopiesCallAfterCall) {
  constexpr int count = guarded_objects * guarded_size;
  for (const Options& options : {Options{.threads = 2}, Options{.sanitize = true}}) {
    const Warnings warnings;
    Executable run(explicit_rings(Flaw::none), options);
    for (const int call : {1, 2, 3}) {
      const Tensor y = Tensor::zeros(ints(count));
      run(Tensor::of(tabulate(count, [&](int i) { return call * i; })), y);
      EXPECT_EQ(values_of(y), tabulate(count, [&](int i) { return call * i + 1; }));
    }
    EXPECT_THAT(warnings.texts, ::testing::IsEmpty());
  }
}

TEST(GuardedBuffers, AreNotThoseThatTwoUsersCouldHoldAtOnce) {
  for (const Flaw flaw :
       {Flaw::spare_unit, Flaw::early_release, Flaw::wrong_order, Flaw::set_by_sequence}) {
    SCOPED_TRACE(static_cast<int>(flaw));
    const auto image = compile(explicit_rings(flaw).ir());
    EXPECT_THAT(find_guarded_buffers(*image), ::testing::ElementsAre(false, false, true, true));
    EXPECT_TRUE(image->islands.at(0).needs_order);
    EXPECT_EQ(alias_slots_of(*image), 0);
  }
}

}  // namespace
}  // namespace ironsand::testing
