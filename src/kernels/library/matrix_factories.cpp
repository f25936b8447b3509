#include "ironsand/kernels/matrix.hpp"

#include "core/fail.hpp"
#include "ironsand/device/device.hpp"
#include "kernels/library/factory.hpp"
#include "kernels/library/matmul.hpp"

namespace ironsand::kernels {
namespace {

/// "i16_i32", if the pair exists.
std::string pair_name(const Factory& factory, DType input, DType output, bool has_int8) {
  const bool widens = output == DType::i16 || output == DType::i32;
  const bool exists = input == DType::bf16 ? output == input || output == DType::f32
                      : input == DType::i8 ? has_int8 && (output == input || widens)
                                           : input == DType::i16 && widens;
  if (!exists) {
    factory.refuse(fmt::format(
        "unsupported dtypes {} to {}; it takes {}int16 to int16 or int32, and bfloat16 to bfloat16 "
        "or float32",
        name_of(input), name_of(output), has_int8 ? "int8 to int8, int16 or int32, " : ""));
  }
  return builtin::short_name(input) + "_" + builtin::short_name(output);
}

std::vector<Type> operand_types(const Factory& factory, const auto& options, std::int64_t n) {
  return {factory.array(options.input, {options.m, options.k}),
          factory.array(options.input, {options.k, n}),
          factory.array(options.output, {options.m, n})};
}

std::vector<std::string> dimension_flags(const Shape& sizes) {
  std::vector<std::string> flags;
  for (const std::int64_t size : sizes)
    flags.push_back(fmt::format("-DDIM_{}={}", "MKN"[flags.size()], size));
  return flags;
}

Kernel zero_for(const Factory& factory, const Kernel& product, const std::string& stem) {
  const Type& result = product.parameters()[2];
  return factory.sibling(product, stem + builtin::short_name(result.dtype), {result});
}

}  // namespace

Matmul mm(const MatmulOptions& options, Location where) {
  const Factory factory("mm", where);
  const Architecture architecture = current_device().architecture();
  const std::string pair = pair_name(factory, options.input, options.output, true);
  std::vector<std::string> flags = dimension_flags({options.m, options.k, options.n});
  flags.push_back("-D" + pair + "_ONLY");
  if (options.b_column_major) flags.emplace_back("-DB_COL_MAJ");
  if (options.c_column_major) flags.emplace_back("-DC_COL_MAJ");
  if (options.through_bfp16 && architecture == Architecture::aie2p &&
      options.input == DType::bf16) {
    flags.push_back(fmt::format("-D{}", builtin::bfp16_emulation_flag));
  }
  const std::string form = options.vectorized ? "" : "scalar_";
  const Kernel product = factory.kernel("matmul_" + form + pair, "mm.cc",
                                        operand_types(factory, options, options.n), 0, flags);
  return {product, zero_for(factory, product, "zero_" + form),
          builtin::mac_dims_of(architecture, options.input, options.through_bfp16)};
}

Matvec mv(const MatvecOptions& options, Location where) {
  const Factory factory("mv", where);
  if (options.input != DType::i16 || options.output != DType::i32) {
    factory.refuse(fmt::format("only int16 to int32 is supported, not {} to {}",
                               name_of(options.input), name_of(options.output)));
  }
  const std::string form = options.vectorized ? "vectorized_" : "scalar_";
  const Kernel product =
      factory.kernel("matvec_" + form + "i16_i32", "mv.cc", operand_types(factory, options, 1), 0,
                     dimension_flags({options.m, options.k}));
  return {product, zero_for(factory, product, "zero_" + form)};
}

CascadeMatmul cascade_mm(const CascadeMatmulOptions& options, Location where) {
  const Factory factory("cascade_mm", where);
  const std::string pair = pair_name(factory, options.input, options.output, false);
  const auto symbol = [&](std::string_view role) {
    return fmt::format("matmul_scalar_cascade_{}_{}", role, pair);
  };
  const std::vector<Type> operands = operand_types(factory, options, options.n);
  const Kernel last = factory.kernel(symbol("get_only"), "cascade_mm.cc", operands, 0,
                                     dimension_flags({options.m, options.k, options.n}));
  return {factory.sibling(last, symbol("put_only"), operands),
          factory.sibling(last, symbol("put_get"), operands), last,
          zero_for(factory, last, "zero_scalar_")};
}

}  // namespace ironsand::kernels
