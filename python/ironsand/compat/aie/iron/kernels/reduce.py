"""Reductions. Each writes only `out[0]`."""

from __future__ import annotations

from typing import Any

import numpy as np

from aie.iron.kernel import ExternalFunction
from ironsand import _core


def reduce_add(
    tile_size: int = 1024, dtype: Any = np.int32, vectorized: bool = True
) -> ExternalFunction:
    """`(in, out, n)`, of int32. The sum wraps."""
    return ExternalFunction._wrap(_core.kernel_reduce_add(tile_size, dtype, bool(vectorized)))


def reduce_min(
    tile_size: int = 1024, dtype: Any = np.int32, vectorized: bool = True
) -> ExternalFunction:
    """`(in, out, n)`, of int32."""
    return ExternalFunction._wrap(_core.kernel_reduce_min(tile_size, dtype, bool(vectorized)))


def reduce_max(
    tile_size: int = 1024, dtype: Any = np.int32, vectorized: bool = True
) -> ExternalFunction:
    """`(in, out, n)`, of int32 or bfloat16; a bfloat16 `out` has two elements."""
    return ExternalFunction._wrap(_core.kernel_reduce_max(tile_size, dtype, bool(vectorized)))


def compute_max(dtype: Any = np.int32) -> ExternalFunction:
    """`(a, b, out)`: the greater of two results of `reduce_max`."""
    return ExternalFunction._wrap(_core.kernel_compute_max(dtype))
