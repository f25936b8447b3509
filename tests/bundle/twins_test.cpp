// Each operator, with its kernels replaced by their twins and its sequence by the fixed one of a
// bundle, must give the bits that it gives as it is.

#include "kernels/operators/twins.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <set>

#include "bundle/sequence.hpp"
#include "ironsand/core/weight_formats.hpp"
#include "ironsand/kernels/elementwise.hpp"
#include "ironsand/ops/operator.hpp"
#include "ironsand/ops/q4.hpp"
#include "kernels/operators/twins/precise.h"
#include "runtime/observer.hpp"
#include "support/designs.hpp"
#include "support/golden.hpp"
#include "support/operators.hpp"

namespace ironsand::testing {
namespace {

struct TwinCase {
  const char* name;
  Fields fields;
  Values values = {};
  /// If it is not 0, one in seven elements of the first operand is this.
  float outlier = 0;
};

const Fields every_bf16 = {{"size", 1 << 16}, {"num_aie_columns", 1}};

Fields with(Fields fields, const Fields& more) {
  fields.insert(more.begin(), more.end());
  return fields;
}

Fields product_of(DType input, DType output) {
  return {{"M", 16}, {"K", 24}, {"N", 16}, {"input_dtype", input}, {"output_dtype", output}};
}

constexpr float infinity = std::numeric_limits<float>::infinity();

const TwinCase twin_cases[] = {
    {"ElementwiseAdd", every_bf16},
    {"ElementwiseMul", every_bf16, {{"valid", 40000}}},
    {"AXPY", with(every_bf16, {{"scalar_factor", -1.3}})},
    {"ReLU", every_bf16},
    {"Clamp", with(every_bf16, {{"low", -0.3}, {"high", 7.1}})},
    {"LeakyReLU", every_bf16},
    {"Tanh", every_bf16},
    {"Sigmoid", every_bf16},
    {"SiLU", every_bf16},
    {"GELU", every_bf16},
    {"GELU", with(every_bf16, {{"approximate", "none"}})},
    {"Log", with(every_bf16, {{"offset", 2.5}})},
    {"RowwiseAdd", {{"rows", 3}, {"tile_size", 64}}},
    {"RowwiseMul", {{"rows", 9}, {"tile_size", 64}}, {{"valid_rows", 2}}},
    {"GEMV", {{"M", 128}, {"K", 96}}, {{"valid_rows", 21}}},
    {"GEMM", {{"M", 24}, {"K", 80}, {"N", 40}, {"tile_k", 32}}, {{"valid_k", 67}}},
    {"GEMM", with(product_of(DType::bf16, DType::f32), {{"b_col_maj", true}})},
    {"GEMM", with(product_of(DType::bf16, DType::f32), {{"c_col_maj", true}})},
    {"GEMM", product_of(DType::i8, DType::i8)},
    {"GEMM", with(product_of(DType::i8, DType::i16), {{"b_col_maj", true}, {"c_col_maj", true}})},
    {"GEMM", product_of(DType::i16, DType::i32)},
    {"RMSNorm", {{"rows", 8}, {"tile_size", 150}, {"weighted", true}}},
    {"LayerNorm", {{"rows", 8}, {"tile_size", 160}}},
    {"RoPE", {{"rows", 6}, {"cols", 64}, {"angle_rows", 2}}},
    {"RoPE", {{"rows", 2}, {"cols", 32}, {"two_halves", false}}},
    {"Softmax", {{"rows", 64}, {"cols", 512}}, {{"valid_cols", 459}}},
    {"Softmax", {{"rows", 8}, {"cols", 150}, {"block", 64}}},
    {"Softmax", {{"rows", 8}, {"cols", 150}}, {}, -infinity},
    {"Softmax", {{"rows", 8}, {"cols", 150}, {"block", 64}}, {{"valid_cols", 70}}, -infinity},
    {"Softmax", {{"rows", 8}, {"cols", 150}}, {}, -3.3e38F},
    {"RMSNorm", {{"rows", 8}, {"tile_size", 150}}, {}, infinity},
    {"RMSNorm", {{"rows", 8}, {"tile_size", 150}}, {}, 1e30F},
    {"MHA", {{"num_heads", 1}, {"seq_pad", 16}, {"d", 16}, {"causal", true}}},
    {"MHA", {{"num_heads", 2}, {"seq_pad", 20}, {"kv_len", 90}, {"d", 32}, {"window", 50}}},
    {"MHA",
     {{"num_heads", 3}, {"num_KV_heads", 1}, {"seq_len", 1}, {"kv_len", 128}},
     {{"valid_keys", 71}}},
    {"Sample", {{"vocab", 301}, {"chunk", 64}, {"steps", 2}}, {{"row", 0}}},
    {"Sample", {{"vocab", 301}, {"chunk", 64}, {"steps", 2}}, {{"row", 4}}},
    {"GEMV", {{"M", 16}, {"K", 192}, {"coded_a", true}, {"tile_size_input", 1}}},
    {"Decode", {{"M", 4}, {"K", 128}, {"rows", 2}}},
    {"DepthwiseConv1d", {{"rows", 7}, {"channels", 40}}},
    {"SelectiveScan",
     {{"rows", 5}, {"heads", 3}, {"head_dim", 4}, {"state_size", 20}},
     {{"valid", 4}}},
    {"SelectiveScan", {{"rows", 3}, {"heads", 2}, {"head_dim", 2}, {"state_size", 32}}},
    {"Softmax", {{"rows", 3}, {"cols", 40}, {"input_dtype", DType::f32}}},
    {"Softmax",
     {{"rows", 9},
      {"cols", 32},
      {"input_dtype", DType::f32},
      {"has_addend", true},
      {"soft_cap", 2.5},
      {"window", 5},
      {"period", 8}}},
    {"flm.ProjectionGEMM",
     {{"M", 8}, {"K", 24}, {"N", 32}, {"precision", "high"}, {"epilogue", "gelu"}}},
    {"flm.ProjectionGEMM",
     {{"M", 16}, {"K", 32}, {"N", 16}, {"bfp16_b", true}, {"epilogue", "silu"}}},
    {"flm.ProjectionGEMM",
     {{"M", 16}, {"K", 32}, {"N", 16}, {"b_col_maj", true}, {"epilogue", "sigmoid"}}},
    {"flm.ProjectionGEMM",
     {{"M", 16},
      {"K", 32},
      {"N", 16},
      {"b_col_maj", true},
      {"rounding", "floor"},
      {"epilogue", "gelu"},
      {"gelu", "bf16_steps"}}},
    {"Transpose", {{"M", 30}, {"N", 17}}},
    {"Dequant", {{"size", 256}}},
    {"Exp", every_bf16},
    {"Sqrt", every_bf16},
    {"ElementwiseDiv", every_bf16},
    {"ElementwisePow", every_bf16},
    {"RowwiseDiv", {{"rows", 3}, {"tile_size", 64}}},
    {"RowwisePow", {{"rows", 3}, {"tile_size", 64}}},
    {"Sum", {{"rows", 5}, {"cols", 150}, {"block", 64}}, {{"valid_cols", 70}}},
    {"Mean", {{"rows", 4}, {"cols", 37}}, {}, infinity},
    {"Max", {{"rows", 5}, {"cols", 150}, {"block", 64}}, {{"valid_cols", 70}}, -infinity},
    {"Max", {{"rows", 9}, {"cols", 3}}, {}, std::numeric_limits<float>::quiet_NaN()},
    {"Q4GEMV", {{"M", 150}, {"K", 120}, {"tile_k", 64}}},
    {"Q4GEMM", {{"M", 24}, {"K", 128}, {"N", 60}}, {{"valid_k", 100}}},
};

/// A core's vector unit has no denormals, so inputs stay clear of making them.
bool is_tiny(double value) { return value != 0 && std::abs(value) < 0x1p-100; }

Tensor twin_operand(const Slot& slot, int seed) {
  const Type type = slot.type();
  if (slot.is_coded()) return random_operand(slot, -3, 3);
  if (slot.name() == "draws")
    return Tensor::of({0, 0, 0, 0, std::bit_cast<int>(0.8F), 20, 7, 1 << 20});
  if (slot.name() == "B" && type.dtype == DType::u8 && type.shape.size() == 1)
    return bfp16::encode(Tensor::random(array_of<float>(type.elements() / 9 * 8), seed, -3, 3));
  if (type.dtype == DType::u8 && type.shape.size() == 3)
    return quantize_q4(
        Tensor::random(array_of<bf16>(32 * type.shape[0], 32 * type.shape[1]), seed, -3, 3));
  if (type.dtype == DType::u8) return Tensor::random(type, seed, 8, 64);
  if (!is_float(type.dtype)) return Tensor::random(type, seed, -128, 128);
  Tensor tensor = Tensor::random(type, seed, -3, 3);
  if (seed == 0 && type == array_of<bf16>(1 << 16)) {
    for (int bits = 0; bits < 1 << 16; ++bits) {
      const bf16 value = bf16::from_bits(static_cast<std::uint16_t>(bits));
      if (!is_tiny(value)) tensor.values<bf16>()[bits] = value;
    }
  }
  return tensor;
}

struct SeenCall {
  std::string title;
  ir::Design design;
  std::vector<Argument> before;
  std::vector<Tensor> after;
};

/// Makes every call, and keeps each with its fixed sequence.
std::vector<SeenCall> calls_of_built_in_kernels(const Device& device) {
  std::vector<SeenCall> calls;
  std::string title;
  const Observation observation([&](const ObservedCall& call, const auto& run) {
    SeenCall seen{title, call.design.ir(), {}, {}};
    seen.design.sequence = bundle::fixed_sequence(call.design.ir(), call.numbers);
    for (const Tensor& tensor : call.tensors) {
      if (tensor) seen.before.emplace_back(tensor.clone());
    }
    run();
    for (const Tensor& tensor : call.tensors) {
      if (tensor) seen.after.push_back(tensor.clone());
    }
    calls.push_back(std::move(seen));
  });
  for (const TwinCase& each : twin_cases) {
    if (needs_npu2(Operator(each.name, each.fields)) && device == Device::npu1(2)) continue;
    ValueNames varying;
    for (const auto& [name, value] : each.values) varying.insert(name);
    const Operator op = Operator(each.name, each.fields).with_varying(varying).resolved(device);
    std::vector<Tensor> operands;
    for (const Slot* slot : op.definition().slots())
      operands.push_back(twin_operand(*slot, slot->position()).reshape(slot->device_type().shape));
    for (std::int64_t i = 0; each.outlier != 0 && i < operands[0].elements(); i += 7)
      operands[0].set(i, each.outlier);
    title = op.text();
    LoadedOperator(op).call(operands, each.values);
  }
  if (device.architecture() != current_device().architecture()) return calls;
  title = "the kernel library";
  const Type line = array_of<bf16>(64);
  run_once(one_stage(line, line,
                     [](const Array& x, const Array& y) {
                       kernels::mul_sized(64)({x, x, y, 64});
                       kernels::set_rounding(Rounding::ceil)({});
                       kernels::add_sized(64)({x, y, y, 64});
                     }),
           {}, Tensor::random(line, 1));
  return calls;
}

/// The first element that differs, where any NaN is as good as another; or -1.
std::int64_t first_difference(const Tensor& actual, const Tensor& expected) {
  for (std::int64_t i = 0; i < actual.elements(); ++i) {
    const double a = actual.at(i), e = expected.at(i);
    if ((a != e || std::signbit(a) != std::signbit(e)) && !(std::isnan(a) && std::isnan(e)))
      return i;
  }
  return -1;
}

void expect_the_bits_of_the_built_in_kernels(const Device& device) {
  std::vector<SeenCall> calls = calls_of_built_in_kernels(device);
  // One source holds them all, so that the compiler runs once.
  const fs::path shipped = source_folder / "src/kernels/operators";
  KernelSource source{.object_file = "twins.o", .include_dirs = {shipped}, .flags = {"-O1"}};
  std::vector<Kernel> all;
  for (const SeenCall& call : calls) {
    for (const Kernel& kernel : call.design.kernels) {
      if (std::ranges::count(all, kernel) > 0) continue;
      source.text += builtin::twin_source(kernel, "twin" + std::to_string(all.size()));
      all.push_back(kernel);
    }
  }
  for (SeenCall& call : calls) {
    for (Kernel& kernel : call.design.kernels) {
      const auto position = std::ranges::find(all, kernel) - all.begin();
      kernel = Kernel("twin" + std::to_string(position), kernel.parameters(), source);
    }
    // Strict, so that any finding fails: a call that the device lacks, or too large a stack.
    Executable(Design(std::make_shared<ir::Design>(call.design)),
               {.strict = true, .sanitize = true})
        .call(call.before);
    for (std::size_t i = 0; i < call.after.size(); ++i) {
      const Tensor& actual = std::get<Tensor>(call.before[i]);
      const std::int64_t at = first_difference(actual, call.after[i]);
      EXPECT_EQ(at, -1) << call.title << ": " << actual.at(at) << " for " << call.after[i].at(at);
    }
  }
}

TEST(Twins, GiveTheBitsOfTheBuiltInKernelsOnNpu1) {
  expect_the_bits_of_the_built_in_kernels(Device::npu1(2));
}

TEST(Twins, GiveTheBitsOfTheBuiltInKernelsOnNpu2) {
  expect_the_bits_of_the_built_in_kernels(Device::npu2(2));
}

TEST(Twins, TakeTheNearestSquareRootWithNoLibrary) {
  for (std::uint32_t bits = 0; bits <= 0x7f800000; bits += 0x3fc0) {
    const auto x = std::bit_cast<float>(bits);
    ASSERT_EQ(twin::precise::sqrt(x), std::sqrt(x)) << x;
  }
}

TEST(Twins, AreTestedForEveryOperatorThatHasAKernel) {
  std::set<std::string> untested;
  for (const OperatorClass& kind : catalog()) untested.insert(kind.name());
  for (const TwinCase& each : twin_cases) untested.erase(each.name);
  // DequantBFP calls a kernel of upstream's library, which has a source of its own.
  EXPECT_THAT(untested,
              ::testing::ElementsAre("Broadcast", "Cast", "Copy", "Gather", "flm.DequantBFP"));
}

}  // namespace
}  // namespace ironsand::testing
