#pragma once

// Convolutions of one row of 8-bit pixels, `[channels / 8][width][8]`, with int8 weights in blocks
// of `[8 in][8 out]`. In the calls below, `sizes` stands for the width and the channels in and out,
// and `window` for 3, 3, the border (0 top, 1 inside, 2 bottom), the shift and a channel offset.

#include <cstdint>
#include <optional>

#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

struct RowSizes {
  std::int64_t width = 32, inputs = 64, outputs = 64;
};

// These take a width that is a multiple of 32, and leave the core saturating and rounding to
// nearest. Their `DType` is int8 or uint8.

/// `(in, weights, out, sizes, shift)`, to uint8.
Kernel conv2dk1(RowSizes sizes = {}, DType input = DType::i8, Location where = {});
/// The same from int8 to int8.
Kernel conv2dk1_i8(RowSizes sizes = {}, Location where = {});
/// `(above, row, below, weights, out, sizes, window)`, of width 32. The weights may hold more
/// output channels than one call computes.
Kernel conv2dk3(RowSizes sizes = {}, DType input = DType::i8,
                std::optional<std::int64_t> weight_outputs = {}, Location where = {});
/// `(first half, second half, weights, out, skip, sizes, shift, final shift)`.
Kernel conv2dk1_skip(RowSizes sizes = {}, DType skip = DType::i8, Location where = {});
/// `(first half, second half, weights, out, skip, sizes, skip's channels, shift, final shift,
/// skip's shift)`, which convolves the skip row too.
Kernel conv2dk1_skip_init(RowSizes sizes = {}, DType skip = DType::i8,
                          std::optional<std::int64_t> skip_inputs = {}, Location where = {});
/// `(in, weights, out, sizes, side, shift)`, from square patches of RGBA pixels to int8.
Kernel conv2dk14(RowSizes sizes = {224, 16, 16}, std::int64_t side = 14, Location where = {});

// MobileNet's layers, of any width. Their shifts round halves to even.

/// `(in, weights, out, sizes, shift)`, from int8 to uint8.
Kernel bn_conv2dk1_relu(RowSizes sizes = {}, Location where = {});
/// The same from uint8 to int8.
Kernel bn_conv2dk1_i8(RowSizes sizes = {}, Location where = {});
/// `(in, weights, out, skip, sizes, shift, final shift)`.
Kernel bn_conv2dk1_skip(RowSizes sizes = {}, DType skip = DType::u8, Location where = {});
/// `(above, row, below, weights, out, sizes, window)`, with stride 2.
Kernel bn_conv2dk3(RowSizes sizes = {}, Location where = {});
/// The same, depthwise, with stride 1 or 2.
Kernel bn_conv2dk3_dw(RowSizes sizes = {}, std::int64_t stride = 1, Location where = {});
/// `(in, weights, totals, sizes, padded outputs, shift, row, shares, share)`: a 7 x 7 mean.
Kernel bn_conv2dk1_relu_xy_pool_padded(RowSizes sizes = {7, 80, 1280},
                                       std::optional<std::int64_t> weights = {},
                                       Location where = {});
/// `(in, weights, out, width, inputs, padded inputs, outputs, shift)`, on uint16.
Kernel bn_fc_relu_ui16_pad(RowSizes sizes = {1, 1280, 16}, std::optional<std::int64_t> weights = {},
                           Location where = {});

// For the network's blocks 13 and 14, which are shared between cores.

/// `(above, row, below, weights, first out, second out, sizes, window)`.
Kernel bn_conv2dk3_dw_out_split(RowSizes sizes = {7, 480, 240}, std::int64_t block = 13,
                                Location where = {});
/// `(in, weights, sizes, input shares, share, 0, output block)` sends sums down the cascade...
Kernel bn_conv2dk1_partial_put_i8(RowSizes sizes = {7, 80}, std::int64_t weights = 4800,
                                  std::int64_t block = 13, Location where = {});
/// ...to `(in, weights, out, sizes, shift, input shares, output shares, share, 0, output block)`.
Kernel bn_conv2dk1_partial_get_relu_i8(RowSizes sizes = {7, 80, 480}, std::int64_t weights = 4800,
                                       std::int64_t block = 13, Location where = {});
/// The same pair where each core holds only its own inputs. The second takes a skip row after
/// `out`, and a final shift after `shift`.
Kernel bn_conv2dk1_input_split_partial_put_ui8(RowSizes sizes = {7, 240},
                                               std::int64_t weights = 9600, std::int64_t block = 13,
                                               Location where = {});
Kernel bn_conv2dk1_input_split_partial_skip_get(RowSizes sizes = {7, 240, 80},
                                                std::int64_t weights = 9600,
                                                std::int64_t block = 13, Location where = {});

}  // namespace ironsand::kernels
