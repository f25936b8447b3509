"""How far a result may be from its reference, and the verdict on one that is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from ml_dtypes import bfloat16

from ironsand import _core

Array = np.ndarray[Any, Any]


@dataclass(frozen=True)
class Tolerance:
    """The error that `compare` admits in each element. With no limit set, it admits none."""

    rtol: float | None = None
    atol: float | None = None
    ulps: int | None = None
    range_frac: float | None = None
    max_mismatch_frac: float = 0.0
    note: str = ""
    bound: Callable[..., Any] | None = None

    def __post_init__(self) -> None:
        _core.tolerance_kind(self)

    @property
    def kind(self) -> str:
        """One of "exact", "ulps", "relative" and "bound"."""
        return _core.tolerance_kind(self)

    @classmethod
    def exact(cls, *, note: str = "") -> Tolerance:
        return cls(note=note)

    @classmethod
    def bf16_ulps(cls, n: int = 1, *, atol: float | None = None, **common: Any) -> Tolerance:
        """Within `n` bfloat16 steps of the rounded reference, or closer than `atol`."""
        return cls(ulps=n, atol=atol, **common)

    @classmethod
    def relative(cls, rtol: float = 0.128, atol: float | None = None, **common: Any) -> Tolerance:
        """Closer than `rtol * (|a| + |e|)` or `atol`, or within `range_frac` of the largest |e|."""
        return cls(rtol=rtol, atol=atol, **common)

    @classmethod
    def lsb(cls, n: int = 1, **common: Any) -> Tolerance:
        """Integers that differ by at most `n`."""
        return cls(rtol=0.0, atol=n + 0.5, **common)

    @classmethod
    def bounded(cls, fn: Callable[..., Any], **common: Any) -> Tolerance:
        """`fn(*inputs)` gives the largest error of each element, for `compare(..., bound=)`."""
        return cls(bound=fn, **common)

    @classmethod
    def default_for(cls, dtype: Any) -> Tolerance:
        return cast(Tolerance, _core.default_tolerance(np.dtype(dtype)))

    def _bound_of_all(self, inputs: Sequence[Array]) -> Array:
        assert self.bound is not None
        # Copies, since the originals are the device's memory, lent for this call.
        return np.ascontiguousarray(self.bound(*(x.copy() for x in inputs)), np.float64)


@dataclass(frozen=True)
class Verdict:
    """True when the comparison passed. `detail` is "ok", or says what missed."""

    ok: bool
    n_checked: int
    n_mismatch: int
    max_abs_err: float
    max_ulp_err: int | None
    first_bad_index: int | None
    detail: str

    def __bool__(self) -> bool:
        return self.ok


def compare(
    actual: Any,
    expected: Any,
    tol: Tolerance | None = None,
    *,
    range_axis: int | None = None,
    bound: Any = None,
) -> Verdict:
    """Judges `actual`, by default under the tolerance of its dtype. Different shapes fail."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    if bound is not None and np.size(bound) != actual.size:
        bound = np.broadcast_to(bound, actual.shape)
    return Verdict(*_core.compare(actual, expected, tol, range_axis, bound))


def bf16_ulp_distance(a: Any, b: Any) -> Array:
    """The steps between bfloat16 values. The two zeros are one point."""
    left, right = np.broadcast_arrays(np.asarray(a, bfloat16), np.asarray(b, bfloat16))
    return np.asarray(_core.ulp_distances(left.copy(), right.copy()))


def poisoned(n: int, dtype: Any) -> Array:
    """`n` elements of 0x55 bytes, which show where a design wrote nothing."""
    return np.asarray(np.full(n * np.dtype(dtype).itemsize, 0x55, np.uint8).view(dtype))
