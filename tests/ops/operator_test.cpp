#include "ironsand/ops/operator.hpp"

#include "support/diagnostics.hpp"

namespace ironsand {
namespace {

using testing::error_of;
using testing::Says;

TEST(Operator, TunablesStayOpenUntilResolved) {
  const Operator op("AXPY", {{"size", 1 << 16}, {"scalar_factor", 2}});
  EXPECT_EQ(op.text(), "AXPY(num_channels=1, size=65536, scalar_factor=2.0)");
  EXPECT_EQ(op.field("tile_size"), FieldValue());
  EXPECT_EQ(op.resolved(Device::npu2()).get("tile_size"), 4096);
  EXPECT_EQ(op.resolved(Device::npu2()).get("num_aie_columns"), 8);
  EXPECT_EQ(op.resolved(Device::npu1()).get("num_aie_columns"), 4);
  EXPECT_EQ(op.resolved(), op.resolved());
  EXPECT_NE(op.resolved(), op.replace({{"tile_size", 64}}).resolved());
}

TEST(Operator, NamesWhatIsWrongWithItsFields) {
  const auto make = [](const char* kind, const Fields& fields) {
    return error_of([&] { Operator(kind, fields).resolved(Device::npu2()); });
  };
  EXPECT_THAT(make("Axpy", {}), Says("no operator 'Axpy'", "AXPY"));
  EXPECT_THAT(make("AXPY", {}), Says("operator_test.cpp", "needs a value for size"));
  EXPECT_THAT(make("AXPY", {{"size", 64}, {"tile", {}}}), Says("no field 'tile'", "tile_size"));
  EXPECT_THAT(make("AXPY", {{"size", 6.5}}), Says("size must be an integer, not 6.5"));
  EXPECT_THAT(make("AXPY", {{"size", 0}}), Says("size must be from 1"));
  EXPECT_THAT(make("GELU", {{"size", 64}, {"approximate", "erf"}}), Says("'tanh', 'none'"));
  EXPECT_THAT(make("SiLU", {{"size", 64}, {"num_channels", 2}}), Says("sets its num_channels"));
  EXPECT_THAT(make("Clamp", {{"size", 64}, {"low", 1}, {"high", 0}}), Says("low is above high"));
}

TEST(Operator, RefusesIllegalTunables) {
  const auto resolve = [](Fields fields, Device device = Device::npu2()) {
    fields["size"] = 1 << 14;
    return error_of([&] { Operator("AXPY", fields).resolved(device); });
  };
  EXPECT_THAT(resolve({{"tile_size", 8192}}), Says("tile_size must be from 64 to 4096"));
  EXPECT_THAT(resolve({{"tile_size", 32}}), Says("tile_size must be a multiple of 64"));
  EXPECT_THAT(resolve({{"tile_size", 192}}), Says("size must be a multiple of"));
  EXPECT_THAT(resolve({{"num_aie_columns", 8}}, Device::npu1()), Says("on npu1", "at most 4"));
  EXPECT_THAT(resolve({{"num_aie_columns", 8}, {"num_channels", 2}}), Says("at most 4 columns"));
  EXPECT_THAT(resolve({{"num_channels", 8}}), Says("a column has 4 cores"));
  EXPECT_THAT(resolve({{"tile_size", 0x7fffffff}, {"num_aie_columns", 0x7fffffff}}),
              Says("tile_size must be from"));
  EXPECT_THROW(Operator("ReLU", {{"size", 64}, {"tile_size", 48}}).resolved(), Unresolvable);
}

TEST(Operator, ChecksTheArgumentsOfACall) {
  const Operator relu("ReLU", {{"size", 64}});
  LoadedOperator loaded(relu);
  const Tensor x = Tensor::zeros(array_of<bf16>(64));
  EXPECT_THAT(error_of([&] { loaded.call({x}); }), Says("takes 2 tensors (x, y), not 1"));
  EXPECT_THAT(error_of([&] { loaded.call({x, x.cast(DType::f32)}); }), Says("not float32[64]"));
  EXPECT_THAT(error_of([&] { loaded.call({x, x}, {{"valid", 65}}); }), Says("outside 0 to 64"));
  EXPECT_THAT(error_of([&] { loaded.call({x, x}, {{"valid", 3}}); }), Says("with_varying"));
}

}  // namespace
}  // namespace ironsand
