#include "design/dialect.hpp"

#include "design/ir.hpp"
#include "ironsand/design/file.hpp"
#include "support/blame.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

std::vector<ir::ConfigureTask> tasks_of(const Design& design) {
  std::vector<ir::ConfigureTask> tasks;
  ir::walk(design.ir().sequence.block, [&](const ir::Op& op) {
    if (const auto* task = op.as<ir::ConfigureTask>()) tasks.push_back(*task);
  });
  return tasks;
}

TEST(Dialect, MemcpyKeepsItsNumberBurstOffsetRepeatAndToken) {
  Program program(Device::npu2());
  const Tile shim(0, 0);
  program.shim_port("in", {shim, Direction::send});
  program.shim_port("out", {shim, Direction::receive});
  program.sequence({ints(256)}, [](Array host) {
    const TransferPattern rows(0, {{3, 0}, {1, 0}, {2, 16}, {8, 1}});
    const Descriptor descriptor{.memory = host, .pattern = rows, .number = 7, .burst_bytes = 128};
    dialect::dma_memcpy_nd("in", descriptor, {5, 0, 2, 4}, false, {});
    dialect::dma_memcpy_nd("out", descriptor, {}, false, {});
  });
  const auto tasks = tasks_of(program.finish());
  ASSERT_EQ(tasks.size(), 2U);
  const ir::Descriptor& first = tasks[0].chain.descriptors[0];
  EXPECT_TRUE(tasks[0].is_memcpy);
  EXPECT_EQ(first.number, 7);
  EXPECT_EQ(first.burst_bytes, 128);
  EXPECT_EQ(first.offset.constant, 2 * 16 + 4);
  EXPECT_EQ(tasks[0].chain.runs.constant, 3);
  EXPECT_FALSE(tasks[0].issue_token);
  EXPECT_TRUE(tasks[1].issue_token);
}

TEST(Dialect, ChainsPassOverEmptyBlocksAndComeRound) {
  const auto at = [](std::int64_t offset) { return ir::Descriptor{.offset = {offset}}; };
  const std::vector<dialect::Block<ir::Descriptor>> blocks = {{.next = 2},
                                                              {.descriptor = at(10), .next = 0},
                                                              {.descriptor = at(20), .next = 1},
                                                              {.descriptor = at(30), .next = 4},
                                                              {.next = 4}};
  const auto ring = dialect::chain_from(blocks, 0);
  ASSERT_EQ(ring.size(), 2U);
  EXPECT_EQ(ring[0].offset.constant, 20);
  EXPECT_EQ(ring[0].next, 1);
  EXPECT_EQ(ring[1].next, 0);
  const auto single = dialect::chain_from(blocks, 3);
  ASSERT_EQ(single.size(), 1U);
  EXPECT_EQ(single[0].next, ir::none);
}

TEST(Dialect, ATileKeepsItsAllocationSchemeWhicheverRequestCameFirst) {
  Program program(Device::npu2());
  program.add(Tile(0, 2));
  program.add(Tile(0, 2).with_allocation(dialect::allocation_scheme("basic-sequential", {})));
  const Design design = program.finish();
  ASSERT_EQ(design.ir().tiles.size(), 1U);
  EXPECT_EQ(design.ir().tiles[0].allocation, ir::AllocationScheme::sequential);
}

TEST(Names, AreCountedWithinTheirDesign) {
  const auto build = [] {
    const ObjectFifo unused(ints(4));
    Program program(Device::npu2());
    const ObjectFifo in(ints(4)), out(ints(4), {.name = "of0"});
    const Buffer sum(ints(4));
    add_stage(program, in.cons().forward().cons(), out.prod(),
              [&](const Array& x, const Array&) { sum[0] = x[0]; });
    program.sequence({ints(4), ints(4)}, [&](const Array& x, const Array& y) {
      in.prod().fill(x, {.wait = true});
      await_token(in.name());
      out.cons().drain(y);
    });
    return program.finish();
  };
  const Design first = build(), second = build();
  std::vector<std::string> names;
  for (const ir::Fifo& fifo : second.ir().fifos) names.push_back(fifo.name());
  EXPECT_THAT(names, ::testing::UnorderedElementsAre("of0", "of1", "of1_fwd"));
  EXPECT_EQ(second.ir().buffers[0].name, "buf_0");
  EXPECT_EQ(design_digest(first), design_digest(second));
}

TEST(Fifos, RefuseAnIndexPastTheAcquiredObjects) {
  const auto reads_past = [] {
    const ObjectFifo fifo(ints(4), {.depth = 3});
    Program(Device::npu2()).worker([&] { fifo.cons().acquire(3)[3][0] = 1; });
  };
  EXPECT_THAT(with_blamed_line(error_of(reads_past)),
              Says("acquire(3)[3]", "gave 3 objects", "no object 3", "[out-of-bounds]"));
}

}  // namespace
}  // namespace ironsand::testing
