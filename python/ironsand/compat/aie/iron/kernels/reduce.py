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
    """Declares the sum of a tile of int32, which wraps on overflow, called as `(in, out, n)`."""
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
    """Declares a kernel that finds the least of a tile of int32, called as `(in, out, n)`."""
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
    """Declares a kernel that finds the greatest of a tile, called as `(in, out, n)`.

    It takes int32 or bfloat16. For bfloat16, `out` has two elements.
    """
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
    """Declares a kernel that keeps the greater of two `reduce_max` results: `(a, b, out)`."""
    kernel = _core.kernel_compute_max(dtype)
    return declare(kernel, (In, In, Out), reference=compute_max_ref, tolerance=EXACT, out_valid=1)


def reduce_add_ref(x: NDArray[Any]) -> NDArray[Any]:
    """Returns the sum along the last axis, wrapped to the type of `x`."""
    return np.asarray(x.sum(-1, keepdims=True)).astype(x.dtype)


def reduce_min_ref(x: NDArray[Any]) -> NDArray[Any]:
    """Returns the least value along the last axis, which keeps a length of 1."""
    return np.asarray(x.min(-1, keepdims=True)).astype(x.dtype)


def reduce_max_ref(x: NDArray[Any]) -> NDArray[Any]:
    """Returns the greatest value along the last axis, which keeps a length of 1."""
    return np.asarray(x.max(-1, keepdims=True)).astype(x.dtype)


def compute_max_ref(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Returns the greater of the first elements of `a` and `b`, along the last axis."""
    return np.where(a > b, a, b)[..., :1]
