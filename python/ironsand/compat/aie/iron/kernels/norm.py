"""Norms of one row of bfloat16. `cols` is another name for `tile_size`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.iron.kernel import ExternalFunction
from aie.utils.compile.jit.markers import In, Out
from aie.utils.verify import Tolerance
from ironsand import _core

from ._common import _detect_arch
from ._contract import Param
from ._declare import ONE_ROUNDING, declare, row_length
from .core import conv_even

CENTRED = Tolerance.bf16_ulps(1, atol=1e-5, note="a value near the mean cancels in float32")
"""The tolerance of norms that subtract the mean, which cancels for a value near it."""


def _norm(name: str, tile_size: int, cols: int | None, *, centres: bool) -> ExternalFunction:
    size = row_length(name, tile_size, cols)
    kernel = getattr(_core, f"kernel_{name}")(size)
    formula = layer_norm_ref if centres else rms_norm_ref
    return declare(
        kernel,
        (In, Out, Param, Param)[: len(kernel.parameters)],
        {2: size},
        reference=lambda x, epsilon=1e-5: formula(x, eps=epsilon),
        tolerance=CENTRED if centres else ONE_ROUNDING,
        setup=None if centres or _detect_arch() == "aie2" else conv_even,
        acc_dtype=np.float32,
        reduction=size,
        ops_per_call=(6 if centres else 4) * size,
    )


def rms_norm(tile_size: int = 1024, *, cols: int | None = None) -> ExternalFunction:
    """Declares `x / sqrt(mean(x**2) + 1e-5)` of one row, called as `(in, out, n)`."""
    return _norm("rms_norm", tile_size, cols, centres=False)


def rms_norm_eps(tile_size: int = 1024, *, cols: int | None = None) -> ExternalFunction:
    """Declares `rms_norm` with an epsilon of your own, called as `(in, out, n, epsilon)`."""
    return _norm("rms_norm_eps", tile_size, cols, centres=False)


def layer_norm(tile_size: int = 1024, *, cols: int | None = None) -> ExternalFunction:
    """Declares `rms_norm` of `x - mean(x)`, called as `(in, out, n)`. `n` is a multiple of 16."""
    return _norm("layer_norm", tile_size, cols, centres=True)


def layer_norm_eps(tile_size: int = 1024, *, cols: int | None = None) -> ExternalFunction:
    """Declares `layer_norm` with an epsilon of your own, called as `(in, out, n, epsilon)`."""
    return _norm("layer_norm_eps", tile_size, cols, centres=True)


def rms_norm_ref(x: NDArray[Any], *, eps: float = 1e-5) -> NDArray[Any]:
    """Returns `x / sqrt(mean(x**2) + eps)` along the last axis, in the type of `x`."""
    wide = x.astype(np.float64)
    squares = np.square(wide).mean(-1, keepdims=True)
    return np.asarray(wide / np.sqrt(squares + eps)).astype(x.dtype)


def layer_norm_ref(x: NDArray[Any], *, eps: float = 1e-5) -> NDArray[Any]:
    """Returns `(x - mean) / sqrt(variance + eps)` along the last axis, in the type of `x`."""
    wide = x.astype(np.float64)
    return rms_norm_ref(wide - wide.mean(-1, keepdims=True), eps=eps).astype(x.dtype)
