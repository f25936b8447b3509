// The built-in operators are meant to be exported, so the device's compiler must accept them.

#include <set>

#include "bundle/sequence.hpp"
#include "compile/verdicts.hpp"
#include "ironsand/ops/operator.hpp"
#include "support/operators.hpp"

namespace ironsand::testing {
namespace {

struct OperatorCase {
  const char* name;
  Fields fields;
  /// A per-call value that varies, and what it is in the exported call.
  std::string varying = {};
  std::int64_t value = 0;
};

/// The warnings for the design with the fixed sequence that an export would hold.
std::string warnings_on_export(const OperatorCase& own, Device device) {
  Operator op(own.name, own.fields);
  if (!own.varying.empty()) op = op.with_varying({own.varying});
  ir::Design design = op.resolved(device).design().ir();
  std::vector<Scalar> numbers;
  numbers.reserve(op.definition().values().size());
  for (const PerCall* value : op.definition().values()) {
    numbers.push_back({.integer = value->varies() ? own.value : value->default_value()});
  }
  design.sequence = bundle::fixed_sequence(design, numbers);
  return warnings_of(Design(std::make_shared<ir::Design>(std::move(design))));
}

std::vector<OperatorCase> operator_cases() {
  std::vector<OperatorCase> cases;
  for (const char* name :
       {"ElementwiseAdd", "ElementwiseMul", "AXPY", "ReLU", "LeakyReLU", "Log", "Sigmoid", "Tanh",
        "SiLU", "GELU", "Exp", "Sqrt", "Cast", "ElementwiseDiv", "ElementwisePow"}) {
    cases.push_back({name, {{"size", 1'000'003}}});
  }
  cases.push_back({"Clamp", {{"size", 1 << 24}, {"low", 0.0}, {"high", 1.0}}, "valid", 70'001});
  for (const char* name :
       {"RowwiseAdd", "RowwiseMul", "RowwiseDiv", "RowwisePow", "RMSNorm", "LayerNorm"}) {
    cases.push_back({name, {{"rows", 1031}, {"tile_size", 4096}}});
  }
  cases.push_back({"RMSNorm", {{"rows", 2048}, {"tile_size", 8192}, {"weighted", true}}});
  for (const auto& [m, k, n] : std::vector<std::array<std::int64_t, 3>>{{256, 2048, 8192},
                                                                        {256, 8192, 2048},
                                                                        {256, 4096, 11008},
                                                                        {17, 1031, 3000},
                                                                        {1031, 72, 40},
                                                                        {64, 2048, 128256}}) {
    for (const int order : {0, 1, 2}) {
      cases.push_back(
          {"GEMM",
           {{"M", m}, {"K", k}, {"N", n}, {"b_col_maj", order == 1}, {"c_col_maj", order == 2}}});
    }
    cases.push_back({"GEMM", {{"M", m}, {"K", k}, {"N", n}}, "valid_m", 9});
    cases.push_back({"GEMV", {{"M", n}, {"K", k}}});
    cases.push_back({"Q4GEMM", {{"M", m}, {"K", k}, {"N", n}}});
    cases.push_back({"Q4GEMM", {{"M", m}, {"K", k}, {"N", n}}, "valid_m", 9});
    cases.push_back({"Q4GEMV", {{"M", n}, {"K", k}}});
    for (const char* name : {"Sum", "Mean", "Max", "Broadcast"})
      cases.push_back({name, {{"rows", m}, {"cols", n}}});
    cases.push_back({"Transpose", {{"M", k}, {"N", n}}});
    cases.push_back({"Softmax", {{"rows", m}, {"cols", n}}});
  }
  const auto walk = [](const Dims& dims) { return AccessPattern{0, dims}; };
  const std::vector<OperatorCase> others = {
      {"GEMM",
       {{"M", 2048}, {"K", 64}, {"N", 4096}, {"tile_m", 248}, {"tile_k", 8}, {"tile_n", 8}}},
      {"GEMM",
       {{"M", 8}, {"K", 64}, {"N", 16384}, {"tile_k", 8}, {"tile_n", 512}, {"b_col_maj", true}}},
      {"GEMM",
       {{"M", 64},
        {"K", 2048},
        {"N", 2048},
        {"input_dtype", DType::i8},
        {"output_dtype", DType::i32}}},
      {"GEMV", {{"M", 2048}, {"K", 64}, {"num_batches", 32}, {"repeat", 4}}, "valid_rows", 1031},
      {"GEMV", {{"M", 128256}, {"K", 2048}, {"feed_b", true}}},
      {"Softmax", {{"rows", 32}, {"cols", 2048}}, "valid_cols", 1031},
      {"RoPE", {{"rows", 32 * 1031}, {"cols", 64}, {"angle_rows", 1031}}},
      {"MHA", {{"num_heads", 4}, {"num_KV_heads", 2}, {"seq_pad", 2048}, {"d", 128}}},
      {"MHA",
       {{"num_heads", 2},
        {"seq_pad", 2062},
        {"d", 16},
        {"heads_interleaved", true},
        {"kv_interleaved", true}}},
      {"MHA",
       {{"num_heads", 32},
        {"num_KV_heads", 8},
        {"seq_pad", 1},
        {"kv_len", 8192},
        {"kv_interleaved", true}},
       "valid_keys",
       5000},
      {"MHA", {{"num_heads", 1}, {"seq_pad", 2048}, {"cores_per_block", 1}}},
      {"MHA", {{"num_heads", 1}, {"seq_pad", 256}, {"d", 512}, {"pv_cores", 2}}},
      {"GEMV", {{"M", 2048}, {"K", 8192}, {"coded_a", true}, {"tile_size_input", 1}}},
      {"GEMV", {{"M", 512}, {"K", 64}, {"tile_size_input", 128}}},
      {"Decode", {{"M", 2048}, {"K", 8192}}},
      {"DepthwiseConv1d", {{"rows", 1031}, {"channels", 1792}}},
      {"SelectiveScan", {{"rows", 64}, {"heads", 16}, {"head_dim", 64}, {"state_size", 128}}},
      {"Softmax",
       {{"rows", 1031}, {"cols", 4096}, {"input_dtype", DType::f32}, {"has_addend", true}}},
      {"flm.ProjectionGEMM", {{"M", 256}, {"K", 8192}, {"N", 2048}, {"precision", "high"}}},
      {"flm.ProjectionGEMM", {{"M", 256}, {"K", 2560}, {"N", 10240}, {"bfp16_b", true}}},
      {"flm.ProjectionGEMM",
       {{"M", 256}, {"K", 2048}, {"N", 2048}, {"b_col_maj", true}},
       "valid_m",
       9},
      {"flm.DequantBFP", {{"K", 12288}, {"N", 1536}}},
      {"Sample", {{"vocab", 128256}}},
      {"Transpose", {{"M", 2048}, {"N", 64}, {"num_batches", 8}}},
      {"Dequant", {{"size", 2048 * 8192}}},
      {"Gather", {{"rows", 100}, {"table_rows", 128256}, {"row", 2048}}},
      {"Copy", {{"input_buffer_size", 8 * 8192}, {"src", walk({{8, 8192}, {4096, 1}})}}},
      {"Copy", {{"input_buffer_size", 1 << 22}, {"src", walk({{8, 64}, {2048, 512}, {64, 1}})}}},
      {"Copy", {{"input_buffer_size", 1 << 22}, {"src", walk({{2062, 64}, {8, 1 << 18}, {2, 1}})}}},
      {"Copy", {{"input_buffer_size", 1 << 22}, {"src", walk({{100, 0}, {1031, 16}, {8, 1}})}}},
      {"Copy",
       {{"input_buffer_size", 1 << 22},
        {"src", walk({{8, 1 << 19}, {4096, 128}, {64, 1}})},
        {"src_bound", 1}},
       "valid",
       2062},
      {"Copy", {{"input_buffer_size", 1 << 22}, {"src", walk({{1100, 1}, {2000, 1100}})}}},
  };
  cases.insert(cases.end(), others.begin(), others.end());
  return cases;
}

TEST(BuiltInOperators, DrawNoWarningAtModelSizesOrAwkwardOnes) {
  std::set<std::string> tried;
  for (const OperatorCase& own : operator_cases()) {
    tried.insert(own.name);
    for (const Device device : {Device::npu1(), Device::npu2()}) {
      if (device == Device::npu1() && needs_npu2(Operator(own.name, own.fields))) continue;
      std::string warnings;
      const std::string error = error_of([&] { warnings = warnings_on_export(own, device); });
      EXPECT_THAT(error + warnings, ::testing::Eq("(no error)"))
          << Operator(own.name, own.fields).text() << " on " << device.name();
    }
  }
  for (const OperatorClass& kind : catalog()) EXPECT_THAT(tried, ::testing::Contains(kind.name()));
}

}  // namespace
}  // namespace ironsand::testing
