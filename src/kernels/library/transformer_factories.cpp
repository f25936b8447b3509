#include "ironsand/kernels/transformer.hpp"

#include "core/fail.hpp"
#include "kernels/library/factory.hpp"

namespace ironsand::kernels {
namespace {

Kernel norm_kernel(const std::string& name, std::string_view file, std::int64_t size,
                   std::int64_t step, bool takes_epsilon, Location where) {
  const Factory factory(name, where);
  factory.require_multiple("tile_size", size, step);
  const Type row = factory.array(DType::bf16, {size});
  std::vector<Type> parameters = {row, row, {DType::i32}};
  if (takes_epsilon) parameters.push_back({DType::f32});
  return factory.kernel(name, file, parameters);
}

/// The flags that both kernels of sampling take, and then `own`.
std::vector<std::string> sample_flags(const Factory& factory, SampleSizes sizes, std::string own) {
  factory.require_multiple("slice_size", sizes.slice, 1);
  factory.require_multiple("k_max", sizes.k_max, 1);
  if (sizes.slice < sizes.k_max) factory.refuse("a slice must hold at least k_max logits");
  if (sizes.slice >= 1 << 24) factory.refuse("slice_size must be below 2**24");
  return {"-ffp-contract=off", "-fno-fast-math", fmt::format("-DSAMPLE_SLICE={}", sizes.slice),
          std::move(own), fmt::format("-DSAMPLE_K_MAX={}", sizes.k_max)};
}

}  // namespace

Kernel rms_norm(std::int64_t size, Location where) {
  return norm_kernel("rms_norm", "norm/rms_norm.cc", size, 1, false, where);
}
Kernel rms_norm_eps(std::int64_t size, Location where) {
  return norm_kernel("rms_norm_eps", "norm/rms_norm.cc", size, 1, true, where);
}
Kernel layer_norm(std::int64_t size, Location where) {
  return norm_kernel("layer_norm", "norm/layer_norm.cc", size, 16, false, where);
}
Kernel layer_norm_eps(std::int64_t size, Location where) {
  return norm_kernel("layer_norm_eps", "norm/layer_norm.cc", size, 16, true, where);
}

Kernel layer_norm_f32(std::int64_t size, Location where) {
  const Factory factory("layer_norm_f32", where);
  factory.require_multiple("cols", size, 16);
  const Type row = factory.array(DType::f32, {size});
  return factory.kernel("layer_norm_f32", "transformer/layer_norm_f32.cc", {row, row}, 1);
}

Kernel layer_norm_affine_cast(std::int64_t size, Location where) {
  const Factory factory("layer_norm_affine_cast", where);
  factory.require_multiple("cols", size, 16);
  return factory.kernel("layer_norm_affine_cast", "transformer/layer_norm_f32.cc",
                        {factory.array(DType::f32, {size}), factory.array(DType::f32, {2, size}),
                         factory.array(DType::bf16, {size})},
                        1);
}

Kernel rope(std::int64_t size, bool two_halves, Location where) {
  const Factory factory("rope", where);
  factory.require_multiple("tile_size", size, two_halves ? 32 : 16);
  return factory.kernel(two_halves ? "rope_two_halves" : "rope", "datamovement/rope.cc",
                        std::vector(3, factory.array(DType::bf16, {size})), 1);
}

Kernel mm_activation_epilogue(std::int64_t size, Location where) {
  const Factory factory("mm_activation_epilogue", where);
  factory.require_multiple("tile_size", size, 16);
  const Type row = factory.array(DType::f32, {size});
  return factory.kernel("mm_activation_epilogue_row", "transformer/mm_activation_epilogue.cc",
                        {row, row}, 2);
}

Kernel sample_select(SampleSizes sizes, std::int64_t chunk, Location where) {
  const Factory factory("sample_select", where);
  const auto flags = sample_flags(factory, sizes, fmt::format("-DSAMPLE_CHUNK={}", chunk));
  factory.require_multiple("chunk", chunk, 1);
  if (sizes.slice % chunk != 0) factory.refuse("chunk must divide slice_size");
  if (chunk % 2 != 0) factory.refuse("chunk must be even, since a transfer moves whole words");
  return factory.kernel("sample_select", "sample/sample_select.cc",
                        {factory.array(DType::bf16, {chunk}),
                         {DType::i32, {SampleSizes::draw_words}},
                         {DType::i32, {SampleSizes::state_words}},
                         factory.array(DType::i32, {sizes.summary_words()})},
                        0, flags);
}

Kernel sample_combine(SampleSizes sizes, std::int64_t slices, Location where) {
  const Factory factory("sample_combine", where);
  const auto flags = sample_flags(factory, sizes, fmt::format("-DSAMPLE_COLUMNS={}", slices));
  factory.require_multiple("columns", slices, 1);
  if (slices > INT32_MAX / sizes.slice) factory.refuse("a token must fit int32");
  const Type token{DType::i32, {1}};
  return factory.kernel("sample_combine", "sample/sample_combine.cc",
                        {factory.array(DType::i32, {slices, sizes.summary_words()}),
                         {DType::i32, {SampleSizes::draw_words}},
                         token,
                         token},
                        0, flags);
}

}  // namespace ironsand::kernels
