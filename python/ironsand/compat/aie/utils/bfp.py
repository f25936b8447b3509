"""NPU2's block floating point on the host: 8 values in 9 bytes, along the last axis."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ironsand import _core
from ironsand._dtypes import v8bfp16ebs8 as v8bfp16ebs8

BLOCK = 8
"""How many values share one exponent."""
BLOCK_BYTES = 9
"""The size of one block: a byte for the exponent, and one for each value."""


def is_bfp(dt: Any) -> bool:
    """Returns whether `dt` is the block floating point type `v8bfp16ebs8`."""
    return dt is v8bfp16ebs8


def itemsize(dt: Any) -> int:
    """The bytes of one element. A block is one element."""
    return BLOCK_BYTES if is_bfp(dt) else np.dtype(dt).itemsize


def values_per_elem(dt: Any) -> int:
    """Returns 8 for block floating point, whose element is a block, and 1 for any other type."""
    return BLOCK if is_bfp(dt) else 1


def dtype_name(dt: Any) -> str:
    """Returns "bfp16ebs8" for block floating point, and NumPy's name for any other type."""
    return "bfp16ebs8" if is_bfp(dt) else np.dtype(dt).name


def _rounding(name: str) -> _core.BlockRounding:
    if name not in _core.BlockRounding.__members__:
        _core.reject(f"rounding is 'floor' or 'conv_even', not {name!r}")
    return _core.BlockRounding[name]


def encode(x: ArrayLike, *, rounding: str = "floor") -> NDArray[np.uint8]:
    """Turns finite values of shape `(..., n)` into bytes of shape `(..., n * 9 // 8)`.

    `n` is a multiple of 8, and `rounding` is "floor" or "conv_even".
    """
    return _core.encode_bfp16(np.ascontiguousarray(x, np.float32), _rounding(rounding))


def decode(b: ArrayLike) -> NDArray[np.float32]:
    """Returns the float32 values that the bytes from `encode` stand for."""
    return _core.decode_bfp16(np.ascontiguousarray(b, np.uint8))


def quantize(x: ArrayLike, *, rounding: str = "floor") -> NDArray[np.float32]:
    """The values that a core keeps when it converts `x` in that rounding mode."""
    return _core.quantize_bfp16(np.ascontiguousarray(x, np.float32), _rounding(rounding))


def shuffle(
    b: ArrayLike,
    width: int,
    height: int,
    tile_width: int,
    tile_height: int,
    *,
    unshuffle: bool = False,
) -> NDArray[np.uint8]:
    """Arranges each tile of an encoded matrix in the 8 x 8 pieces that a matrix product loads."""
    encoded = np.ascontiguousarray(b, np.uint8)
    return _core.shuffle_bfp16(encoded, (height, width), (tile_height, tile_width), bool(unshuffle))
