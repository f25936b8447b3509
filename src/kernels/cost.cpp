#include "kernels/cost.hpp"

#include <algorithm>

namespace ironsand::builtin {
namespace {

double largest_array(const Declaration& declared, std::int64_t (Type::*measure)() const) {
  std::int64_t largest = 0;
  for (const Type& type : declared.kernel().parameters()) {
    if (!type.is_scalar()) largest = std::max(largest, (type.*measure)());
  }
  return static_cast<double>(largest);
}

double cycles_at(Rate rate, const PricedCall& call) {
  return call.kernel_factor * (call.declared.is_npu2() ? rate.npu2 : rate.npu1);
}

}  // namespace

double largest_array_elements(const Declaration& declared) {
  return largest_array(declared, &Type::elements);
}

Cost vector_loop(Rate rate) {
  return Cost([rate](const PricedCall& call) -> Price {
    const Declaration& declared = call.declared;
    if (declared.defines("SCALAR")) return scalar_loop()(call);
    const double stores = largest_array(declared, &Type::bytes) / (declared.is_npu2() ? 64 : 32);
    return {std::max(stores, cycles_at(rate, call) * largest_array_elements(declared) / 16)};
  });
}

Cost vector_stores() { return vector_loop({0, 0}); }

Cost scalar_loop() {
  return Cost([](const PricedCall& call) -> Price {
    const auto& parameters = call.declared.kernel().parameters();
    const bool has_floats = !parameters.empty() && is_float(parameters[0].dtype);
    return {largest_array_elements(call.declared) *
            (has_floats ? scalar_float_cycles : scalar_element_cycles)};
  });
}

Cost counted_steps(Rate rate) {
  return Cost([rate](const PricedCall& call) { return Price{0, cycles_at(rate, call)}; });
}

double peak_products(const PricedCall& call, DType input) {
  const bool is_npu2 = call.declared.is_npu2();
  if (input != DType::bf16) return (size_of(input) == 1 ? 256 : 64) * (is_npu2 ? 2 : 1);
  if (!is_npu2) return 128;
  // NPU2's matrix unit has no bf16 mode, so it converts to blocks or multiplies 32 lanes at a time.
  return call.declared.defines(bfp16_emulation_flag) ? block_products_per_cycle
                                                     : 32 / call.kernel_factor;
}

double sum_cycles(const PricedCall& call) {
  return call.product_cycles_per_sum_byte * static_cast<double>(call.declared.type(2).bytes());
}

}  // namespace ironsand::builtin
