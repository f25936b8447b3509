"""Element-wise kernels. A docstring lists the arguments of the kernel's call."""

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
    """`(in, out, n)`: a copy."""
    kernel = _core.kernel_passthrough(tile_size, dtype)
    return declare(
        kernel, (In, Out, Param), {2: tile_size}, reference=np.copy, tolerance=EXACT, ops_per_call=0
    )


def scale(
    tile_size: int = 1024, dtype: Any = np.int32, vectorized: bool = True, use_chess: bool = False
) -> ExternalFunction:
    """`(in, out, factor[1], n)`: a product that wraps."""
    kernel = _core.kernel_scale(tile_size, dtype, bool(vectorized))
    return declare(
        kernel, (In, Out, Param, Param), {3: tile_size}, reference=scale_ref, tolerance=EXACT
    )


def add(tile_size: int = 1024, dtype: Any = bfloat16, vectorized: bool = True) -> ExternalFunction:
    """`(a, b, out)`: the sum, in the core's rounding mode."""
    kernel = _core.kernel_add(tile_size, dtype, bool(vectorized))
    return declare(
        kernel, (In, In, Out), reference=add_ref, tolerance=ONE_ROUNDING, setup=conv_even
    )


def mul(tile_size: int = 1024, dtype: Any = bfloat16, vectorized: bool = True) -> ExternalFunction:
    """`(a, b, out)`: the product, in the core's rounding mode."""
    kernel = _core.kernel_mul(tile_size, dtype, bool(vectorized))
    return declare(
        kernel, (In, In, Out), reference=mul_ref, tolerance=ONE_ROUNDING, setup=conv_even
    )


def relu(tile_size: int = 1024) -> ExternalFunction:
    """`(in, out)`, of bfloat16."""
    kernel = _core.kernel_relu(tile_size)
    return declare(kernel, (In, Out), reference=relu_ref, tolerance=EXACT)


def add_sized(tile_size: int = 1024) -> ExternalFunction:
    """`(a, b, out, tile_size)`: `add`, of any size."""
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
    """`(a, b, out, tile_size)`: `mul`, of any size."""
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
    """`(a, b, out, is_mul)`: `mul`, or `add` if `is_mul` is 0."""
    kernel = _core.kernel_mul_add(tile_size)
    return declare(
        kernel, (In, In, Out, Param), reference=mul_add_ref, tolerance=ONE_ROUNDING, setup=conv_even
    )


def scale_ref(x: NDArray[Any], factor: ArrayLike) -> NDArray[Any]:
    return np.asarray(x * np.ravel(factor).astype(np.int64)[:1]).astype(x.dtype)


def add_ref(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(a.astype(np.float32) + b.astype(np.float32)).astype(a.dtype)


def mul_ref(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(a.astype(np.float32) * b.astype(np.float32)).astype(a.dtype)


def mul_add_ref(a: NDArray[Any], b: NDArray[Any], is_mul: int) -> NDArray[Any]:
    return mul_ref(a, b) if is_mul else add_ref(a, b)
