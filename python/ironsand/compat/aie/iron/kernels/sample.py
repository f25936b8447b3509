"""Top-k sampling on the device, and its reference for the host.

A core for each slice of the logits calls `sample_select`, and one more calls `sample_combine` on
all their summaries. The uniform number of a draw is `n53 / 2**53`.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from fractions import Fraction
from itertools import accumulate
from typing import Any, NoReturn

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import ArrayLike, NDArray

from aie.iron.kernel import ExternalFunction
from aie.utils.compile.jit.markers import In, InOut, Out
from ironsand import _core
from ironsand._core import SampleSizes

from ._declare import declare

ROW_WORDS = SampleSizes.draw_words
"""How many int32 words describe one draw; see `draw_row`."""
SELECT_STATE_WORDS = SampleSizes.state_words
"""The length of the int32 array that `sample_select` keeps between its calls."""
SUMMARY_HEADER = SampleSizes.header_words
"""How many int32 words come before the candidates in a summary."""
SELECT_PASSES = 2
"""How many times `sample_select` reads a slice that is longer than one chunk."""


def summary_words(slice_size: int, k_max: int) -> int:
    """Returns the length of the int32 summary that `sample_select` writes for one slice."""
    return SampleSizes(slice_size, k_max).summary_words()


def select_streams(slice_size: int, chunk: int) -> int:
    """How many times a slice must arrive at its core. One that is a single chunk stays there."""
    return SELECT_PASSES if chunk != slice_size else 1


def sample_select(
    *, slice_size: int = 32064, chunk: int = 5344, k_max: int = 64
) -> ExternalFunction:
    """Declares the kernel that finds the greatest logits of one slice.

    Call it as `(logits, draw, state, summary)` for each chunk, each time that the slice arrives.
    `state` starts as zeros.
    """
    kernel = _core.kernel_sample_select(SampleSizes(slice_size, k_max), chunk)
    return declare(kernel, (In, In, InOut, InOut), unsupported="its calls depend on one another")


def sample_combine(
    *, columns: int = 4, slice_size: int = 32064, k_max: int = 64
) -> ExternalFunction:
    """Declares the kernel that draws a token from the summaries of all slices.

    It is called as `(summaries, draw, token, record)`, and writes the token to both of the last
    two.
    """
    kernel = _core.kernel_sample_combine(SampleSizes(slice_size, k_max), columns)
    return declare(kernel, (In, In, Out, Out), stack_bytes=4096)


def draw_row(temperature: float, top_k: int, n53: int) -> NDArray[np.int32]:
    """The four words that both kernels take as `draw`."""
    if not 0 <= n53 < 2**53:
        raise ValueError(f"n53 must be from 0 to 2**53 - 1, not {n53}")
    return np.array([(temperature, top_k, n53)], "<f4, <u4, <u8").view(np.int32)


def order_keys(logits: ArrayLike) -> NDArray[np.uint16]:
    """Integers in the order of the bfloat16 logits. The two zeros have one key."""
    bits = np.array(logits, bfloat16, ndmin=1).view(np.uint16).astype(np.int32)
    return np.where(bits > 0x8000, 0xFFFF - bits, bits % 0x8000 + 0x8000).astype(np.uint16)


def check_order_preserving(temperature: float) -> None:
    """Raises `ValueError` if dividing by `temperature` makes two logits equal in float32."""
    if not 0 < np.float32(temperature) < math.inf:
        raise ValueError(f"temperature {temperature} is not finite and positive")
    sizes = np.arange(0x7F80, dtype=np.uint16).view(bfloat16).astype(np.float32)
    with np.errstate(over="ignore"):
        scaled = sizes / np.float32(temperature)
    if not np.diff(scaled[scaled < math.inf]).all():
        raise ValueError(f"temperature {temperature} maps two bf16 logits to one float32")


def _logit_values(logits: ArrayLike) -> NDArray[np.float32]:
    values = np.asarray(logits, bfloat16).astype(np.float32).ravel()
    if not (values < math.inf).all():
        raise ValueError("the logits contain NaN or +inf")
    return values


def sample_weights(
    logits: ArrayLike, temperature: float, top_k: int
) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """The index and the weight of each logit that is at least the `top_k`-th greatest."""
    values = _logit_values(logits)
    (candidates,) = np.nonzero(values >= np.sort(values)[-min(max(top_k, 1), len(values))])
    with np.errstate(over="ignore"):
        scaled = values[candidates] / np.float32(temperature)
        if not np.isfinite(scaled.max()):
            raise ValueError("the largest logit over the temperature is not finite in float32")
        return candidates, np.array([math.exp(each) for each in scaled - scaled.max()])


def sample_ref(
    logits: ArrayLike, temperature: float, top_k: int, n53: int, *, k_max: int | None = None
) -> int:
    """The first candidate at which the exact running sum of weights passes the uniform number's
    share of their total. At temperature 0 it is the first greatest logit."""
    if np.float32(temperature) == 0:
        return int(_logit_values(logits).argmax())
    candidates, weights = sample_weights(logits, temperature, min(top_k, k_max or top_k))
    sums = list(accumulate(map(Fraction, weights)))
    return int(candidates[bisect_right(sums, sums[-1] * int(n53) / 2**53)])


def exp64_ref(x: ArrayLike) -> NoReturn:
    """Raises an `[unsupported]` error, since the bits of a device's own exp are not modelled."""
    _core.unsupported("kernels.sample.exp64_ref, the bits of the device's own exp")
