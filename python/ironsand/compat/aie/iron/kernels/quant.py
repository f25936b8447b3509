"""The kernel that unpacks q4nx weights into blocks of floats, which only NPU2 has."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import ArrayLike, NDArray

from aie.iron.kernel import ExternalFunction
from aie.utils.compile.jit.markers import In, Out
from ironsand import _core

from ._declare import EXACT, declare
from .datamovement import split_nibbles


def _require_sizes(**sizes: Any) -> None:
    for name, size in sizes.items():
        if np.asarray(size).dtype.kind not in "iu" or size < 1:
            _core.reject(f"q4nx_dequant(): {name} must be a positive integer, not {size!r}")
    if (sizes["s"], sizes["t"]) != (8, 8):
        _core.reject("q4nx_dequant(): s and t must both be 8")


def q4nx_dequant(
    *, m_tile: int = 32, k_tile: int = 256, group: int = 32, ct_k: int = 128, s: int = 8, t: int = 8
) -> ExternalFunction:
    """Declares a kernel that unpacks 4-bit weights into block floating point.

    It is called as `(in, out)` on bytes, for `m_tile` outputs by `k_tile` inputs.
    `q4nx_dequant_ref` describes both layouts.
    """
    sizes = {"m_tile": m_tile, "k_tile": k_tile, "group": group, "ct_k": ct_k}
    _require_sizes(**sizes, s=s, t=t)

    def sample(rng: np.random.Generator, calls: int) -> list[NDArray[Any]]:
        terms = rng.normal(size=(calls, 2 * m_tile * k_tile // group)).astype(bfloat16)
        packed = rng.integers(256, size=(calls, m_tile * k_tile // 2), dtype=np.uint8)
        return [np.hstack([terms.view(np.uint8), packed])]

    return declare(
        _core.kernel_q4nx_dequant(_core.Q4nxSizes(m_tile, k_tile, group, ct_k)),
        (In, Out),
        reference=partial(q4nx_dequant_ref, **sizes),
        sample=sample,
        tolerance=EXACT,
        acc_dtype=np.float32,
        reduction=1,
        ops_per_call=2 * m_tile * k_tile,
    )


def q4nx_dequant_ref(
    payload: ArrayLike,
    *,
    m_tile: int = 32,
    k_tile: int = 256,
    group: int = 32,
    ct_k: int = 128,
    s: int = 8,
    t: int = 8,
) -> NDArray[np.uint8]:
    """Returns the bytes that `q4nx_dequant` writes for each tile of `payload`.

    A weight is `minimum + scale * value`, rounded down to bfloat16 and then to blocks of 8 inputs.

    A tile holds bfloat16 scales and then minima, each laid out as `[k // group][m]`. Its 4-bit
    values follow, as `[m // 16][k][m % 16]`. The result has blocks of 9 bytes, laid out as
    `[k // ct_k][m // 8][k % ct_k // 8][m % 8]`.
    """
    _require_sizes(m_tile=m_tile, k_tile=k_tile, group=group, ct_k=ct_k, s=s, t=t)
    count, stored = m_tile * k_tile, np.asarray(payload, np.uint8)
    head = 4 * count // group
    if stored.shape[-1:] != (head + count // 2,):
        raise ValueError(f"q4nx_dequant_ref: expected {head + count // 2} bytes per tile")
    terms, packed = np.hsplit(stored.reshape(-1, stored.shape[-1]), [head])
    by_group = (
        terms.copy().view(bfloat16).astype(np.float64).reshape(-1, 2, k_tile // group, m_tile)
    )
    scale, minimum = by_group.repeat(group, 2).swapaxes(0, 1)
    levels = split_nibbles(packed).reshape(-1, m_tile // 16, k_tile, 16).swapaxes(1, 2)
    with np.errstate(over="ignore", invalid="ignore"):
        values = (minimum + scale * levels.reshape(scale.shape)).astype(np.float32)
        fraction, power = np.frexp(values)
        values = np.ldexp(np.floor(fraction * 256), power - 8)
    if not np.isfinite(values).all():
        raise ValueError("q4nx_dequant_ref: scales, minima and their results must be finite")
    grid = values.reshape(-1, k_tile // ct_k, ct_k // 8, 8, m_tile // 8, 8)
    blocks = np.einsum("cKkiMm->cKMkmi", grid).astype(np.float64)
    largest = abs(blocks).max(-1, keepdims=True)
    exponent = np.where(largest == 0, 0, np.frexp(largest)[1] + 126)
    encoded = np.concatenate([exponent, np.floor(np.ldexp(blocks, 133 - exponent)) % 256], -1)
    return np.reshape(encoded, (*stored.shape[:-1], count // 8 * 9)).astype(np.uint8)
