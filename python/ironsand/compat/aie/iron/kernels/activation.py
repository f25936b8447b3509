"""Activations on 1024 bfloat16, and their references for the host."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.iron.kernel import ExternalFunction
from aie.utils.compile.jit.markers import In, Out
from aie.utils.verify import Tolerance
from ironsand import _core

from ._contract import Param
from ._declare import APPROXIMATE, declare
from .core import conv_even


def silu(tile_size: int = 1024) -> ExternalFunction:
    """Declares `x * sigmoid(x)` of bfloat16, called as `(in, out)`."""
    kernel = _core.kernel_silu(tile_size)
    return declare(kernel, (In, Out), reference=silu_ref, tolerance=APPROXIMATE, setup=conv_even)


def gelu(tile_size: int = 1024) -> ExternalFunction:
    """Declares GELU of bfloat16 in its tanh form, called as `(in, out)`."""
    kernel = _core.kernel_gelu(tile_size)
    return declare(kernel, (In, Out), reference=gelu_ref, tolerance=APPROXIMATE, setup=conv_even)


def swiglu(tile_size: int = 1024) -> ExternalFunction:
    """Declares `x * w1 * silu(x * w2)` of bfloat16, called as `(x, w1, w2, out)`."""
    kernel = _core.kernel_swiglu(tile_size)
    return declare(
        kernel, (In, In, In, Out), reference=swiglu_ref, tolerance=APPROXIMATE, setup=conv_even
    )


def bf16_exp(tile_size: int = 1024) -> ExternalFunction:
    """Declares e to the power of each element, of bfloat16, called as `(in, out)`."""
    kernel = _core.kernel_bf16_exp(tile_size)
    return declare(
        kernel,
        (In, Out),
        reference=bf16_exp_ref,
        tolerance=Tolerance.relative(0.128),
        setup=conv_even,
    )


def softmax(tile_size: int = 1024) -> ExternalFunction:
    """Declares the softmax over one tile of bfloat16, called as `(in, out, n)`."""
    kernel = _core.kernel_softmax(tile_size)
    return declare(
        kernel,
        (In, Out, Param),
        {2: tile_size},
        reference=softmax_ref,
        tolerance=Tolerance.relative(0.128),
        setup=conv_even,
    )


def _in_float32(
    formula: Callable[[NDArray[np.float32]], NDArray[Any]], x: NDArray[Any]
) -> NDArray[Any]:
    with np.errstate(over="ignore", invalid="ignore"):
        return formula(x.astype(np.float32)).astype(x.dtype)


def relu_ref(x: NDArray[Any]) -> NDArray[Any]:
    """Returns `max(x, 0)` for each element."""
    return _in_float32(lambda v: v.clip(min=0), x)


def silu_ref(x: NDArray[Any]) -> NDArray[Any]:
    """Returns `x * sigmoid(x)`, computed in float32 and rounded to the type of `x`."""
    return _in_float32(lambda v: v / (1 + np.exp(-v)), x)


def gelu_ref(x: NDArray[Any]) -> NDArray[Any]:
    """Returns GELU in its tanh form, computed in float32 and rounded to the type of `x`."""
    return _in_float32(lambda v: v / 2 * (1 + np.tanh(0.7978845608 * (v + 0.044715 * v**3))), x)


def swiglu_ref(x: NDArray[Any], w1: NDArray[Any], w2: NDArray[Any]) -> NDArray[Any]:
    """Returns `x * w1 * silu(x * w2)`, computed in float32 and rounded to the type of `x`."""
    return _in_float32(lambda v: v * w1.astype(v.dtype) * silu_ref(v * w2.astype(v.dtype)), x)


def bf16_exp_ref(x: NDArray[Any]) -> NDArray[Any]:
    """Returns e to the power of `x`, computed in float32 and rounded to the type of `x`."""
    return _in_float32(np.exp, x)


def softmax_ref(x: NDArray[Any], *, tile_size: int = 1024) -> NDArray[Any]:
    """The softmax of each `tile_size` consecutive elements."""
    if x.size % tile_size:
        raise ValueError(f"softmax_ref: {x.size} elements are not a multiple of {tile_size=}")

    def of_rows(rows: NDArray[np.float32]) -> Any:
        powers = np.exp(rows - rows.max(-1, keepdims=True))
        return powers / powers.sum(-1, keepdims=True)

    return _in_float32(of_rows, x.reshape(-1, tile_size)).reshape(x.shape)
