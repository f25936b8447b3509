#pragma once

// What the matmul kernels and their factories must agree on.

#include <string>
#include <string_view>

#include "ironsand/device/device.hpp"
#include "ironsand/kernels/matrix.hpp"

namespace ironsand::builtin {

using kernels::MacDims;

constexpr std::string_view bfp16_emulation_flag = "AIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16";

constexpr MacDims mac_dims_of(Architecture architecture, DType input, bool through_bfp16) {
  const bool is_npu2 = architecture == Architecture::aie2p;
  if (input == DType::i8) return {is_npu2 ? 8 : 4, 8, 8};
  if (input == DType::i16) return {4, 4, is_npu2 ? 8 : 4};
  return {is_npu2 && through_bfp16 ? 8 : 4, 8, is_npu2 ? 8 : 4};
}

/// As in a kernel's symbol: "i16", "bf16", "f32".
inline std::string short_name(DType dtype) {
  return (dtype == DType::bf16 ? "bf"
          : is_float(dtype)    ? "f"
                               : "i") +
         std::to_string(8 * size_of(dtype));
}

}  // namespace ironsand::builtin
