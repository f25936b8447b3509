"""NPU2's block floating point on the host: 8 values in 9 bytes, along the last axis."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ironsand import _core
from ironsand._dtypes import v8bfp16ebs8 as v8bfp16ebs8

BLOCK = 8
BLOCK_BYTES = 9


def is_bfp(dt: Any) -> bool:
    return dt is v8bfp16ebs8


def itemsize(dt: Any) -> int:
    """The bytes of one element. A block is one element."""
    return BLOCK_BYTES if is_bfp(dt) else np.dtype(dt).itemsize


def values_per_elem(dt: Any) -> int:
    return BLOCK if is_bfp(dt) else 1


def dtype_name(dt: Any) -> str:
    return "bfp16ebs8" if is_bfp(dt) else np.dtype(dt).name


def _rounding(name: str) -> _core.BlockRounding:
    if name not in _core.BlockRounding.__members__:
        _core.reject(f"rounding is 'floor' or 'conv_even', not {name!r}")
    return _core.BlockRounding[name]


def encode(x: ArrayLike, *, rounding: str = "floor") -> NDArray[np.uint8]:
    """Finite values `(..., n)` as bytes `(..., n * 9 // 8)`."""
    return _core.encode_bfp16(np.ascontiguousarray(x, np.float32), _rounding(rounding))


def decode(b: ArrayLike) -> NDArray[np.float32]:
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
