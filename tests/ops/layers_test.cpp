// The layers of a model. tests/python/operators compares them with NumPy, on many shapes.

#include "ironsand/ops/operator.hpp"
#include "ironsand/ops/q4.hpp"
#include "kernels/operators/glue.hpp"
#include "support/diagnostics.hpp"
#include "support/operators.hpp"

namespace ironsand {
namespace {

struct LayerCase {
  const char* name;
  Fields fields;
  Values values = {};
};

const LayerCase layer_cases[] = {
    {"GEMV", {{"M", 38}, {"K", 96}}, {{"valid_rows", 21}}},
    {"GEMV", {{"M", 64}, {"K", 40}, {"num_batches", 2}, {"feed_b", false}}},
    {"GEMM", {{"M", 24}, {"K", 80}, {"N", 40}, {"tile_k", 32}}, {{"valid_k", 67}}},
    {"GEMM",
     {{"M", 32}, {"K", 16}, {"N", 16}, {"b_col_maj", true}, {"core_rows", 4}, {"tile_m", 8}}},
    {"RMSNorm", {{"rows", 4}, {"tile_size", 150}, {"weighted", true}}},
    {"LayerNorm", {{"rows", 3}, {"tile_size", 160}}},
    {"RoPE", {{"rows", 6}, {"cols", 64}, {"angle_rows", 2}}},
    {"RoPE", {{"rows", 2}, {"cols", 32}, {"two_halves", false}}},
    {"Softmax", {{"rows", 5}, {"cols", 80}}, {{"valid_cols", 59}}},
    {"Softmax", {{"rows", 2}, {"cols", 150}, {"block", 64}}},
    {"MHA", {{"num_heads", 2}, {"seq_pad", 20}, {"kv_len", 90}, {"d", 32}, {"B_q", 8}}},
    {"MHA",
     {{"num_heads", 3}, {"num_KV_heads", 1}, {"seq_len", 1}, {"kv_len", 128}},
     {{"valid_keys", 71}}},
    {"Sample", {{"vocab", 301}, {"chunk", 64}}},
    {"GEMV", {{"M", 16}, {"K", 192}, {"coded_a", true}, {"tile_size_input", 1}}},
    {"Decode", {{"M", 4}, {"K", 128}, {"rows", 2}}},
    {"DepthwiseConv1d", {{"rows", 7}, {"channels", 40}}},
    {"SelectiveScan",
     {{"rows", 5}, {"heads", 3}, {"head_dim", 4}, {"state_size", 20}},
     {{"valid", 4}}},
    {"MHA", {{"num_heads", 1}, {"seq_pad", 20}, {"d", 16}, {"B_q", 8}, {"cores_per_block", 1}}},
    {"MHA", {{"num_heads", 1}, {"seq_pad", 8}, {"d", 32}, {"pv_cores", 2}}},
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
     {{"M", 16}, {"K", 32}, {"N", 16}, {"b_col_maj", true}, {"epilogue", "sigmoid"}}},
    {"Transpose", {{"M", 30}, {"N", 17}}},
    {"Dequant", {{"size", 256}}},
    {"Sum", {{"rows", 37}, {"cols", 150}, {"block", 64}}, {{"valid_rows", 20}, {"valid_cols", 70}}},
    {"Max", {{"rows", 3}, {"cols", 5}}},
    {"Broadcast", {{"rows", 19}, {"cols", 50}, {"block", 32}}, {{"valid_rows", 6}}},
    {"Cast", {{"size", 50}, {"output_dtype", DType::u8}}},
    {"Q4GEMV", {{"M", 300}, {"K", 120}, {"tile_k", 64}}},
    {"Q4GEMM", {{"M", 24}, {"K", 128}, {"N", 256}}, {{"valid_m", 9}}},
    {"Q4GEMM", {{"M", 16}, {"K", 90}, {"N", 70}, {"c_col_maj", true}}},
};

Operator operator_of(const LayerCase& each) {
  ValueNames varying;
  for (const auto& [name, value] : each.values) varying.insert(name);
  return Operator(each.name, each.fields).with_varying(varying).resolved();
}

/// Random inputs, and zeros for the outputs.
std::vector<Tensor> operands_of(const Operator& op) {
  std::vector<Tensor> operands;
  for (const Slot* slot : op.definition().slots()) {
    if (const Shape grid = slot->type().shape;
        slot->type().dtype == DType::u8 && grid.size() == 3) {
      const Type matrix = array_of<bf16>(32 * grid[0], 32 * grid[1]);
      operands.push_back(quantize_q4(Tensor::random(matrix, 0, -3, 3)));
      continue;
    }
    const double low = is_float(slot->type().dtype) ? -3 : 0, high = low < 0 ? 3 : 64;
    operands.push_back(slot->is_read() ? testing::random_operand(*slot, low, high)
                                       : Tensor::zeros(slot->type()));
  }
  return operands;
}

TEST(Layers, MatchTheirReferencesAndSanitizeCleanly) {
  for (const LayerCase& each : layer_cases) {
    const Operator op = operator_of(each);
    const auto actual = op.arguments(operands_of(op), each.values);
    const auto expected = op.arguments(operands_of(op), each.values);
    LoadedOperator(op, {}, {.strict = true, .sanitize = true}).run(HostCall(actual));
    op.definition().reference(HostCall(expected));
    const HostCall wanted(expected);
    for (const Verdict& verdict : op.judge(wanted, HostCall(actual), wanted, *op.tolerance())) {
      EXPECT_EQ(verdict.detail, "ok") << op.text();
    }
  }
}

TEST(Layers, GiveTheSameBitsOnEveryInstructionSetAndThreadCount) {
  for (const LayerCase& each : layer_cases) {
    const Operator op = operator_of(each);
    std::vector<Tensor> first;
    int threads = 0;
    builtin::for_each_simd_target([&](std::string_view target) {
      const std::vector<Tensor> operands = operands_of(op);
      LoadedOperator(op, {}, {.threads = ++threads}).call(operands, each.values);
      if (first.empty()) first = operands;
      EXPECT_TRUE(operands == first) << op.text() << " on " << target;
    });
  }
}

TEST(Layers, ABoundOfZeroMovesNothing) {
  for (const LayerCase& each : std::initializer_list<LayerCase>{
           {"GEMV", {{"M", 64}, {"K", 64}}, {{"valid_rows", 0}}},
           {"GEMM", {{"M", 64}, {"K", 64}, {"N", 64}}, {{"valid_m", 0}}},
           {"RoPE", {{"rows", 4}, {"cols", 64}}, {{"valid_rows", 0}}},
           {"Softmax", {{"rows", 4}, {"cols", 64}}, {{"valid_rows", 0}}},
           {"MHA", {{"num_heads", 2}, {"seq_len", 64}}, {{"valid_queries", 0}}}}) {
    const Operator op = operator_of(each);
    const std::vector<Tensor> operands = operands_of(op);
    LoadedOperator(op, {}, {.strict = true, .sanitize = true}).call(operands, each.values);
    EXPECT_TRUE(operands.back() == Tensor::zeros(operands.back().type())) << op.text();
  }
}

TEST(Layers, FitADeviceOfTwoColumns) {
  for (const LayerCase& each : layer_cases) {
    const Operator op(each.name, each.fields);
    const Device device = testing::needs_npu2(op) ? Device::npu2(2) : Device::npu1(2);
    EXPECT_NO_THROW(check_fits(op.resolved(device).design())) << each.name;
  }
}

TEST(Layers, AKernelRefusesSizesThatDoNotAgree) {
  Program program;
  program.worker([] {
    builtin::call_kernel("norm", {Buffer(array_of<bf16>(64)), Buffer(array_of<bf16>(32)), 0, 1e-5});
  });
  program.sequence({}, [] {});
  EXPECT_THAT(testing::error_of([&] { Executable(program.finish())(); }),
              testing::Says("op_norm", "do not agree"));
}

}  // namespace
}  // namespace ironsand
