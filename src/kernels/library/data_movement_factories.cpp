#include "ironsand/kernels/data_movement.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "kernels/library/factory.hpp"

namespace ironsand::kernels {
namespace {

std::string definition(std::string_view name, const auto& value) {
  return fmt::format("-D{}={}", name, value);
}

void require_blocks_of_floats(std::string_view name, Location where) {
  if (current_device().architecture() != Architecture::aie2p)
    fail(Kind::unsupported, where, "{}() on NPU1: only NPU2 (aie2p) has bfp16ebs8 blocks", name);
}

}  // namespace

Kernel zero(const Shape& shape, DType dtype, bool vectorized, Location where) {
  using enum DType;
  const Factory factory("zero", where);
  factory.require_dtype(dtype, {i8, u8, i16, u16, i32, u32, f32, bf16, bfp16ebs8});
  if (shape.empty() || std::ranges::min(shape) < 1)
    factory.refuse("tile_size must be a positive integer or shape");
  const Type flat = factory.array(dtype, shape);
  const bool has_blocks = dtype == bfp16ebs8;
  if (has_blocks) require_blocks_of_floats("zero", where);
  const std::string element =
      has_blocks     ? "uint8_t"
      : dtype == f32 ? "float"
                     : fmt::format("{}{}", name_of(dtype), is_integer(dtype) ? "_t" : "");
  std::vector flags = {definition("ZERO_TYPE", element),
                       definition("TILE_SIZE", has_blocks ? flat.bytes() : flat.elements())};
  if (!vectorized) flags.emplace_back("-DZERO_SCALAR");
  return factory.kernel("zero", "zero/zero.cc", {{dtype, shape}}, 0, flags);
}

Kernel axpy(std::int64_t size, bool vectorized, Location where) {
  const Factory factory("axpy", where);
  factory.require_multiple("tile_size", size, vectorized ? 64 : 1);
  const Type tile = factory.array(DType::bf16, {size});
  return factory.kernel(vectorized ? "saxpy" : "saxpy_scalar", "datamovement/axpy.cc",
                        {tile, tile, {vectorized ? DType::f32 : DType::bf16}, tile}, 1);
}

Kernel convert_copy(std::int64_t size, Location where) {
  const Factory factory("convert_copy", where);
  factory.require_multiple("tile_size", size, 16);
  return factory.kernel("cast_f32_bf16_row", "datamovement/cast_f32_bf16.cc",
                        {factory.array(DType::f32, {size}), factory.array(DType::bf16, {size})}, 1);
}

Kernel affine_cast(std::int64_t rows, std::int64_t columns, Location where) {
  const Factory factory("affine_cast", where);
  factory.require_multiple("rows", rows, 1);
  factory.require_multiple("cols", columns, 16);
  return factory.kernel(
      "affine_cast_f32_bf16", "datamovement/affine_cast_f32_bf16.cc",
      {factory.array(DType::f32, {rows, columns}), factory.array(DType::f32, {2, columns}),
       factory.array(DType::bf16, {rows, columns})},
      2);
}

Kernel limbs_f32(std::int64_t size, Location where) {
  const Factory factory("limbs_f32", where);
  factory.require_multiple("tile_size", size, 32);
  return factory.kernel("limbs_f32", "datamovement/limbs_f32.cc",
                        {factory.array(DType::f32, {size}), factory.array(DType::bf16, {6, size})},
                        1, {definition("LIMBS_ELEMS", size)});
}

Kernel transpose(std::int64_t columns, std::int64_t rows, std::int64_t block, DType dtype,
                 Location where) {
  const Factory factory("transpose", where);
  const std::int64_t width = size_of(dtype);
  if (block != 4 && block != 8)
    factory.refuse(fmt::format("subtile must be 4 or 8, not {}", block));
  if (width != 1 && width != 2 && width != 4)
    factory.refuse(
        fmt::format("dtype must be 1, 2 or 4 bytes wide, which {} is not", name_of(dtype)));
  // The device's kernel walks strips of columns, of which `block` rows fill a vector of 128 bytes.
  const std::int64_t strip = std::max(block, std::min(columns, 128 / width / block));
  factory.require_multiple("dim_n", rows, block);
  factory.require_multiple("dim_m", columns, strip);
  factory.require_multiple("dim_m", columns, std::max(block, 16 / width));
  const Type tile = factory.array(dtype, {rows, columns});
  return factory.kernel(fmt::format("transpose_{0}x{0}", block), "datamovement/transpose.cc",
                        {tile, tile}, 0,
                        {definition("DIM_m", columns), definition("DIM_n", rows),
                         definition("BIT_WIDTH", 8 * width)});
}

Kernel expand(std::int64_t size, std::int64_t group, Location where) {
  const Factory factory("expand", where);
  factory.require_multiple("group_size", group, 32);
  factory.require_multiple("tile_size", size, group);
  const Type values = factory.array(DType::bf16, {size});
  return factory.kernel("expand_uint4_to_bfloat16", "datamovement/expand.cc",
                        {{DType::u8, {size / 2 + size / group * 2}}, values}, 0,
                        {definition("TILE_SIZE", size), definition("GROUP_SIZE", group)});
}

Kernel q4nx_dequant(Q4nxSizes sizes, Location where) {
  const Factory factory("q4nx_dequant", where);
  factory.require_multiple("m_tile", sizes.outputs, 16);
  factory.require_multiple("ct_k", sizes.run, 8);
  factory.require_multiple("group", sizes.group, 8);
  factory.require_multiple("k_tile", sizes.inputs, sizes.run);
  factory.require_multiple("k_tile", sizes.inputs, sizes.group);
  const std::int64_t count = factory.array(DType::u8, {sizes.outputs, sizes.inputs}).elements();
  require_blocks_of_floats("q4nx_dequant", where);
  return factory.kernel(
      "q4nx_dequant_bfp", "quant/q4nx_dequant.cc",
      {{DType::u8, {count / 2 + count / sizes.group * 4}},
       {DType::u8, {count / 8 * size_of(DType::bfp16ebs8)}}},
      0,
      {definition("Q4NX_M_TILE", sizes.outputs), definition("Q4NX_K_TILE", sizes.inputs),
       definition("Q4NX_GROUP", sizes.group), definition("Q4NX_CT_K", sizes.run), "-DQ4NX_S=8",
       "-DQ4NX_T=8"});
}

Kernel merge_rows(std::int64_t size, Placeholder audio, Placeholder image, Location where) {
  const Factory factory("merge_rows", where);
  factory.require_multiple("block", size, 1);
  if (audio.id == image.id) factory.refuse("audio_token and image_token must be distinct");
  if (audio.first_row < 0 || image.first_row < 0)
    factory.refuse("audio_at and vision_at must not be negative");
  const Type ids = factory.array(DType::i32, {size});
  return factory.kernel(
      "merge_rows", "datamovement/merge_rows.cc", {ids, ids}, 1,
      {definition("BLOCK", size), definition("AUDIO_TOKEN", audio.id),
       definition("IMAGE_TOKEN", image.id), definition("AUDIO_AT", audio.first_row),
       definition("VISION_AT", image.first_row)});
}

Kernel row_addresses(std::int64_t count, RowTable table, Location where) {
  const Factory factory("row_addresses", where);
  factory.require_multiple("rows", count, 1);
  factory.require_multiple("table_rows", table.rows, 1);
  factory.require_multiple("row_bytes", table.row_bytes, 4);
  if (table.low_bits < 0 || table.low_bits > 30)
    factory.refuse(fmt::format("low_bits must be from 0 to 30, not {}", table.low_bits));
  if (table.aperture < 0) factory.refuse("aperture must not be negative");
  return factory.kernel(
      "row_addresses", "datamovement/row_addresses.cc",
      {factory.array(DType::i32, {count}), factory.array(DType::u32, {2, count})}, 2,
      {definition("ROWS", count), definition("TABLE_ROWS", table.rows),
       definition("ROW_BYTES", table.row_bytes), definition("LOW_BITS", table.low_bits),
       fmt::format("-DAPERTURE={:#x}", table.aperture)});
}

}  // namespace ironsand::kernels
