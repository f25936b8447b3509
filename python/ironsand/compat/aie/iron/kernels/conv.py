"""Convolutions of one row of pixels. docs/library.md gives the layouts and the calls."""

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
    """1 x 1, to uint8."""
    return ExternalFunction._wrap(
        _core.kernel_conv2dk1(RowSizes(input_width, input_channels, output_channels), act_dtype)
    )


def conv2dk1_i8(
    input_width: int = 32, input_channels: int = 64, output_channels: int = 64
) -> ExternalFunction:
    """1 x 1, from int8 to int8."""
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
    """3 x 3, to uint8."""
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
    """1 x 1 of two halves, plus a skip row of `act_dtype`."""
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
    """As `conv2dk1_skip`, but the skip row is convolved too."""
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
    """Square patches of RGBA pixels, to int8."""
    return ExternalFunction._wrap(
        _core.kernel_conv2dk14(RowSizes(input_width, input_channels, output_channels), kernel_width)
    )


def bn_conv2dk1_relu(
    input_width: int = 32, input_channels: int = 64, output_channels: int = 64
) -> ExternalFunction:
    """1 x 1, from int8 to uint8."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_relu(RowSizes(input_width, input_channels, output_channels))
    )


def bn_conv2dk1_i8(
    input_width: int = 32, input_channels: int = 64, output_channels: int = 64
) -> ExternalFunction:
    """1 x 1, from uint8 to int8."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_i8(RowSizes(input_width, input_channels, output_channels))
    )


def bn_conv2dk1_skip(
    input_width: int = 32,
    input_channels: int = 64,
    output_channels: int = 64,
    skip_dtype: Any = np.uint8,
) -> ExternalFunction:
    """1 x 1 plus a skip row, to int8."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_skip(
            RowSizes(input_width, input_channels, output_channels), skip_dtype
        )
    )


def bn_conv2dk3(
    input_width: int = 32, input_channels: int = 64, output_channels: int = 64
) -> ExternalFunction:
    """3 x 3 with stride 2."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk3(RowSizes(input_width, input_channels, output_channels))
    )


def bn_conv2dk3_dw(
    input_width: int = 32, input_channels: int = 64, output_channels: int = 64, stride: int = 1
) -> ExternalFunction:
    """3 x 3, depthwise."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk3_dw(RowSizes(input_width, input_channels, output_channels), stride)
    )


def bn_conv2dk1_relu_xy_pool_padded(
    input_width: int = 7,
    input_channels: int = 80,
    output_channels: int = 1280,
    weight_chunk_count: int | None = None,
) -> ExternalFunction:
    """1 x 1, then the mean of 7 x 7 pixels."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_relu_xy_pool_padded(
            RowSizes(input_width, input_channels, output_channels), weight_chunk_count
        )
    )


def bn_fc_relu_ui16_pad(
    input_channels: int = 1280, output_channels: int = 16, weight_chunk_count: int | None = None
) -> ExternalFunction:
    """Fully connected, on uint16."""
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
    """3 x 3, depthwise, into two halves."""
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
    """The first half of a 1 x 1, sent down the cascade."""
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
    """The second half of a 1 x 1, to uint8."""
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
    """The first half of a 1 x 1 of uint8, sent down the cascade."""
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
    """The second half of a 1 x 1, plus a skip row."""
    return ExternalFunction._wrap(
        _core.kernel_bn_conv2dk1_input_split_partial_skip_get(
            RowSizes(input_width, input_channels, output_channels), weight_count, block_index
        )
    )
