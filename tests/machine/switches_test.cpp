#include "ironsand/design/switches.hpp"

#include "ironsand/design/read_mlir.hpp"
#include "ironsand/export/mlir.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

/// Shim 0 sends into its switch by South 3. Shim 1 receives from West 0 and West 1, on the DMA
/// channel of the same number. Each test sets the rest of shim 0's switch.
struct SwitchesByHand : ::testing::Test {
  /// Sends the halves of a tensor, as the packets `ids`, and drains each channel into a half.
  Design design_with(const SwitchSettings& settings, const std::vector<int>& ids = {}) {
    const Tile left(0, 0), right(1, 0);
    Program program(Device::npu2());
    program.set_switch(left, {.is_multiplexer = true, .connections = {{{"DMA", 0}, {"North", 3}}}});
    program.set_switch(left, settings);
    program.set_switch(right,
                       {.connections = {{{"West", 0}, {"South", 2}}, {{"West", 1}, {"South", 3}}}});
    program.set_switch(right,
                       {.is_multiplexer = true,
                        .connections = {{{"North", 2}, {"DMA", 0}}, {{"North", 3}, {"DMA", 1}}}});
    program.sequence({ints(4), ints(4)}, [&](const Array& x, const Array& y) {
      const auto half = [](int which) { return AccessPattern::run(2 * which, 2); };
      if (ids.empty()) queue_transfer(Channel{left, Direction::send}, x, {.pattern = half(1)});
      for (int i = 0; i < std::ssize(ids); ++i)
        queue_transfer(Channel{left, Direction::send}, x,
                       {.pattern = half(i), .packet = Packet{ids[i]}});
      for (const int channel : {0, 1})
        queue_transfer(Channel{right, Direction::receive, channel}, y,
                       {.pattern = half(channel), .wait = true});
    });
    return program.finish();
  }

  std::string error_with(const SwitchSettings& settings) {
    return error_of([&] { run_once(design_with(settings), {.strict = true}); });
  }

  SwitchSettings::Port in{"South", 3}, first{"East", 0}, second{"East", 1};
};

TEST_F(SwitchesByHand, TwoConnectionsBroadcast) {
  const Design design = design_with({.connections = {{in, first}, {in, second}}});
  EXPECT_THAT(values_of(run_once(design, {.strict = true})), ::testing::ElementsAre(2, 3, 2, 3));
}

TEST_F(SwitchesByHand, APacketFollowsItsFirstRule) {
  const Design design = design_with({.rules = {{in, 0x1F, 5, {0, 1}}, {in, 0x1C, 4, {0, 0}}},
                                     .outputs = {{first, {{0, 0}}}, {second, {{0, 1}}}}},
                                    {5, 6});
  const Design read = read_mlir(to_mlir(design)).design();
  EXPECT_EQ(to_mlir(read), to_mlir(design));
  for (const Design& own : {design, read})
    EXPECT_THAT(values_of(run_once(own, {.strict = true})), ::testing::ElementsAre(2, 3, 0, 1));
}

TEST_F(SwitchesByHand, MistakesAreNamed) {
  EXPECT_THAT(error_with({.connections = {{in, {"East", 7}}}}), Says("cannot be connected"));
  EXPECT_THAT(error_with({.connections = {{in, first}, {{"North", 0}, first}}}),
              Says("East 0 of the switch of tile (0, 0) is given two sources"));
  EXPECT_THAT(error_with({.connections = {{in, {"East", 2}}}}), Says("connect West 2"));
  EXPECT_THAT(error_with({.rules = {{in, 0, 0, {6, 0}}}}), Says("no amsel<6> (0)"));
  EXPECT_THAT(error_with({.rules = std::vector(5, SwitchSettings::Rule{in})}), Says("more than 4"));
  EXPECT_THAT(error_with({.connections = {{in, first}}, .rules = {{in}}}), Says("has both"));
  EXPECT_THAT(error_with({.outputs = {{first, {{0, 0}, {1, 0}}}}}), Says("only one arbiter"));
}

}  // namespace
}  // namespace ironsand::testing
