#pragma once

// Upstream's library computes tanh from 32 straight pieces, each a quarter wide. This is the host's
// only copy of them, which users' kernels, the built-in kernels and the references all read.

namespace aie::detail {

/// Both are bfloat16 numbers.
struct tanh_piece {
  float slope, offset;
};

/// The pieces from 0 to 4. Those below 0 mirror them.
inline constexpr tanh_piece tanh_pieces[16] = {
    {1, 0},
    {0.8671875F, 0.03076171875F},
    {0.69140625F, 0.11962890625F},
    {0.50390625F, 0.259765625F},
    {0.34765625F, 0.416015625F},
    {0.2294921875F, 0.5625F},
    {0.1455078125F, 0.6875F},
    {0.091796875F, 0.78125F},
    {0.056396484375F, 0.8515625F},
    {0.035400390625F, 0.8984375F},
    {0.021240234375F, 0.93359375F},
    {0.0126953125F, 0.95703125F},
    {0.00750732421875F, 0.97265625F},
    {0.005096435546875F, 0.98046875F},
    {0.002838134765625F, 0.98828125F},
    {0, 1},
};

}  // namespace aie::detail
