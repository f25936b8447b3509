#include "ironsand/graph/fusion.hpp"

#include "graph/graph_support.hpp"

namespace ironsand::testing {
namespace {

Tensor fusion_values(const Shape& shape, std::uint64_t seed) {
  return Tensor::random({DType::bf16, shape}, seed, -1, 1);
}

TEST(Fusion, EveryKindKeepsTheBitsAndIsFaster) {
  const Handle matrix = weight(fusion_values({64, 32}, 1));
  const Tensor x = fusion_values({32}, 2);
  Graph graph({"x"}, [&](const Handle& vector) {
    return step("SiLU", {step("GEMV", {matrix, vector}, {{"num_aie_columns", 2}})});
  });
  const Results apart = graph(x);
  const Tensor expected = apart[0].clone();
  const Edge edge{0, "C", 1, "x"};
  for (const Profile& profile :
       {Profile().add_fusion(FusionKind::stream, {{"GEMV"}, {"SiLU"}}, {edge}),
        Profile().add_fusion(FusionKind::staged, {{"GEMV"}, {"SiLU"}}, {edge}),
        Profile().add_fusion(FusionKind::fold, {{"GEMV", {{"M", 64}}}, {"SiLU"}}, {edge}),
        Profile().add_fusion(FusionKind::merge, {{"GEMV"}, {"SiLU"}}),
        Profile().add_packing({{"GEMV"}, {"SiLU", {}, {{"tile_size", 32}}}})}) {
    graph.profile = profile;
    const CompiledGraph version = graph.compile({{"x", x.type()}});
    const Results together = version.call({x});
    EXPECT_EQ(together[0], expected) << profile.text();
    EXPECT_LT(together.predicted_nanoseconds, apart.predicted_nanoseconds) << profile.text();
    EXPECT_EQ(fusions_of(version.recording(), profile).size(), profile.fusions().size());
  }
}

// A graph starts each packed step from a load. A device does not, and neither does this.
TEST(Packing, ItsMembersRunAgainWithoutALoad) {
  const Handle gain = weight(fusion_values({32}, 1));
  Graph graph({"x", scratchpad("n")}, [&](const Handle& x, const Expression& n) {
    return step("ReLU", {step("RMSNorm", {x.first(n)}, {{"weight", gain}})});
  });
  graph.profile = Profile().add_packing({{"RMSNorm", {}, {{"num_aie_columns", 2}}}, {"ReLU"}});
  const Design packed = graph.compile({{"x", array_of<bf16>(4, 32)}}).plan()[0].op.design();
  Executable kept(packed), fresh(packed, SharedTiles());
  for (const int rows : {4, 2, 4}) {
    const Tensor x = fusion_values({128}, rows), other_gain = fusion_values({32}, 10 + rows);
    const Tensor y = Tensor::zeros(x.type()), expected = Tensor::zeros(x.type());
    kept(x, other_gain, y, rows);
    fresh(x, other_gain, expected, rows);
    EXPECT_EQ(y, expected) << rows;
  }
}

}  // namespace
}  // namespace ironsand::testing
