#pragma once

// The matrix products and their factories must agree on block sizes and symbols. This header
// holds those in one place.

#include <string>

#include "ironsand/device/device.hpp"
#include "ironsand/kernels/matrix.hpp"
#include "kernels/declaration.hpp"

namespace ironsand::builtin {

using kernels::MacDims;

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
