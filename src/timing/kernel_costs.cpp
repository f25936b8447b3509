#include "timing/kernel_costs.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include "core/fail.hpp"
#include "kernels/library/matmul.hpp"
#include "kernels/registry.hpp"

namespace ironsand::timing {
namespace {

using builtin::Declaration;
using Numbers = std::vector<std::optional<std::int64_t>>;

/// A pass of a scalar loop that loads, multiplies and stores, and one that only adds products.
constexpr double scalar_element_cycles = 12, scalar_product_cycles = 6;
/// Scalar floats are library calls.
constexpr double scalar_float_cycles = 40;
constexpr std::int64_t most_stated_cycles = 1'000'000'000'000;

/// Cycles on NPU1 and on NPU2, by the rules that aie_api/detail/work.hpp counts with.
struct Rate {
  std::string_view prefix;
  double npu1, npu2;
};

/// For 16 elements of the largest array. The first prefix that fits is taken.
constexpr auto library_rates = std::to_array<Rate>({
    {"gelu_bf16", 65, 32},
    {"silu_bf16", 50, 17},
    {"swiglu_bf16", 59, 26},
    {"exp_bf16", 35, 5},
    {"softmax_bf16", 39, 10},
    {"eltwise_add", 6, 6},
    {"eltwise_mul", 3, 3},
    {"bf16_relu", 1, 1},
    {"reduce_", 2, 2},
    {"vector_scalar_mul", 2, 2},
    {"bitwise", 0.5, 0.5},
    {"threshold", 1, 1},
    {"addWeighted", 1, 1},
    {"rgba2hue", 4, 4},
    {"rgba2gray", 1, 1},
    {"gray2rgba", 1, 1},
    {"filter2d", 6, 6},
});

/// The operators' kernels count a cycle for 16 elements of each step that they take. These take
/// longer over a step.
constexpr auto operator_rates = std::to_array<Rate>({
    {"op_gelu", 65, 32},
    {"op_silu", 50, 17},
    {"op_sigmoid", 47, 14},
    {"op_tanh", 35, 4},
    {"op_log", 150, 150},
    {"op_softmax", 10, 2.5},
    {"op_add_bf16", 6, 3},
    {"op_multiply_bf16", 3, 1.5},
    {"op_axpy", 5, 2.5},
    {"op_leaky_relu", 4, 2},
    {"op_dequantize", 6, 3},
    {"op_norm", 3, 1.5},
    {"op_weighted_norm", 4, 2},
    {"op_rotate", 4, 2},
    {"op_matrix_vector", 2, 1},
    {"op_weigh_keys", 1, 2},
    {"op_add_values", 0.5, 2},
});

std::optional<double> rate_in(std::span<const Rate> rates, const Declaration& declared) {
  const auto rate = std::ranges::find_if(
      rates, [&](const Rate& own) { return declared.kernel().symbol().starts_with(own.prefix); });
  if (rate == rates.end()) return std::nullopt;
  return declared.is_npu2() ? rate->npu2 : rate->npu1;
}

/// Of the matrix unit, in a cycle.
double peak_products(const Declaration& declared, DType input, const ChipTable& chip) {
  if (input != DType::bf16) return (size_of(input) == 1 ? 256 : 64) * (declared.is_npu2() ? 2 : 1);
  if (!declared.is_npu2()) return 128;
  // NPU2 has no such mode, so it converts to blocks, or multiplies 32 lanes at a time.
  return declared.defines(builtin::bfp16_emulation_flag) ? 170 : 32 / chip.kernel_factor;
}

double largest_array(const Declaration& declared, std::int64_t (Type::*measure)() const) {
  std::int64_t largest = 0;
  for (const Type& type : declared.kernel().parameters()) {
    if (!type.is_scalar()) largest = std::max(largest, (type.*measure)());
  }
  return static_cast<double>(largest);
}

double sum_cycles(const Declaration& declared, const ChipTable& chip) {
  return chip.product_cycles_per_sum_byte * static_cast<double>(declared.type(2).bytes());
}

double matrix_cycles(const Declaration& declared, bool is_scalar, const ChipTable& chip) {
  const auto elements = [&](int i) { return static_cast<double>(declared.type(i).elements()); };
  const auto m = declared.number("DIM_M"), k = declared.number("DIM_K"),
             n = declared.number("DIM_N");
  const double products = m && k && n ? static_cast<double>(*m) * static_cast<double>(*k * *n)
                                      : std::sqrt(elements(0) * elements(1) * elements(2));
  const DType input = declared.type(0).dtype;
  if (is_scalar) return products * (is_float(input) ? scalar_float_cycles : scalar_product_cycles);
  return products / peak_products(declared, input, chip) + sum_cycles(declared, chip);
}

/// Every weight meets every pixel of a row. The first number is the row's width.
double convolution_cycles(const Declaration& declared, const Numbers& numbers, bool is_scalar,
                          const ChipTable& chip) {
  const auto& parameters = declared.kernel().parameters();
  const std::string& symbol = declared.kernel().symbol();
  const auto first = std::ranges::find_if(parameters, &Type::is_scalar) - parameters.begin();
  const auto number = [&](int i) {
    return static_cast<double>(std::max<std::int64_t>(numbers[first + i].value_or(32), 1));
  };
  const auto has = [&](std::string_view part) { return symbol.find(part) != symbol.npos; };
  double products = number(0) * number(1);
  if (has("dk14")) {
    products *= 14 * number(2);
  } else if (has("partial_width")) {
    // Seven pixels and eight outputs, from half of the inputs.
    products = 7 * 8 * number(1) / 2;
  } else if (has("dk3")) {
    products *= 9 * (has("_dw_") || has("out_split") ? 1 : number(2)) / (has("stride2") ? 2 : 1);
  } else {
    products *= number(2);
  }
  if (is_scalar) return products * scalar_product_cycles;
  // Each product of blocks needs a load and a shuffle of its own.
  return 2 * chip.kernel_factor * products / peak_products(declared, DType::i8, chip);
}

double library_cycles(const Declaration& declared, const Numbers& numbers, const ChipTable& chip) {
  const std::string& symbol = declared.kernel().symbol();
  const auto has = [&](std::string_view part) { return symbol.find(part) != symbol.npos; };
  const bool is_scalar =
      declared.defines("SCALAR") || (has("_scalar") && symbol != "vector_scalar_mul_vector");
  if (symbol.starts_with("matmul_")) return matrix_cycles(declared, is_scalar, chip);
  if (has("conv2d")) return convolution_cycles(declared, numbers, is_scalar, chip);
  const double elements = largest_array(declared, &Type::elements);
  if (symbol.starts_with("matvec_"))
    return elements * (is_scalar ? scalar_product_cycles : chip.kernel_factor / 8);
  if (is_scalar) {
    if (symbol.starts_with("zero_")) return elements;
    return elements *
           (is_float(declared.type(0).dtype) ? scalar_float_cycles : scalar_element_cycles);
  }
  // Nothing is quicker than its stores.
  const double stores = largest_array(declared, &Type::bytes) / (declared.is_npu2() ? 64 : 32);
  const double rate = rate_in(library_rates, declared).value_or(0);
  return std::max(stores, chip.kernel_factor * rate * elements / 16);
}

KernelCost operator_cost(const Declaration& declared, const ChipTable& chip) {
  const std::string& symbol = declared.kernel().symbol();
  if (symbol == "op_multiply_bfloat16" || symbol.starts_with("op_multiply_int")) {
    const DType input = declared.type(0).dtype;
    const double counted_products = size_of(input) == 1 ? 256 : 64;
    return {sum_cycles(declared, chip), counted_products / peak_products(declared, input, chip)};
  }
  return {0, chip.kernel_factor * rate_in(operator_rates, declared).value_or(1)};
}

std::optional<double> stated_cycles(const Declaration& declared) {
  const Kernel& kernel = declared.kernel();
  for (const std::string& name :
       {"IRONSAND_CYCLES_" + kernel.symbol(), std::string("IRONSAND_CYCLES")}) {
    const auto text = declared.definition(name);
    if (!text) continue;
    std::int64_t cycles = -1;
    const char *start = text->data(), *end = start + text->size();
    if (std::from_chars(start, end, cycles).ptr != end || cycles < 0 ||
        cycles > most_stated_cycles) {
      fail(Kind::signature, kernel.where(),
           "kernel '{}' has -D{}={}; it must be a whole number of cycles from 0 to {}",
           kernel.symbol(), name, *text, most_stated_cycles);
    }
    return static_cast<double>(cycles);
  }
  return std::nullopt;
}

}  // namespace

KernelCost cost_of(const Kernel& kernel, bool is_builtin, const Numbers& numbers,
                   const ChipTable& chip) {
  const Declaration declared(kernel, chip.architecture);
  if (const auto cycles = stated_cycles(declared)) return {*cycles};
  if (!is_builtin) return {chip.call_cycles, 1, true};
  KernelCost cost = kernel.symbol().starts_with("op_")
                        ? operator_cost(declared, chip)
                        : KernelCost{library_cycles(declared, numbers, chip)};
  cost.fixed += chip.call_cycles;
  return cost;
}

}  // namespace ironsand::timing
