// The kernels of upstream's later releases that fill, convert, unpack and rearrange a tile.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <string_view>

#include "kernels/library/families.hpp"
#include "kernels/library/later_release.hpp"

namespace ironsand::builtin {
namespace {

KernelFunction fill_with_zeros(const Declaration& declared) {
  const std::map<std::string_view, std::int64_t> widths = {
      {"int8_t", 1},   {"uint8_t", 1}, {"int16_t", 2},  {"uint16_t", 2},
      {"bfloat16", 2}, {"int32_t", 4}, {"uint32_t", 4}, {"float", 4}};
  const auto width = widths.find(declared.definition("ZERO_TYPE").value_or(""));
  if (width == widths.end())
    declared.refuse(Kind::signature, "needs -DZERO_TYPE with a type such as int32_t or bfloat16");
  const std::int64_t bytes = declared.required_size("TILE_SIZE") * width->second;
  declared.require<std::uint8_t>(0, bytes);
  return [bytes](CoreContext&, const Scalar* arguments) {
    std::memset(arguments[0].pointer, 0, bytes);
  };
}

Price zero_fill_price(const PricedCall& call) {
  // Scalar code stores one element in a cycle.
  if (call.declared.defines("ZERO_SCALAR")) return {largest_array_elements(call.declared)};
  return vector_stores()(call);
}

HostCode scaled_sum(std::int64_t step) {
  const auto make = [step](const Declaration& declared) -> KernelFunction {
    return [=](CoreContext& core, const Scalar* arguments) {
      const std::int64_t count = count_in_steps(declared, arguments[4], step);
      const bf16 *x = declared.array<bf16>(arguments, 0, count),
                 *y = declared.array<bf16>(arguments, 1, count);
      bf16* z = declared.array<bf16>(arguments, 3, count);
      const float factor = stored_bf16(static_cast<float>(arguments[2].real), core.rounding);
      for (std::int64_t i = 0; i < count; ++i)
        z[i] = stored_bf16(factor * flush_denormal(x[i]) + flush_denormal(y[i]), core.rounding);
    };
  };
  return {{Role::in, Role::in, Role::real, Role::out, Role::integer}, make};
}

KernelFunction cast_to_bf16(const Declaration& declared) {
  return [declared](CoreContext&, const Scalar* arguments) {
    const std::int64_t count = count_in_steps(declared, arguments[2], 16);
    const float* x = declared.array<float>(arguments, 0, count);
    bf16* y = declared.array<bf16>(arguments, 1, count);
    for (std::int64_t i = 0; i < count; ++i) y[i] = narrow_one(x[i], Rounding::conv_even);
  };
}

KernelFunction affine_to_bf16(const Declaration& declared) {
  return [declared](CoreContext&, const Scalar* arguments) {
    const std::int64_t columns = count_in_steps(declared, arguments[4], 16);
    const float *factors = declared.array<float>(arguments, 1, 2 * columns),
                *terms = factors + columns;
    const std::int64_t count = int_of(arguments[3]) * columns;
    const float* x = declared.array<float>(arguments, 0, count);
    bf16* y = declared.array<bf16>(arguments, 2, count);
    for (std::int64_t start = 0; start < count; start += columns) {
      for (std::int64_t i = 0; i < columns; ++i) {
        const float product = aie::detail::float_steps::times(x[start + i], factors[i]);
        y[start + i] = stored_bf16(product + terms[i], Rounding::conv_even);
      }
    }
  };
}

KernelFunction split_into_limbs(const Declaration& declared) {
  return [declared, fixed = declared.number("LIMBS_ELEMS")](CoreContext&, const Scalar* arguments) {
    const std::int64_t count = fixed ? *fixed : count_in_steps(declared, arguments[2], 32);
    const float* x = declared.array<float>(arguments, 0, count);
    bf16* planes = declared.array<bf16>(arguments, 1, 6 * count);
    for (std::int64_t i = 0; i < count; ++i) {
      std::array<bf16, 3> limbs;
      float rest = x[i];
      for (bf16& limb : limbs) {
        limb = stored_bf16(rest, Rounding::conv_even);
        rest -= limb;
      }
      constexpr int limb_in_plane[] = {0, 1, 0, 2, 1, 0};
      for (int plane = 0; plane < 6; ++plane)
        planes[plane * count + i] = limbs[limb_in_plane[plane]];
    }
  };
}

HostCode block_transpose(std::int64_t block) {
  const auto make = [block](const Declaration& declared) {
    const std::int64_t columns = declared.required_size("DIM_m"),
                       rows = declared.required_size("DIM_n");
    if (columns % block != 0 || rows % block != 0)
      declared.refuse(Kind::kernel,
                      fmt::format("needs DIM_m and DIM_n to be multiples of {}", block));
    return by_bit_width(declared, [&]<class T>(T) {
      for (const int parameter : {0, 1}) declared.require<T>(parameter, rows * columns);
      return [=](CoreContext&, const Scalar* arguments) {
        for (std::int64_t top = 0; top < rows; top += block) {
          for (std::int64_t corner = top * columns; corner < (top + 1) * columns; corner += block) {
            const T* from = pointer_to<T>(arguments[0]) + corner;
            T* to = pointer_to<T>(arguments[1]) + corner;
            for (std::int64_t i = 0; i < block; ++i) {
              for (std::int64_t j = 0; j < block; ++j) to[i * columns + j] = from[j * columns + i];
            }
          }
        }
      };
    });
  };
  return {{Role::in, Role::out}, make};
}

/// Value `index` of a run of 4-bit values, in which the low half of a byte comes first.
float nibble_at(const std::uint8_t* bytes, std::int64_t index) {
  return static_cast<float>(bytes[index / 2] >> index % 2 * 4 & 15);
}

/// Value `index` of a run of bf16 within an array of bytes.
float bf16_at(const std::uint8_t* bytes, std::int64_t index) {
  return flush_denormal(bf16::from_bits(bytes[2 * index] | bytes[2 * index + 1] << 8));
}

KernelFunction expand_nibbles(const Declaration& declared) {
  const std::int64_t count = declared.required_size("TILE_SIZE"),
                     group = declared.required_size("GROUP_SIZE");
  if (group % 32 != 0 || count % group != 0)
    declared.refuse(Kind::kernel, "needs whole groups, of a multiple of 32 values each");
  declared.require<std::uint8_t>(0, count / 2 + count / group * 2);
  declared.require<bf16>(1, count);
  return [=](CoreContext& core, const Scalar* arguments) {
    const auto* x = pointer_to<std::uint8_t>(arguments[0]);
    bf16* y = pointer_to<bf16>(arguments[1]);
    for (std::int64_t first = 0; first < count; first += group) {
      const float scale = bf16_at(x + count / 2, first / group);
      for (std::int64_t i = first; i < first + group; ++i)
        y[i] = stored_bf16(nibble_at(x, i) * scale, core.rounding);
    }
  };
}

/// Writes the greatest exponent field, and then each value as a signed byte that is rounded down.
void store_block_of_floats(const std::array<bf16, 8>& values, std::uint8_t* block) {
  int exponent = 0;
  for (const bf16 value : values) exponent = std::max(exponent, value.bits >> 7 & 0xff);
  *block++ = static_cast<std::uint8_t>(exponent);
  for (const float value : values) {
    const double mantissa = std::isfinite(value) ? std::ldexp(double{value}, 133 - exponent) : 0;
    *block++ = static_cast<std::uint8_t>(static_cast<int>(std::floor(mantissa)));
  }
}

/// The input is scales and minima as `[inputs / group][outputs]`, and then 4-bit values as
/// `[outputs / 16][inputs][16]`. The blocks are `[inputs / run][outputs / 8][run / 8][8 outputs]`.
KernelFunction dequantize_q4nx(const Declaration& declared) {
  const std::int64_t outputs = declared.required_size("Q4NX_M_TILE"),
                     inputs = declared.required_size("Q4NX_K_TILE");
  const std::int64_t group = declared.required_size("Q4NX_GROUP"),
                     run = declared.required_size("Q4NX_CT_K");
  if (outputs % 16 != 0 || group % 8 != 0 || run % 8 != 0 || inputs % group != 0 ||
      inputs % run != 0)
    declared.refuse(Kind::kernel, "has -DQ4NX sizes that do not divide into whole blocks");
  const std::int64_t scales = inputs / group * outputs, block_bytes = size_of(DType::bfp16ebs8);
  declared.require<std::uint8_t>(0, 4 * scales + inputs * outputs / 2);
  declared.require<std::uint8_t>(1, inputs * outputs / 8 * block_bytes);
  return [=](CoreContext&, const Scalar* arguments) {
    const auto* x = pointer_to<std::uint8_t>(arguments[0]);
    for (std::int64_t n = 0; n < outputs; ++n) {
      for (std::int64_t k = 0; k < inputs; k += 8) {
        const std::int64_t shared = k / group * outputs + n;
        const float scale = bf16_at(x, shared), least = bf16_at(x, scales + shared);
        std::array<bf16, 8> values;
        for (int i = 0; i < 8; ++i) {
          const float level = nibble_at(x + 4 * scales, (n / 16 * inputs + k + i) * 16 + n % 16);
          values[i] = stored_bf16(least + scale * level, Rounding::floor);
        }
        const std::int64_t block = (k / run * outputs / 8 + n / 8) * run + k % run + n % 8;
        store_block_of_floats(values, pointer_to<std::uint8_t>(arguments[1]) + block * block_bytes);
      }
    }
  };
}

KernelFunction merge_token_rows(const Declaration& declared) {
  const std::int64_t count = declared.required_size("BLOCK");
  for (const int parameter : {0, 1}) declared.require<std::int32_t>(parameter, count);
  const std::array tokens = {declared.required_integer("AUDIO_TOKEN"),
                             declared.required_integer("IMAGE_TOKEN")};
  const std::array starts = {static_cast<std::uint32_t>(declared.required_integer("AUDIO_AT")),
                             static_cast<std::uint32_t>(declared.required_integer("VISION_AT"))};
  // Each core has its own copy of the function, and so its own `next`, as it has its own statics.
  return [=, next = starts](CoreContext&, const Scalar* arguments) mutable {
    const std::int64_t block = int_of(arguments[2]);
    if (block == 0) next = starts;
    for (std::int64_t i = 0; i < count; ++i) {
      const auto kind =
          std::ranges::find(tokens, pointer_to<std::int32_t>(arguments[0])[i]) - tokens.begin();
      pointer_to<std::uint32_t>(arguments[1])[i] =
          kind < 2 ? next[kind]++ : static_cast<std::uint32_t>(block * count + i);
    }
  };
}

KernelFunction address_table_rows(const Declaration& declared) {
  const std::int64_t count = declared.required_size("ROWS"),
                     rows = declared.required_integer("TABLE_ROWS");
  const std::int64_t low_bits = declared.required_integer("LOW_BITS");
  const std::uint64_t row_bytes = declared.required_integer("ROW_BYTES"),
                      aperture = declared.required_integer("APERTURE");
  if (rows < 1 || rows > INT32_MAX || low_bits < 0 || low_bits > 30)
    declared.refuse(Kind::kernel, "needs a positive int32 in TABLE_ROWS, and 0 to 30 in LOW_BITS");
  declared.require<std::int32_t>(0, count);
  declared.require<std::uint32_t>(1, 2 * count);
  return [=](CoreContext&, const Scalar* arguments) {
    const auto word = [&](int i) {
      return std::uint64_t{static_cast<std::uint32_t>(arguments[i].integer)};
    };
    const std::uint64_t table = (word(3) << low_bits) + word(2) + aperture;
    auto* words = pointer_to<std::uint32_t>(arguments[1]);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t id =
          std::clamp<std::int64_t>(pointer_to<std::int32_t>(arguments[0])[i], -rows, rows - 1);
      const std::uint64_t address = table + (id < 0 ? id + rows : id) * row_bytes;
      // A descriptor holds bits 2 to 47 of an address.
      words[2 * i] = address & 0xfffffffc;
      words[2 * i + 1] = address >> 32 & 0xffff;
    }
  };
}

}  // namespace

void add_data_movement_kernels(Registry& registry) {
  using enum Role;
  const auto source = [](const std::string& stem) {
    return later_source("datamovement/" + stem + ".cc");
  };
  registry.add("zero", {{out}, fill_with_zeros}, Cost(zero_fill_price),
               later_source("zero/zero.cc"));
  registry.add("saxpy", scaled_sum(64), vector_loop({5, 2.5}), source("axpy"));
  registry.add("saxpy_scalar", scaled_sum(1), scalar_loop(), source("axpy"));
  registry.add("cast_f32_bf16_row", {{in, out, integer}, cast_to_bf16}, vector_loop({2, 1}),
               source("cast_f32_bf16"));
  registry.add("affine_cast_f32_bf16", {{in, in, out, integer, integer}, affine_to_bf16},
               vector_loop({12, 6}), source("affine_cast_f32_bf16"));
  registry.add("limbs_f32", {{in, out, integer}, split_into_limbs}, vector_loop({1.5, 1}),
               source("limbs_f32"));
  registry.add("transpose_4x4", block_transpose(4), vector_loop({2, 2}), source("transpose"));
  registry.add("transpose_8x8", block_transpose(8), vector_loop({2, 2}), source("transpose"));
  registry.add("expand_uint4_to_bfloat16", {{in, out}, expand_nibbles}, vector_loop({6, 3}),
               source("expand"));
  registry.add("q4nx_dequant_bfp", {{in, out}, dequantize_q4nx}, vector_loop({5, 5}),
               later_source("quant/q4nx_dequant.cc"));
  registry.add("merge_rows", {{in, out, integer}, merge_token_rows}, scalar_loop(),
               source("merge_rows"));
  registry.add("row_addresses", {{in, out, integer, integer}, address_table_rows}, scalar_loop(),
               source("row_addresses"));
}

}  // namespace ironsand::builtin
