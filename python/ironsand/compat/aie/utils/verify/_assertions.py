"""The checks with which a script passes or exits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from aie.utils.benchmark import BenchmarkResult

_RTOL = 0.128


def nearly_equal(
    a: ArrayLike, b: ArrayLike, *, rtol: float = _RTOL, atol: float | None = None
) -> NDArray[np.bool_]:
    """Returns, for each element, whether `a == b` or `|a - b| < max(atol, rtol * (|a| + |b|))`.

    It computes in float32, and a NaN is equal to nothing.
    """
    x, y = np.asarray(a, np.float32), np.asarray(b, np.float32)
    limits = np.finfo(np.float32)
    with np.errstate(all="ignore"):
        error = abs(x - y)
        relative = rtol * np.minimum(abs(x) + abs(y), limits.max)
    near: NDArray[np.bool_] = (
        (x == y) | (error < relative) | (error < (limits.tiny if atol is None else atol))
    )
    return near


def count_mismatches(
    actual: ArrayLike,
    ref: ArrayLike,
    *,
    rtol: float = _RTOL,
    atol: float | None = None,
    stop_at_nonfinite: bool = True,
) -> tuple[int, int]:
    """Returns how many elements are not `nearly_equal`, and how many were checked.

    By default it stops at the first NaN or infinity on either side.
    """
    x, y = (np.asarray(values, np.float32).reshape(-1) for values in (actual, ref))
    if x.size != y.size:
        raise ValueError(f"actual and ref must have the same shape: {x.size} and {y.size} elements")
    checked = x.size
    if stop_at_nonfinite and not (finite := np.isfinite(x) & np.isfinite(y)).all():
        checked = int(finite.argmin())
    matches = nearly_equal(x[:checked], y[:checked], rtol=rtol, atol=atol)
    return checked - int(np.count_nonzero(matches)), checked


def _failure(*remarks: str | None) -> SystemExit:
    return SystemExit(" ".join(["FAIL!", *filter(None, remarks)]))


def assert_pass(
    actual: ArrayLike,
    expected: ArrayLike,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    fail_msg: str | None = None,
    print_pass: bool = True,
) -> None:
    """Prints `PASS!` if the arrays agree, and otherwise exits with `FAIL!`.

    With no tolerance they must be equal. With only `atol`, `rtol` is still 0.128.
    """
    if rtol is None and atol is None:
        failed = not np.array_equal(actual, expected)
    else:
        failed = (
            count_mismatches(actual, expected, rtol=_RTOL if rtol is None else rtol, atol=atol)[0]
            > 0
        )
    if failed:
        raise _failure(fail_msg)
    if print_pass:
        print("PASS!")


def assert_close_with_benchmark(
    actual: ArrayLike,
    expected: ArrayLike,
    *,
    bench: BenchmarkResult,
    ops: float | None = None,
    gflops_fmt: str = ".2f",
    float_rtol: float = 0.05,
    float_atol: float = 0.5,
    fail_msg: str | None = None,
    mismatch_indices: bool = False,
    tolerance: Any = None,
) -> None:
    """Checks a result as `assert_pass` does, and prints the times in `bench` before `PASS!`.

    An integer reference must be met exactly. With `ops`, it also prints the predicted GFLOPS.
    """
    from aie.utils.benchmark import print_benchmark

    got, wanted = np.asarray(actual), np.asarray(expected)
    if tolerance is not None:
        from ._tolerance import compare

        verdict = compare(got, wanted, tolerance)
        if not verdict:
            raise _failure(fail_msg, verdict.detail)
    elif wanted.dtype.kind not in "iu":
        assert_pass(
            got, wanted, rtol=float_rtol, atol=float_atol, fail_msg=fail_msg, print_pass=False
        )
    elif not np.array_equal(got, wanted):
        if mismatch_indices and got.shape == wanted.shape:
            first = np.argwhere(got != wanted)[:5].tolist()
            raise _failure(fail_msg, f"(first mismatches: {first})")
        raise _failure(fail_msg)
    print()
    print_benchmark(bench)
    if ops is not None and bench.npu is not None:
        print(f"{'NPU GFLOPS':<30}: {ops / bench.npu.avg_us / 1e3:{gflops_fmt}} (predicted)")
    print("PASS!")
