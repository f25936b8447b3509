"""Reductions. Each writes only `out[0]`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.iron.kernel import ExternalFunction
from aie.utils.compile.jit.markers import In, Out
from ironsand import _core

from ._contract import Param
from ._declare import EXACT, declare


def reduce_add(
    tile_size: int = 1024, dtype: Any = np.int32, vectorized: bool = True
) -> ExternalFunction:
    """`(in, out, n)`, of int32. The sum wraps."""
    kernel = _core.kernel_reduce_add(tile_size, dtype, bool(vectorized))
    return declare(
        kernel,
        (In, Out, Param),
        {2: tile_size},
        reference=reduce_add_ref,
        tolerance=EXACT,
        out_valid=1,
    )


def reduce_min(
    tile_size: int = 1024, dtype: Any = np.int32, vectorized: bool = True
) -> ExternalFunction:
    """`(in, out, n)`, of int32."""
    kernel = _core.kernel_reduce_min(tile_size, dtype, bool(vectorized))
    return declare(
        kernel,
        (In, Out, Param),
        {2: tile_size},
        reference=reduce_min_ref,
        tolerance=EXACT,
        out_valid=1,
    )


def reduce_max(
    tile_size: int = 1024, dtype: Any = np.int32, vectorized: bool = True
) -> ExternalFunction:
    """`(in, out, n)`, of int32 or bfloat16; a bfloat16 `out` has two elements."""
    kernel = _core.kernel_reduce_max(tile_size, dtype, bool(vectorized))
    return declare(
        kernel,
        (In, Out, Param),
        {2: tile_size},
        reference=reduce_max_ref,
        tolerance=EXACT,
        out_valid=1,
    )


def compute_max(dtype: Any = np.int32) -> ExternalFunction:
    """`(a, b, out)`: the greater of two results of `reduce_max`."""
    kernel = _core.kernel_compute_max(dtype)
    return declare(kernel, (In, In, Out), reference=compute_max_ref, tolerance=EXACT, out_valid=1)


def reduce_add_ref(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(x.sum(-1, keepdims=True)).astype(x.dtype)


def reduce_min_ref(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(x.min(-1, keepdims=True)).astype(x.dtype)


def reduce_max_ref(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(x.max(-1, keepdims=True)).astype(x.dtype)


def compute_max_ref(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    return np.where(a > b, a, b)[..., :1]
