"""Convolutions of one row of pixels. docs/library.md gives the layouts of the arrays.

In a call, `sizes` stands for three arguments: the width and the numbers of input and output
channels. A `shift` is the number of bits by which sums are scaled down.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from aie.iron.kernel import ExternalFunction
from ironsand import _core
from ironsand._core import RowSizes


def conv2dk1(
    input_width: int = 32,
    input_channels: int = 64,
    output_channels: int = 64,
    act_dtype: Any = np.int8,
) -> ExternalFunction:
    """Declares a 1 x 1 convolution to uint8, called as `(in, weights, out, sizes, shift)`."""
    return ExternalFunction._wrap(
        _core.kernel_conv2dk1(RowSizes(input_width, input_channels, output_channels), act_dtype)
    )


def conv2dk1_i8(
    input_width: int = 32, input_channels: int = 64, output_channels: int = 64
) -> ExternalFunction:
    """Declares a 1 x 1 convolution from int8 to int8, which is called as `conv2dk1` is."""
    return ExternalFunction._wrap(
        _core.kernel_conv2dk1_i8(RowSizes(input_width, input_channels, output_channels))
    )


def conv2dk3(
    input_width: int = 32,
    input_channels: int = 64,
    output_channels: int = 64,
    act_dtype: Any = np.int8,
    weight_output_channels: int | None = None,
) -> ExternalFunction:
    """Declares a 3 x 3 convolution to uint8, which makes one row from three.

    The weights may hold `weight_output_channels`, more than one call computes.
    """
    return ExternalFunction._wrap(
        _core.kernel_conv2dk3(
            RowSizes(input_width, input_channels, output_channels),
            act_dtype,
            weight_output_channels,
        )
    )


def conv2dk1_skip(
    input_width: int = 32,
    input_channels: int = 64,
    output_channels: int = 64,
    act_dtype: Any = np.int8,
) -> ExternalFunction:
    """Declares a 1 x 1 convolution of an input in two halves, plus a skip row of `act_dtype`."""
    return ExternalFunction._wrap(
        _core.kernel_conv2dk1_skip(
            RowSizes(input_width, input_channels, output_channels), act_dtype
        )
    )


def conv2dk1_skip_init(
    input_width: int = 32,
    input_channels: int = 64,
    output_channels: int = 64,
    act_dtype: Any = np.int8,
    skip_input_channels: int | None = None,
) -> ExternalFunction:
    """Declares a kernel like `conv2dk1_skip` that convolves the skip row too."""
    return ExternalFunction._wrap(
        _core.kernel_conv2dk1_skip_init(
            RowSizes(input_width, input_channels, output_channels), act_dtype, skip_input_channels
        )
    )


def conv2dk14(
    input_width: int = 224,
    input_channels: int = 16,
    output_channels: int = 16,
    kernel_width: int = 14,
) -> ExternalFunction:
    """Declares a convolution of square patches of RGBA pixels, `kernel_width` wide, to int8."""
    return ExternalFunction._wrap(
        _core.kernel_conv2dk14(RowSizes(input_width, input_channels, output_channels), kernel_width)
    )


def bn_conv2dk1_relu(
    input_width: int = 32, input_channels: int = 64, output_channels: int = 64
) -> ExternalFunction:
    """Declares a 1 x 1 convolution from int8 to uint8, which is called as `conv2dk1` is."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_relu(RowSizes(input_width, input_channels, output_channels))
    )


def bn_conv2dk1_i8(
    input_width: int = 32, input_channels: int = 64, output_channels: int = 64
) -> ExternalFunction:
    """Declares a 1 x 1 convolution from uint8 to int8, which is called as `conv2dk1` is."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_i8(RowSizes(input_width, input_channels, output_channels))
    )


def bn_conv2dk1_skip(
    input_width: int = 32,
    input_channels: int = 64,
    output_channels: int = 64,
    skip_dtype: Any = np.uint8,
) -> ExternalFunction:
    """Declares a 1 x 1 convolution to int8 that adds a skip row of `skip_dtype`."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_skip(
            RowSizes(input_width, input_channels, output_channels), skip_dtype
        )
    )


def bn_conv2dk3(
    input_width: int = 32, input_channels: int = 64, output_channels: int = 64
) -> ExternalFunction:
    """Declares a 3 x 3 convolution with stride 2, which makes one row from three."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk3(RowSizes(input_width, input_channels, output_channels))
    )


def bn_conv2dk3_dw(
    input_width: int = 32, input_channels: int = 64, output_channels: int = 64, stride: int = 1
) -> ExternalFunction:
    """Declares a 3 x 3 convolution of each channel on its own, with a `stride` of 1 or 2."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk3_dw(RowSizes(input_width, input_channels, output_channels), stride)
    )


def bn_conv2dk1_relu_xy_pool_padded(
    input_width: int = 7,
    input_channels: int = 80,
    output_channels: int = 1280,
    weight_chunk_count: int | None = None,
) -> ExternalFunction:
    """Declares a 1 x 1 convolution that is followed by the mean of 7 x 7 pixels."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_relu_xy_pool_padded(
            RowSizes(input_width, input_channels, output_channels), weight_chunk_count
        )
    )


def bn_fc_relu_ui16_pad(
    input_channels: int = 1280, output_channels: int = 16, weight_chunk_count: int | None = None
) -> ExternalFunction:
    """Declares a fully connected layer with ReLU, on uint16."""
    return ExternalFunction._wrap(
        _core.kernel_bn_fc_relu_ui16_pad(
            RowSizes(1, input_channels, output_channels), weight_chunk_count
        )
    )


def bn_conv2dk3_dw_out_split(
    input_width: int = 7,
    input_channels: int = 480,
    output_split_channels: int = 240,
    *,
    block_index: int = 13,
) -> ExternalFunction:
    """Declares a 3 x 3 convolution of each channel on its own, whose output is in two halves."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk3_dw_out_split(
            RowSizes(input_width, input_channels, output_split_channels), block_index
        )
    )


def bn_conv2dk1_partial_put_i8(
    input_width: int = 7,
    input_channels: int = 80,
    weight_count: int = 4800,
    *,
    block_index: int = 13,
) -> ExternalFunction:
    """Declares the first half of a 1 x 1 convolution, which sends its sums down the cascade."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_partial_put_i8(
            RowSizes(input_width, input_channels, 0), weight_count, block_index
        )
    )


def bn_conv2dk1_partial_get_relu_i8(
    input_width: int = 7,
    input_channels: int = 80,
    output_channels: int = 480,
    weight_count: int = 4800,
    *,
    block_index: int = 13,
) -> ExternalFunction:
    """Declares the second half of a 1 x 1 convolution, which adds the cascade's sums, to uint8."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_partial_get_relu_i8(
            RowSizes(input_width, input_channels, output_channels), weight_count, block_index
        )
    )


def bn_conv2dk1_input_split_partial_put_ui8(
    input_width: int = 7,
    input_channels: int = 240,
    weight_count: int = 9600,
    *,
    block_index: int = 13,
) -> ExternalFunction:
    """Declares the first half of a 1 x 1 convolution of uint8, for a core with half of the inputs.

    It sends its sums down the cascade.
    """
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_input_split_partial_put_ui8(
            RowSizes(input_width, input_channels, 0), weight_count, block_index
        )
    )


def bn_conv2dk1_input_split_partial_skip_get(
    input_width: int = 7,
    input_channels: int = 240,
    output_channels: int = 80,
    weight_count: int = 9600,
    *,
    block_index: int = 13,
) -> ExternalFunction:
    """Declares the second half of a 1 x 1 convolution, adding the cascade and a skip row."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_input_split_partial_skip_get(
            RowSizes(input_width, input_channels, output_channels), weight_count, block_index
        )
    )
