#include "ironsand/kernels/elementwise.hpp"

#include "core/fail.hpp"
#include "kernels/declaration.hpp"
#include "kernels/library/factory.hpp"
#include "kernels/simd/rounding.hpp"

namespace ironsand::kernels {
namespace {

std::string_view form_name(bool vectorized) { return vectorized ? "vector" : "scalar"; }

/// The parameters of a kernel whose loop bound is written into its source.
std::vector<Type> fixed_tiles(const Factory& factory, std::int64_t size, int count) {
  if (size != builtin::fixed_tile) {
    factory.refuse(fmt::format("tile_size must be {}, which the kernel is written for, not {}",
                               builtin::fixed_tile, size));
  }
  return std::vector(count, factory.array(DType::bf16, {size}));
}

Kernel arithmetic(std::string_view name, std::int64_t size, DType dtype, bool vectorized,
                  Location where) {
  const Factory factory(name, where);
  factory.require_dtype(dtype, {DType::bf16});
  return factory.kernel(fmt::format("eltwise_{}_bf16_{}", name, form_name(vectorized)),
                        fmt::format("{}.cc", name), fixed_tiles(factory, size, 3));
}

Kernel sized_arithmetic(std::string_view name, std::string_view flag, std::int64_t size,
                        Location where) {
  const Factory factory(name, where);
  const std::string_view operation = name.substr(0, name.find('_'));
  return factory.kernel(fmt::format("eltwise_{}_bf16_vector_size", operation),
                        fmt::format("eltwise/{}.cc", operation),
                        std::vector(3, factory.array(DType::bf16, {size})), 1,
                        {fmt::format("-D{}={}", flag, size)});
}

Kernel activation(std::string_view name, const std::string& symbol, std::int64_t size, int arrays,
                  Location where, bool takes_count = false) {
  const Factory factory(name, where);
  std::vector<Type> parameters = fixed_tiles(factory, size, arrays);
  if (takes_count) parameters.push_back({DType::i32});
  return factory.kernel_in(symbol + ".o", symbol, fmt::format("{}.cc", name), parameters);
}

/// A result is as short as a transfer can be, which is 4 bytes.
Type reduced_type(DType dtype) { return {dtype, {4 / size_of(dtype)}}; }

Kernel integer_reduction(std::string_view name, std::int64_t size, DType dtype, bool vectorized,
                         Location where) {
  const Factory factory(name, where);
  factory.require_dtype(dtype, {DType::i32});
  return factory.kernel(fmt::format("{}_{}", name, form_name(vectorized)),
                        fmt::format("{}.cc", name),
                        {factory.array(dtype, {size}), reduced_type(dtype)}, 1);
}

Kernel maximum_kernel(const Factory& factory, const std::string& stem,
                      const std::vector<Type>& parameters) {
  const bool is_bf16 = parameters[0].dtype == DType::bf16;
  return factory.kernel_in("reduce_max.cc.o", is_bf16 ? stem + "_bfloat16" : stem, "reduce_max.cc",
                           parameters);
}

}  // namespace

Kernel set_rounding(Rounding mode, Location where) {
  const std::string name = builtin::rounding_names[static_cast<int>(mode)];
  return Factory("set_rounding", where)
      .kernel("set_rounding_" + name, "core/set_rounding.cc", {}, 0, {"-DROUNDING_MODE=" + name});
}

Kernel passthrough(std::int64_t size, DType dtype, Location where) {
  const Factory factory("passthrough", where);
  const Type tile = factory.array(dtype, {size});
  return factory.kernel("passThroughLine", "passThrough.cc", {tile, tile}, 1,
                        {factory.bit_width_flag(dtype)});
}

Kernel scale(std::int64_t size, DType dtype, bool vectorized, Location where) {
  const Factory factory("scale", where);
  factory.require_dtype(dtype, {DType::i16, DType::i32});
  const Type tile = factory.array(dtype, {size});
  return factory.kernel(fmt::format("vector_scalar_mul_{}", form_name(vectorized)), "scale.cc",
                        {tile, tile, {DType::i32, {1}}}, 1, {factory.bit_width_flag(dtype)});
}

Kernel reduce_add(std::int64_t size, DType dtype, bool vectorized, Location where) {
  return integer_reduction("reduce_add", size, dtype, vectorized, where);
}

Kernel reduce_min(std::int64_t size, DType dtype, bool vectorized, Location where) {
  return integer_reduction("reduce_min", size, dtype, vectorized, where);
}

Kernel reduce_max(std::int64_t size, DType dtype, bool vectorized, Location where) {
  const Factory factory("reduce_max", where);
  factory.require_dtype(dtype, {DType::i32, DType::bf16});
  return maximum_kernel(factory, fmt::format("reduce_max_{}", form_name(vectorized)),
                        {factory.array(dtype, {size}), reduced_type(dtype), {DType::i32}});
}

Kernel compute_max(DType dtype, Location where) {
  const Factory factory("compute_max", where);
  factory.require_dtype(dtype, {DType::i32, DType::bf16});
  return maximum_kernel(factory, "compute_max", std::vector(3, reduced_type(dtype)));
}

Kernel add(std::int64_t size, DType dtype, bool vectorized, Location where) {
  return arithmetic("add", size, dtype, vectorized, where);
}

Kernel mul(std::int64_t size, DType dtype, bool vectorized, Location where) {
  return arithmetic("mul", size, dtype, vectorized, where);
}

Kernel add_sized(std::int64_t size, Location where) {
  return sized_arithmetic("add_sized", "ADD_ELEMS", size, where);
}

Kernel mul_sized(std::int64_t size, Location where) {
  return sized_arithmetic("mul_sized", "MUL_ELEMS", size, where);
}

Kernel mul_add(std::int64_t size, Location where) {
  const Factory factory("mul_add", where);
  return factory.kernel("eltwise_mul_add_bf16_vector", "scale_shift.cc",
                        fixed_tiles(factory, size, 3), 1);
}

Kernel relu(std::int64_t size, Location where) {
  const Factory factory("relu", where);
  return factory.kernel("bf16_relu", "relu.cc", fixed_tiles(factory, size, 2));
}

Kernel silu(std::int64_t size, Location where) {
  return activation("silu", "silu_bf16", size, 2, where);
}
Kernel gelu(std::int64_t size, Location where) {
  return activation("gelu", "gelu_bf16", size, 2, where);
}
Kernel bf16_exp(std::int64_t size, Location where) {
  return activation("bf16_exp", "exp_bf16_1024", size, 2, where);
}
Kernel swiglu(std::int64_t size, Location where) {
  return activation("swiglu", "swiglu_bf16", size, 4, where);
}
Kernel softmax(std::int64_t size, Location where) {
  return activation("softmax", "softmax_bf16", size, 2, where, true);
}

}  // namespace ironsand::kernels
