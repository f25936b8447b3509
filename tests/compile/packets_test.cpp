#include "compile/verdicts.hpp"

namespace ironsand::testing {
namespace {

/// One sender, with a packet flow for each id to the port at the same position.
std::string verdict_on_fan(const Tile& sender, const std::vector<int>& ids,
                           const std::vector<Port>& targets) {
  Program program(Device::npu2());
  for (std::size_t i = 0; i < ids.size(); ++i) program.packet_flow(ids[i], {sender}, {targets[i]});
  return warnings_of(program.finish());
}

TEST(PacketRules, AreFourToAPortAndMatchBlocksOfIds) {
  const Tile shim(0, 0);
  std::vector<Port> column;
  column.reserve(8);
  for (int i = 0; i < 8; ++i) column.push_back({Tile(0, 2 + i / 2), i % 2});
  EXPECT_EQ(verdict_on_fan(shim, {0, 1, 2, 3, 4, 5, 6, 7}, column), "");
  EXPECT_THAT(verdict_on_fan(shim, {1, 2, 0, 3, 4, 5}, column),
              Says("switch of tile (0, 2)", "its 4 rules", "[routing]", "DMA 0 takes id 1",
                   "takes ids 0, 3, 4, 5", "from one block"));
  EXPECT_EQ(verdict_on_fan(shim, {1, 2, 8, 9, 10, 11}, column), "");
}

TEST(PacketRules, DependOnWhereThePathsPart) {
  std::vector<Port> cores;
  cores.reserve(7);
  for (int i = 0; i < 7; ++i) cores.push_back({Tile(i / 4, 2 + i % 4)});
  const std::vector ids = {1, 2, 3, 4, 5, 6, 7};
  EXPECT_THAT(verdict_on_fan(Tile(0, 0), ids, cores), Says("switch of tile (0, 0)"));
  EXPECT_EQ(verdict_on_fan(Tile(0, 1), ids, cores), "");
}

TEST(PacketFlows, ReturnOnlyToTheChannelThatTheyLeft) {
  const Tile core(1, 3);
  EXPECT_EQ(verdict_on_fan(core, {3}, {{core, 0}}), "");
  EXPECT_THAT(verdict_on_fan(core, {3}, {{core, 1}}), Says("back to its input channel 1", "same"));
}

TEST(PacketFlows, ShareAWireOnlyOnTheWayToOneReceiver) {
  const auto downward = [](bool merge) {
    Program program(Device::npu2(1));
    const Tile memory(0, 1);
    for (int i = 0; i < 3; ++i) program.flow({Tile(0, 2 + i / 2), i % 2}, {memory, i});
    program.packet_flow(1, {Tile(0, 4)}, {{memory, 4}});
    program.packet_flow(2, {Tile(0, 5)}, {{memory, merge ? 4 : 5}});
    return warnings_of(program.finish());
  };
  EXPECT_EQ(downward(true), "");
  EXPECT_THAT(downward(false), Says("too few wires", "[routing]"));
}

TEST(Traces, NeedAShimChannel) {
  const auto leaving_by = [](int column) {
    Program program(Device::npu2());
    const Tile core = program.worker([] {}, {.tile = Tile(0, 2)});
    for (const int channel : {0, 1}) program.flow({core, channel}, {Tile(0, 0), channel});
    program.enable_trace({.egress_column = column});
    return warnings_of(program.finish());
  };
  EXPECT_THAT(leaving_by(0), Says("shim tile (0, 0)", "[channels]", "egress_shim_col=1"));
  EXPECT_EQ(leaving_by(1), "");
}

}  // namespace
}  // namespace ironsand::testing
