#include "kernels/library/tables.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "aie_api/detail/approximations.hpp"
#include "ironsand/core/bf16.hpp"
#include "kernels/tanh_pieces.hpp"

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
  for (int i = 0; i < 32; ++i) {
    const TanhPiece piece = tanh_piece_from(i - 16);
    tables.tanh_slope[i] = piece.slope;
    tables.tanh_offset[i] = piece.offset;
  }
  return tables;
}

}  // namespace

const Npu1Tables& npu1_tables() {
  static const Npu1Tables tables = make_npu1_tables();
  return tables;
}

const float* npu2_powers_of_two() {
  static const std::vector<float> powers = [] {
    std::vector<float> all(1 << 16);
    for (std::size_t bits = 0; bits < all.size(); ++bits)
      all[bits] = aie::detail::coarse_exp2(bf16::from_bits(static_cast<std::uint16_t>(bits)));
    return all;
  }();
  return powers.data();
}

}  // namespace ironsand::builtin
