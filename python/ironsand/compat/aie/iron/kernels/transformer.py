"""Kernels on one row of a transformer, of a multiple of 16 elements."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.iron.kernel import ExternalFunction
from aie.utils.compile.jit.markers import In, Out
from aie.utils.verify import Tolerance
from ironsand import _core

from ._contract import Param
from ._declare import APPROXIMATE, declare
from .activation import gelu_ref, relu_ref, silu_ref
from .core import conv_even
from .datamovement import affine_cast_ref
from .datamovement import rope as rope
from .datamovement import rope_ref as rope_ref
from .norm import CENTRED
from .norm import layer_norm as layer_norm
from .norm import layer_norm_ref as layer_norm_ref
from .norm import rms_norm as rms_norm
from .norm import rms_norm_ref as rms_norm_ref


def layer_norm_f32(cols: int = 4096) -> ExternalFunction:
    """Declares `layer_norm` for a row of float32, called as `(in, out, n)`."""
    return declare(
        _core.kernel_layer_norm_f32(cols),
        (In, Out, Param),
        {2: cols},
        reference=layer_norm_f32_ref,
        tolerance=Tolerance.relative(2.0**-21, 2e-6),
        acc_dtype=np.float32,
        reduction=cols,
        ops_per_call=6 * cols,
    )


def layer_norm_affine_cast(cols: int = 4096) -> ExternalFunction:
    """Declares a layer norm times gamma plus beta, from float32 to bfloat16.

    It is called as `(in, gamma_beta, out, n)`, where `gamma_beta` has `n` gammas and then `n`
    betas.
    """
    return declare(
        _core.kernel_layer_norm_affine_cast(cols),
        (In, Param, Out, Param),
        {3: cols},
        reference=layer_norm_affine_cast_ref,
        tolerance=CENTRED,
        acc_dtype=np.float32,
        reduction=cols,
        ops_per_call=8 * cols,
    )


def mm_activation_epilogue(tile_size: int = 1024) -> ExternalFunction:
    """Declares an activation of float32, called as `(in, out, n, mode)`.

    Mode 0 copies, 1 is SiLU, 2 is GELU and 3 is ReLU.
    """
    return declare(
        _core.kernel_mm_activation_epilogue(tile_size),
        (In, Out, Param, Param),
        {2: tile_size},
        reference=mm_activation_epilogue_ref,
        tolerance=APPROXIMATE,
        setup=conv_even,
        acc_dtype=np.float32,
        reduction=1,
        ops_per_call=8 * tile_size,
    )


def layer_norm_f32_ref(x: NDArray[Any]) -> NDArray[Any]:
    """Returns `(x - mean) / sqrt(variance + 1e-5)` along the last axis, as float32."""
    return layer_norm_ref(x.astype(np.float32))


def layer_norm_affine_cast_ref(x: NDArray[Any], gamma_beta: NDArray[Any]) -> NDArray[Any]:
    """Returns the layer norm of each row, times gamma plus beta, as bfloat16."""
    return affine_cast_ref(layer_norm_f32_ref(x), gamma_beta)


def mm_activation_epilogue_ref(x: NDArray[Any], mode: int) -> NDArray[Any]:
    """Returns a copy of `x` for mode 0, its SiLU for 1, its GELU for 2 and its ReLU for 3."""
    if mode not in range(4):
        raise ValueError(f"mm_activation_epilogue: mode must be 0, 1, 2 or 3, not {mode}")
    if mode == 0:
        return x.copy()
    # Far below zero GELU is zero, where the formula would multiply that by an infinity.
    return gelu_ref(x.clip(min=-1e4)) if mode == 2 else silu_ref(x) if mode == 1 else relu_ref(x)
