"""Times repeated calls of a design."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass
class Stats:
    avg_us: float
    min_us: float
    max_us: float


@dataclass
class BenchmarkResult:
    """`e2e` is measured on the host. `npu` is predicted, and `None` if calls gave no `npu_time`."""

    e2e: Stats
    npu: Stats | None


def _summary(nanoseconds: list[int]) -> Stats:
    average = sum(nanoseconds) / len(nanoseconds)
    return Stats(average / 1e3, min(nanoseconds) / 1e3, max(nanoseconds) / 1e3)


def run_iters(
    fn: Callable[..., Any], *args: Any, warmup: int = 0, iters: int = 1, **kwargs: Any
) -> BenchmarkResult:
    """Calls `fn` `warmup + iters` times, and times the last `iters`."""
    if iters < 1 or warmup < 0:
        raise ValueError(f"iters must be >= 1 and warmup must be >= 0, not {iters} and {warmup}")
    for _ in range(warmup):
        fn(*args, **kwargs)
    host, predicted = [], []
    for _ in range(iters):
        began = time.perf_counter_ns()
        result = fn(*args, **kwargs)
        host.append(time.perf_counter_ns() - began)
        if isinstance(result, tuple) and len(result) > 1:
            result = result[1]  # A design returns (handle, result).
        if (npu_time := getattr(result, "npu_time", None)) is not None:
            predicted.append(npu_time)
    return BenchmarkResult(_summary(host), _summary(predicted) if predicted else None)


def print_benchmark(result: BenchmarkResult) -> None:
    for label, stats, remark in (
        ("NPU time", result.npu, " (predicted)"),
        ("End-to-end", result.e2e, ""),
    ):
        if stats is not None:
            times = " / ".join(f"{us:.1f}" for us in (stats.avg_us, stats.min_us, stats.max_us))
            print(f"{label:<13}(avg/min/max us): {times}{remark}")
