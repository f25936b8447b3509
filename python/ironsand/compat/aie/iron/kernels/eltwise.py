"""Kernels that work element by element, and their references for the host."""

from __future__ import annotations

from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import ArrayLike, NDArray

from aie.iron.kernel import ExternalFunction
from aie.utils.compile.jit.markers import In, Out
from ironsand import _core

from ._contract import Param
from ._declare import EXACT, ONE_ROUNDING, declare
from .activation import relu_ref
from .core import conv_even


def passthrough(tile_size: int = 4096, dtype: Any = np.int32) -> ExternalFunction:
    """Declares a kernel that copies a tile, called as `(in, out, n)`."""
    kernel = _core.kernel_passthrough(tile_size, dtype)
    return declare(
        kernel, (In, Out, Param), {2: tile_size}, reference=np.copy, tolerance=EXACT, ops_per_call=0
    )


def scale(
    tile_size: int = 1024, dtype: Any = np.int32, vectorized: bool = True, use_chess: bool = False
) -> ExternalFunction:
    """Declares a product of integers that wraps on overflow, called as `(in, out, factor, n)`.

    `factor` is an array of one element.
    """
    kernel = _core.kernel_scale(tile_size, dtype, bool(vectorized))
    return declare(
        kernel, (In, Out, Param, Param), {3: tile_size}, reference=scale_ref, tolerance=EXACT
    )


def add(tile_size: int = 1024, dtype: Any = bfloat16, vectorized: bool = True) -> ExternalFunction:
    """Declares `a + b` in the core's rounding mode, called as `(a, b, out)`."""
    kernel = _core.kernel_add(tile_size, dtype, bool(vectorized))
    return declare(
        kernel, (In, In, Out), reference=add_ref, tolerance=ONE_ROUNDING, setup=conv_even
    )


def mul(tile_size: int = 1024, dtype: Any = bfloat16, vectorized: bool = True) -> ExternalFunction:
    """Declares `a * b` in the core's rounding mode, called as `(a, b, out)`."""
    kernel = _core.kernel_mul(tile_size, dtype, bool(vectorized))
    return declare(
        kernel, (In, In, Out), reference=mul_ref, tolerance=ONE_ROUNDING, setup=conv_even
    )


def relu(tile_size: int = 1024) -> ExternalFunction:
    """Declares `max(x, 0)` of bfloat16, called as `(in, out)`."""
    kernel = _core.kernel_relu(tile_size)
    return declare(kernel, (In, Out), reference=relu_ref, tolerance=EXACT)


def add_sized(tile_size: int = 1024) -> ExternalFunction:
    """Declares `add` for a tile of any size, called as `(a, b, out, tile_size)`."""
    kernel = _core.kernel_add_sized(tile_size)
    return declare(
        kernel,
        (In, In, Out, Param),
        {3: tile_size},
        reference=add_ref,
        tolerance=ONE_ROUNDING,
        setup=conv_even,
    )


def mul_sized(tile_size: int = 1024) -> ExternalFunction:
    """Declares `mul` for a tile of any size, called as `(a, b, out, tile_size)`."""
    kernel = _core.kernel_mul_sized(tile_size)
    return declare(
        kernel,
        (In, In, Out, Param),
        {3: tile_size},
        reference=mul_ref,
        tolerance=ONE_ROUNDING,
        setup=conv_even,
    )


def mul_add(tile_size: int = 1024) -> ExternalFunction:
    """Declares a kernel called as `(a, b, out, is_mul)`, which multiplies, or adds if that is 0."""
    kernel = _core.kernel_mul_add(tile_size)
    return declare(
        kernel, (In, In, Out, Param), reference=mul_add_ref, tolerance=ONE_ROUNDING, setup=conv_even
    )


def scale_ref(x: NDArray[Any], factor: ArrayLike) -> NDArray[Any]:
    """Returns `x` times the first element of `factor`, wrapped to the type of `x`."""
    return np.asarray(x * np.ravel(factor).astype(np.int64)[:1]).astype(x.dtype)


def add_ref(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Returns `a + b`, computed in float32 and rounded to the type of `a`."""
    return np.asarray(a.astype(np.float32) + b.astype(np.float32)).astype(a.dtype)


def mul_ref(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Returns `a * b`, computed in float32 and rounded to the type of `a`."""
    return np.asarray(a.astype(np.float32) * b.astype(np.float32)).astype(a.dtype)


def mul_add_ref(a: NDArray[Any], b: NDArray[Any], is_mul: int) -> NDArray[Any]:
    """Returns the product of `a` and `b` if `is_mul` is not 0, and otherwise their sum."""
    return mul_ref(a, b) if is_mul else add_ref(a, b)
