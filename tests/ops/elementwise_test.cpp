#include <cmath>
#include <random>

#include "design/ir.hpp"
#include "ironsand/ops/operator.hpp"
#include "kernels/registry.hpp"
#include "support/diagnostics.hpp"

namespace ironsand {
namespace {

Verdict device_against_reference(const Operator& op, const std::vector<Tensor>& inputs) {
  std::vector<Tensor> operands = inputs;
  operands.push_back(Tensor::full({DType::bf16, inputs[0].shape()}, 77));
  LoadedOperator(op).call(operands);
  return compare(operands.back(), op.reference(inputs)[0], op.tolerance());
}

TEST(Elementwise, ActivationsMatchTheirReferencesOnEveryBf16) {
  const Tensor every =
      Tensor::arange(array_of<std::uint16_t>(1 << 16)).view(0, array_of<bf16>(1 << 16));
  const std::pair<const char*, Fields> cases[] = {
      {"SiLU", {}},      {"Sigmoid", {}},
      {"Tanh", {}},      {"GELU", {}},
      {"ReLU", {}},      {"GELU", {{"approximate", "none"}}},
      {"LeakyReLU", {}}, {"Clamp", {{"low", -0.3}, {"high", 7}}}};
  for (auto [name, fields] : cases) {
    fields["size"] = every.elements();
    const Operator op(name, fields);
    EXPECT_EQ(device_against_reference(op, {every}).detail, "ok") << op.text();
  }
}

TEST(Elementwise, SiluIsCloseToTheTrueFunction) {
  const Tensor x = Tensor::arange(array_of<bf16>(512), -8, 1.0 / 32);
  const Tensor y = Operator("SiLU", {{"size", 512}}).reference({x})[0];
  for (int i = 0; i < 512; ++i) EXPECT_NEAR(y.at(i), x.at(i) / (1 + std::exp(-x.at(i))), 0.04);
}

TEST(Elementwise, EveryInstructionSetGivesTheSameBits) {
  const Type type = array_of<bf16>(1002);
  const auto any_bits = [&](int seed) {
    return Tensor::random(array_of<std::uint16_t>(1002), seed, 0, 1 << 16).view(0, type);
  };
  const Tensor a = any_bits(1), b = any_bits(2);
  for (const char* name : {"ElementwiseAdd", "ElementwiseMul", "AXPY"}) {
    const Operator op(name, {{"size", 1002}});
    Tensor first;
    builtin::for_each_simd_target([&](std::string_view target) {
      const Tensor y = Tensor::zeros(type);
      LoadedOperator(op).call({a, b, y});
      if (!first) first = y;
      EXPECT_TRUE(y == first) << name << " on " << target;
    });
    EXPECT_EQ(compare(first, op.reference({a, b})[0], op.tolerance()).detail, "ok") << name;
  }
}

TEST(Elementwise, TunablesShapeTheDesign) {
  const Operator op(
      "ElementwiseAdd",
      {{"size", 6144}, {"tile_size", 512}, {"num_aie_columns", 3}, {"num_channels", 2}});
  const Design design = op.design();
  EXPECT_EQ(design.ir().cores.size(), 6);
  EXPECT_EQ(design.kernels().at(0).parameters().at(0), array_of<bf16>(512));
}

TEST(Elementwise, AnySizeFitsBothDevices) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 16; ++trial) {
    const Device device = trial % 2 == 0 ? Device::npu1() : Device::npu2();
    const std::int64_t size = 1 + random() % (trial < 8 ? 200 : 40000);
    const Tensor a = Tensor::random(array_of<bf16>(size), trial, -4, 4);
    const Operator op = Operator("AXPY", {{"size", size}}).resolved(device);
    EXPECT_EQ(device_against_reference(op, {a, a}).detail, "ok") << op.text();
  }
}

TEST(Elementwise, RowsOfAnyLengthMeetTheirRow) {
  for (const auto& [rows, length] : {std::pair{1, 1}, {8, 5}, {6, 4096}, {7, 10000}, {4, 8209}}) {
    const Operator op("RowwiseMul", {{"rows", rows}, {"tile_size", length}});
    const Tensor x = Tensor::random(array_of<bf16>(rows, length), 1, -2, 2);
    const Tensor row = Tensor::random(array_of<bf16>(length), 2, -2, 2);
    EXPECT_EQ(device_against_reference(op, {x, row}).detail, "ok") << op.text();
  }
}

TEST(Elementwise, ABoundLimitsTheWork) {
  const Operator op("ReLU", {{"size", 1024}, {"tile_size", 64}, {"num_aie_columns", 2}});
  LoadedOperator loaded(op.with_varying({"valid"}));
  for (const auto& [valid, written] : {std::pair{0, 0}, {1, 128}, {129, 256}, {1024, 1024}}) {
    const Tensor y = Tensor::zeros(array_of<bf16>(1024));
    loaded.call({Tensor::full(y.type(), 1), y}, {{"valid", valid}});
    for (int i = 0; i < 1024; ++i) ASSERT_EQ(y.at(i), i < written ? 1 : 0) << valid << " " << i;
  }
}

}  // namespace
}  // namespace ironsand
