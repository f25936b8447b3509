#pragma once

/// @file
/// Built-in kernels that convolve one row of an image.
///
/// A row of 8-bit pixels is laid out as `[channels / 8][width][8]`, and int8 weights are in blocks
/// of `[8 in][8 out]`. Each comment gives the arguments of the kernel's call. There, `sizes` stands
/// for three integers: the width, the input channels and the output channels. `window` stands for
/// five: 3, 3, the border (0 at the top, 1 inside, 2 at the bottom), the shift and a channel
/// offset. A shift is the number of bits by which sums are scaled down.
///
/// The `conv2dk1` and `conv2dk3` kernels take a width that is a multiple of 32. The `conv2dk`
/// kernels leave the core saturating and rounding to nearest. The `bn_` kernels are MobileNet's
/// layers. They take any width, and their shifts round halves to even.

#include <cstdint>
#include <optional>

#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// The dimensions of a row, from which a kernel's array types follow.
struct RowSizes {
  /// The number of pixels in an input row.
  std::int64_t width = 32;
  /// The number of channels in each input pixel.
  std::int64_t inputs = 64;
  /// The number of channels in each output pixel.
  std::int64_t outputs = 64;
};

/// Declares a 1 x 1 convolution from int8 or uint8 to uint8, called as
/// `(in, weights, out, sizes, shift)`.
Kernel conv2dk1(RowSizes sizes = {}, DType input = DType::i8, Location where = {});
/// Declares a 1 x 1 convolution from int8 to int8, called as `(in, weights, out, sizes, shift)`.
Kernel conv2dk1_i8(RowSizes sizes = {}, Location where = {});
/// Declares a 3 x 3 convolution of width 32 from int8 or uint8 to uint8, called as `(above, row,
/// below, weights, out, sizes, window)`. With `weight_outputs`, the weights hold more output
/// channels than one call computes.
Kernel conv2dk3(RowSizes sizes = {}, DType input = DType::i8,
                std::optional<std::int64_t> weight_outputs = {}, Location where = {});
/// Declares a 1 x 1 convolution that adds a skip row of int8 or uint8. The input's channels arrive
/// as two halves. It is called as `(first half, second half, weights, out, skip, sizes, shift,
/// final shift)`.
Kernel conv2dk1_skip(RowSizes sizes = {}, DType skip = DType::i8, Location where = {});
/// Declares a kernel like `conv2dk1_skip` that also convolves the skip row, which has `skip_inputs`
/// channels. It is called as `(first half, second half, weights, out, skip, sizes, skip's channels,
/// shift, final shift, skip's shift)`.
Kernel conv2dk1_skip_init(RowSizes sizes = {}, DType skip = DType::i8,
                          std::optional<std::int64_t> skip_inputs = {}, Location where = {});
/// Declares a convolution from square patches of RGBA pixels, `side` wide, to int8. It is called as
/// `(in, weights, out, sizes, side, shift)`.
Kernel conv2dk14(RowSizes sizes = {224, 16, 16}, std::int64_t side = 14, Location where = {});

/// Declares a 1 x 1 convolution with ReLU from int8 to uint8, called as
/// `(in, weights, out, sizes, shift)`.
Kernel bn_conv2dk1_relu(RowSizes sizes = {}, Location where = {});
/// Declares a 1 x 1 convolution from uint8 to int8, called as `(in, weights, out, sizes, shift)`.
Kernel bn_conv2dk1_i8(RowSizes sizes = {}, Location where = {});
/// Declares a 1 x 1 convolution from uint8 to int8 that adds a skip row of uint8 or int8. It is
/// called as `(in, weights, out, skip, sizes, shift, final shift)`.
Kernel bn_conv2dk1_skip(RowSizes sizes = {}, DType skip = DType::u8, Location where = {});
/// Declares a 3 x 3 convolution with stride 2 from int8 to uint8, called as `(above, row, below,
/// weights, out, sizes, window)`.
Kernel bn_conv2dk3(RowSizes sizes = {}, Location where = {});
/// Declares a depthwise 3 x 3 convolution of uint8 with stride 1 or 2, called as `(above, row,
/// below, weights, out, sizes, window)`.
Kernel bn_conv2dk3_dw(RowSizes sizes = {}, std::int64_t stride = 1, Location where = {});
/// Declares a 1 x 1 convolution with ReLU whose results are averaged over 7 x 7 pixels, into
/// uint16. It is called for each row as `(in, weights, totals, sizes, padded outputs, shift, row,
/// shares, share)`. `weights` here is the length of that array.
Kernel bn_conv2dk1_relu_xy_pool_padded(RowSizes sizes = {7, 80, 1280},
                                       std::optional<std::int64_t> weights = {},
                                       Location where = {});
/// Declares a fully connected layer with ReLU on uint16, called as `(in, weights, out, width,
/// inputs, padded inputs, outputs, shift)`. `weights` here is the length of that array.
Kernel bn_fc_relu_ui16_pad(RowSizes sizes = {1, 1280, 16}, std::optional<std::int64_t> weights = {},
                           Location where = {});

// The rest are for MobileNet's blocks 13 and 14, which are shared between cores. `block` says
// which of the two is meant, and `weights` is the length of the array of weights.

/// Declares a depthwise 3 x 3 convolution for MobileNet's block 13 or 14, which splits its channels
/// between two outputs. It is called as `(above, row, below, weights, first out, second out, sizes,
/// window)`.
Kernel bn_conv2dk3_dw_out_split(RowSizes sizes = {7, 480, 240}, std::int64_t block = 13,
                                Location where = {});
/// Declares the first part of a 1 x 1 convolution that two cores share, which sends its sums down
/// the cascade. It is called as `(in, weights, sizes, input shares, share, 0, output block)`.
Kernel bn_conv2dk1_partial_put_i8(RowSizes sizes = {7, 80}, std::int64_t weights = 4800,
                                  std::int64_t block = 13, Location where = {});
/// Declares the second part, which adds the sums from `bn_conv2dk1_partial_put_i8` and applies
/// ReLU. It is called as `(in, weights, out, sizes, shift, input shares, output shares, share, 0,
/// output block)`.
Kernel bn_conv2dk1_partial_get_relu_i8(RowSizes sizes = {7, 80, 480}, std::int64_t weights = 4800,
                                       std::int64_t block = 13, Location where = {});
/// Declares a kernel like `bn_conv2dk1_partial_put_i8` for uint8, where each core holds only its
/// own input channels.
Kernel bn_conv2dk1_input_split_partial_put_ui8(RowSizes sizes = {7, 240},
                                               std::int64_t weights = 9600, std::int64_t block = 13,
                                               Location where = {});
/// Declares the kernel that receives the sums of `bn_conv2dk1_input_split_partial_put_ui8`. It is
/// called like `bn_conv2dk1_partial_get_relu_i8`, with a skip row after `out` and a final shift
/// after `shift`.
Kernel bn_conv2dk1_input_split_partial_skip_get(RowSizes sizes = {7, 240, 80},
                                                std::int64_t weights = 9600,
                                                std::int64_t block = 13, Location where = {});

}  // namespace ironsand::kernels
