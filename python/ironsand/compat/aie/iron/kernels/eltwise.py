"""Element-wise kernels. A docstring lists the arguments of the kernel's call."""

from __future__ import annotations

from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from aie.iron.kernel import ExternalFunction
from ironsand import _core


def passthrough(tile_size: int = 4096, dtype: Any = np.int32) -> ExternalFunction:
    """`(in, out, n)`: a copy."""
    return ExternalFunction._wrap(_core.kernel_passthrough(tile_size, dtype))


def scale(
    tile_size: int = 1024, dtype: Any = np.int32, vectorized: bool = True, use_chess: bool = False
) -> ExternalFunction:
    """`(in, out, factor[1], n)`: a product that wraps."""
    return ExternalFunction._wrap(_core.kernel_scale(tile_size, dtype, bool(vectorized)))


def add(tile_size: int = 1024, dtype: Any = bfloat16, vectorized: bool = True) -> ExternalFunction:
    """`(a, b, out)`: the sum, in the core's rounding mode."""
    return ExternalFunction._wrap(_core.kernel_add(tile_size, dtype, bool(vectorized)))


def mul(tile_size: int = 1024, dtype: Any = bfloat16, vectorized: bool = True) -> ExternalFunction:
    """`(a, b, out)`: the product, in the core's rounding mode."""
    return ExternalFunction._wrap(_core.kernel_mul(tile_size, dtype, bool(vectorized)))


def relu(tile_size: int = 1024) -> ExternalFunction:
    """`(in, out)`, of bfloat16."""
    return ExternalFunction._wrap(_core.kernel_relu(tile_size))


def add_sized(tile_size: int = 1024) -> ExternalFunction:
    """`(a, b, out, tile_size)`: `add`, of any size."""
    return ExternalFunction._wrap(_core.kernel_add_sized(tile_size))


def mul_sized(tile_size: int = 1024) -> ExternalFunction:
    """`(a, b, out, tile_size)`: `mul`, of any size."""
    return ExternalFunction._wrap(_core.kernel_mul_sized(tile_size))


def mul_add(tile_size: int = 1024) -> ExternalFunction:
    """`(a, b, out, is_mul)`: `mul`, or `add` if `is_mul` is 0."""
    return ExternalFunction._wrap(_core.kernel_mul_add(tile_size))
