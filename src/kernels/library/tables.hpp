#pragma once

// NPU1 has no instruction for exp or tanh, so upstream's library looks them up. This header has
// those tables and NPU2's exp2, laid out for the host's vector code to gather from.

namespace ironsand::builtin {

/// Every entry is a bf16 number.
struct Npu1Tables {
  float exp_of_whole[256];     ///< By the whole part, as a byte in two's complement.
  float exp_of_fraction[256];  ///< By 256ths.
  float tanh_slope[32];        ///< Straight lines, each for a quarter, from -4 to 4.
  float tanh_offset[32];
};

const Npu1Tables& npu1_tables();

/// For the bits of each bf16, what `aie::exp2` gives a user's kernel on NPU2.
const float* npu2_powers_of_two();

}  // namespace ironsand::builtin
