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
    """The error that `compare` admits in each element. With no limit set, it admits none.

    Attributes:
        rtol: The admitted share of `|actual| + |expected|`.
        atol: An error below this is always admitted.
        ulps: The admitted number of bfloat16 steps from the rounded reference.
        range_frac: The admitted share of the largest expected magnitude.
        max_mismatch_frac: The share of the elements that may miss all the same.
        note: Why the tolerance is what it is.
        bound: A function of the inputs that gives the admitted error of each element.
    """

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
        """Returns the tolerance under which every element must equal the reference's."""
        return cls(note=note)

    @classmethod
    def bf16_ulps(cls, n: int = 1, *, atol: float | None = None, **common: Any) -> Tolerance:
        """Admits an error of `n` bfloat16 steps from the rounded reference, or below `atol`."""
        return cls(ulps=n, atol=atol, **common)

    @classmethod
    def relative(cls, rtol: float = 0.128, atol: float | None = None, **common: Any) -> Tolerance:
        """Admits an error below `rtol * (|actual| + |expected|)`, or below `atol`."""
        return cls(rtol=rtol, atol=atol, **common)

    @classmethod
    def lsb(cls, n: int = 1, **common: Any) -> Tolerance:
        """Admits integers that differ from the reference's by at most `n`."""
        return cls(rtol=0.0, atol=n + 0.5, **common)

    @classmethod
    def bounded(cls, fn: Callable[..., Any], **common: Any) -> Tolerance:
        """Admits a different error in each element, which `fn(*inputs)` computes.

        Pass what it returns to `compare` as `bound`.
        """
        return cls(bound=fn, **common)

    @classmethod
    def default_for(cls, dtype: Any) -> Tolerance:
        """Returns the usual tolerance of a type.

        Integers are exact. `rtol` is 1e-4 for float32 and float64, 0.01 for float16 and 0.128 for
        bfloat16.
        """
        return cast(Tolerance, _core.default_tolerance(np.dtype(dtype)))

    def _bound_of_all(self, inputs: Sequence[Array]) -> Array:
        assert self.bound is not None
        # Copies, since the originals are the device's memory, lent for this call.
        return np.ascontiguousarray(self.bound(*(x.copy() for x in inputs)), np.float64)


@dataclass(frozen=True)
class Verdict:
    """The outcome of `compare`. As a condition, it is true if the comparison passed.

    Attributes:
        ok: Whether it passed.
        n_checked: How many elements were compared.
        n_mismatch: How many of them were outside the tolerance.
        max_abs_err: The largest difference between an element and its reference.
        max_ulp_err: The largest difference in bfloat16 steps, where that applies.
        first_bad_index: The flat index of the first element that missed, or None.
        detail: "ok", or a sentence on what missed.
    """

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
    """Returns `n` elements whose bytes are all 0x55, which show where a design wrote nothing."""
    return np.asarray(np.full(n * np.dtype(dtype).itemsize, 0x55, np.uint8).view(dtype))
