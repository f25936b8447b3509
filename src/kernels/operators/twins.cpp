#include "kernels/operators/twins.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

#include "core/fail.hpp"

namespace ironsand::builtin {
namespace {

struct Twin {
  std::string_view header;
  std::string function;
};

std::optional<Twin> find_twin(std::string_view symbol) {
  static const std::map<std::string_view, Twin> twins = {
      {"eltwise_add_bf16_vector_size", {"elementwise", "add_sized"}},
      {"eltwise_mul_bf16_vector_size", {"elementwise", "multiply_sized"}},
      {"op_add_bf16", {"elementwise", "add"}},
      {"op_multiply_bf16", {"elementwise", "multiply"}},
      {"op_axpy_bf16", {"elementwise", "axpy"}},
      {"op_clamp_bf16", {"elementwise", "clamp"}},
      {"op_leaky_relu_bf16", {"elementwise", "leaky_relu"}},
      {"op_dequantize", {"elementwise", "dequantize"}},
      {"op_transpose_tile", {"elementwise", "transpose"}},
      {"op_tanh_bf16", {"activation", "activate<twin::tanh_of>"}},
      {"op_sigmoid_bf16", {"activation", "activate<twin::sigmoid_of>"}},
      {"op_silu_bf16", {"activation", "activate<twin::silu_of>"}},
      {"op_gelu_tanh_bf16", {"activation", "activate<twin::gelu_of>"}},
      {"op_gelu_exact_bf16", {"activation", "gelu_exact"}},
      {"op_log_f32", {"activation", "logarithm"}},
      {"op_clear", {"product", "clear"}},
      {"op_multiply_bfloat16", {"product", "multiply_tile<bfloat16, float>"}},
      {"op_multiply_int8", {"product", "multiply_tile<int8_t, int32_t>"}},
      {"op_multiply_int16", {"product", "multiply_tile<int16_t, int32_t>"}},
      {"op_store_bfloat16", {"product", "store_halves"}},
      {"op_store_float32", {"product", "store_sums<float, float>"}},
      {"op_store_int8", {"product", "store_sums<int32_t, int8_t>"}},
      {"op_store_int16", {"product", "store_sums<int32_t, int16_t>"}},
      {"op_store_int32", {"product", "store_sums<int32_t, int32_t>"}},
      {"op_matrix_vector", {"rows", "matrix_vector"}},
      {"op_norm", {"rows", "norm"}},
      {"op_weighted_norm", {"rows", "weighted_norm"}},
      {"op_rotate", {"rows", "rotate"}},
      {"op_softmax_rows", {"softmax", "softmax_rows"}},
      {"op_softmax_scan", {"softmax", "softmax_scan"}},
      {"op_softmax_block", {"softmax", "softmax_block"}},
      {"op_weigh_keys", {"softmax", "weigh_keys"}},
      {"op_invert_totals", {"softmax", "invert_totals"}},
      {"op_add_values", {"softmax", "add_values"}},
      {"op_store_attention", {"softmax", "store_attention"}},
      {"op_start_greatest", {"sample", "start_greatest"}},
      {"op_scan_greatest", {"sample", "scan_greatest"}},
      {"op_pass_greatest", {"sample", "pass_greatest"}},
      {"op_pick_token", {"sample", "pick_token"}},
  };
  if (const auto found = twins.find(symbol); found != twins.end()) return found->second;
  constexpr std::string_view setter = "set_rounding_";
  if (!symbol.starts_with(setter)) return std::nullopt;
  return Twin{"elementwise",
              fmt::format("set_rounding<aie::rounding_mode::{}>", symbol.substr(setter.size()))};
}

std::string c_type_of(const Type& type) {
  if (!type.is_scalar()) return "void*";
  if (type.dtype == DType::f32) return "float";
  if (type.dtype == DType::f64) return "double";
  if (type.dtype == DType::i1) return "bool";
  if (type.dtype == DType::index) return "int32_t";
  return fmt::format("{}{}", name_of(type.dtype), is_integer(type.dtype) ? "_t" : "");
}

}  // namespace

std::string_view twin_text(std::string_view header) {
  static const std::map<std::string_view, std::string_view> files = {
#include "twin_files.inc"
  };
  return files.at(header);
}

bool has_twin(std::string_view symbol) { return find_twin(symbol).has_value(); }

std::string twin_source(const Kernel& kernel, std::string_view name) {
  const auto twin = find_twin(kernel.symbol());
  if (!twin)
    fail(Kind::unsupported, kernel.where(), "kernel '{}' has no twin to export", kernel.symbol());
  std::vector<std::string> parameters, arguments;
  for (const Type& type : kernel.parameters()) {
    const std::string own = fmt::format("a{}", parameters.size());
    parameters.push_back(c_type_of(type) + " " + own);
    arguments.push_back(type.is_scalar() ? own : fmt::format("{{{}, {}}}", own, type.bytes()));
  }
  return fmt::format(
      "#include \"twins/{}.h\"\n\nextern \"C\" void {}({}) {{\n  twin::{}({});\n}}\n", twin->header,
      name, fmt::join(parameters, ", "), twin->function, fmt::join(arguments, ", "));
}

std::vector<std::string> twin_headers(std::string_view source) {
  constexpr std::string_view directive = "#include \"";
  std::vector<std::string> headers;
  for (std::size_t at = 0; (at = source.find(directive, at)) != std::string_view::npos;) {
    at += directive.size();
    const std::filesystem::path named = source.substr(at, source.find('"', at) - at);
    headers.push_back("twins/" + named.filename().string());
    std::ranges::move(twin_headers(twin_text(headers.back())), std::back_inserter(headers));
  }
  return headers;
}

}  // namespace ironsand::builtin
