#include "ironsand/export/mlir.hpp"
#include "support/golden.hpp"
#include "support/golden_designs.hpp"

namespace ironsand::testing {
namespace {

TEST(Mlir, IsStable) {
  expect_golden("mlir/golden/corners.mlir", to_mlir(corner_design()));
  expect_golden("mlir/golden/fifos.mlir", to_mlir(fifo_design()));
  expect_golden("mlir/golden/explicit.mlir", to_mlir(explicit_design()));
}

TEST(Mlir, CanPinThePlacement) {
  EXPECT_THAT(to_mlir(fifo_design(), {.pin_placement = true}),
              ::testing::AllOf(Says("<CoreTile>(0, 3)"), ::testing::Not(Says("?"))));
}

}  // namespace
}  // namespace ironsand::testing
