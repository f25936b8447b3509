#include "kernels/library/npu1_tables.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "ironsand/core/bf16.hpp"

namespace ironsand::builtin {
namespace {

Npu1Tables make_npu1_tables() {
  Npu1Tables tables = {};
  for (int i = 0; i < 256; ++i) {
    const int whole = std::min<int>(static_cast<std::int8_t>(i), 88);
    // Below e^-87 an entry is denormal, and the multiplier takes it as zero.
    tables.exp_of_whole[i] = whole < -87 ? 0.0F : bf16(static_cast<float>(std::exp(whole)));
    tables.exp_of_fraction[i] = bf16(static_cast<float>(std::exp(i / 256.0)));
  }
  // From 0 to 4, with enough digits to name each bf16.
  constexpr float slopes[16] = {1,         0.867F,    0.691F,    0.504F,  0.3477F,  0.2295F,
                                0.1455F,   0.0918F,   0.0564F,   0.0354F, 0.02124F, 0.0127F,
                                0.007507F, 0.005096F, 0.002838F, 0};
  constexpr float offsets[16] = {0,       0.03076F, 0.1196F, 0.2598F, 0.416F,  0.5625F,
                                 0.6875F, 0.7812F,  0.8516F, 0.8984F, 0.9336F, 0.957F,
                                 0.9727F, 0.9805F,  0.9883F, 1};
  for (int i = 0; i < 16; ++i) {
    tables.tanh_slope[16 + i] = tables.tanh_slope[15 - i] = bf16(slopes[i]);
    tables.tanh_offset[16 + i] = bf16(offsets[i]);
    tables.tanh_offset[15 - i] = 0 - tables.tanh_offset[16 + i];
  }
  return tables;
}

}  // namespace

const Npu1Tables& npu1_tables() {
  static const Npu1Tables tables = make_npu1_tables();
  return tables;
}

}  // namespace ironsand::builtin
