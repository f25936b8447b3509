#pragma once

// A matrix of 4-bit weights is stored as a grid of blocks. This header has the layout of one block,
// for the kernels that read it and for the host code that makes it.

#include <cstdint>

#include "ironsand/core/bf16.hpp"

namespace ironsand::builtin {

/// 32 outputs by 32 inputs. The outputs come last in each array, so that a vector has one in each
/// lane, and no sum has to cross lanes.
struct Q4Block {
  static constexpr int side = 32, codes_per_word = 8;

  /// The weight is `least[output] + scale[output] * code(output, input)`.
  int code(int output, int input) const {
    return static_cast<int>(words[input / codes_per_word][output] >> 4 * (input % codes_per_word) &
                            15);
  }

  bf16 scale[side], least[side];
  std::uint32_t words[side / codes_per_word][side];
};

constexpr std::int64_t q4_block_bytes = sizeof(Q4Block);

}  // namespace ironsand::builtin
