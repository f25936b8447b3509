#pragma once

// The activations of the library and of the operators are built from the straight pieces of tanh.
// This header finds a piece by its place, and has the constants that GELU adds to them.

#include "aie_api/detail/tanh_pieces.hpp"

namespace ironsand::builtin {

using TanhPiece = aie::detail::tanh_piece;
using aie::detail::tanh_pieces;

/// The piece that starts at `quarter / 4`, for a `quarter` from -16 to 15.
constexpr TanhPiece tanh_piece_from(int quarter) {
  const TanhPiece piece = tanh_pieces[quarter < 0 ? ~quarter : quarter];
  return {piece.slope, quarter < 0 ? 0 - piece.offset : piece.offset};
}

/// The terms of GELU's argument to tanh: sqrt(2 / pi), and that times 0.044715, as bf16 holds them.
constexpr float gelu_linear = 0.796875F, gelu_cubic = 0.03564453125F;

}  // namespace ironsand::builtin
