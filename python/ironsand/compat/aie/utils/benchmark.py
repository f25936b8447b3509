"""Times repeated calls of a design."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np


@dataclass
class Stats:
    """A summary of repeated times, all in microseconds.

    Attributes:
        avg_us: The mean.
        min_us: The shortest time.
        max_us: The longest time.
        median_us: The middle time.
        mad_us: The median absolute deviation from the median.
        p95_us: The time that 95% of the samples do not exceed.
        cov: The coefficient of variation: the standard deviation over the mean.
        n: How many samples there are.
        median_se_us: The standard error of the median.
        samples_us: Every time, in the order given.
    """

    avg_us: float
    min_us: float
    max_us: float
    median_us: float = field(default=0.0, compare=False)
    mad_us: float = field(default=0.0, compare=False)
    p95_us: float = field(default=0.0, compare=False)
    cov: float = field(default=0.0, compare=False)
    n: int = field(default=0, compare=False)
    median_se_us: float = field(default=0.0, compare=False)
    samples_us: list[float] = field(default_factory=list, repr=False, compare=False)

    @classmethod
    def from_samples(cls, samples_us: Sequence[float]) -> Stats:
        """Computes the summary of one or more times in microseconds."""
        ordered, n = sorted(samples_us), len(samples_us)
        if n == 0:
            raise ValueError("statistics need at least one sample")
        mean, median = sum(ordered) / n, float(np.median(ordered))
        deviation = float(np.std(ordered, ddof=1)) if n > 1 else 0.0
        return cls(
            avg_us=mean,
            min_us=ordered[0],
            max_us=ordered[-1],
            median_us=median,
            mad_us=float(np.median([abs(sample - median) for sample in ordered])),
            p95_us=ordered[math.ceil(95 * n / 100) - 1],
            cov=deviation / mean if mean > 0 else 0.0,
            n=n,
            median_se_us=deviation * math.sqrt(math.pi / 2 / n),
            samples_us=list(samples_us),
        )

    def as_dict(self, prefix: str = "") -> dict[str, float]:
        """Returns the figures by name, behind `prefix`, without `samples_us` and `median_se_us`."""
        figures = asdict(self)
        del figures["samples_us"], figures["median_se_us"]
        return {prefix + name: value for name, value in figures.items()}


@dataclass
class BenchmarkResult:
    """The times of `run_iters`.

    `e2e` is measured on the host. `npu` is predicted for a device, and is None if the calls gave no
    `npu_time`.
    """

    e2e: Stats
    npu: Stats | None


def _timed(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> tuple[float, float | None]:
    """The microseconds of one call on the host, and those predicted for the NPU if it gives any."""
    began = time.perf_counter_ns()
    result = fn(*args, **kwargs)
    host = (time.perf_counter_ns() - began) / 1e3
    if isinstance(result, tuple) and len(result) > 1:
        result = result[1]  # A design returns (handle, result).
    npu_time = getattr(result, "npu_time", None)
    return host, None if npu_time is None else npu_time / 1e3


def run_iters(
    fn: Callable[..., Any],
    *args: Any,
    warmup: int = 0,
    iters: int = 1,
    arg_sets: Sequence[Sequence[Any]] | None = None,
    **kwargs: Any,
) -> BenchmarkResult:
    """Calls `fn` `warmup + iters` times, and times the last `iters`. With `arg_sets`, the calls
    take those arguments in turn."""
    if iters < 1 or warmup < 0:
        raise ValueError(f"iters must be >= 1 and warmup must be >= 0, not {iters} and {warmup}")
    if arg_sets is not None and (args or not arg_sets):
        raise ValueError("arg_sets needs at least one tuple, and takes the place of *args")
    turns = arg_sets or [args]
    times = [_timed(fn, *turns[i % len(turns)], **kwargs) for i in range(warmup + iters)][warmup:]
    predicted = [npu for _, npu in times if npu is not None]
    host = Stats.from_samples([host for host, _ in times])
    return BenchmarkResult(host, Stats.from_samples(predicted) if predicted else None)


class CompletionCores(contextlib.nullcontext[None]):
    """The host's cores that take the NPU's interrupts. The virtual NPU raises none.

    Attributes:
        cpus: The numbers of those cores, which here is an empty set.
    """

    def __init__(self, before: Mapping[str, int]) -> None:
        super().__init__()
        self.cpus: set[int] = set()

    @classmethod
    def interrupts(cls) -> dict[str, int]:
        """Returns an empty dict of counts, since the virtual NPU never interrupts the host."""
        return {}


def run_interleaved(
    fns: Sequence[Callable[[], Any]],
    *,
    rounds: int = 8,
    calls: int = 50,
    settle: int = 2,
    cutoff: float = 1.5,
    groups: Sequence[Hashable | None] | None = None,
    fastest_us: float = math.inf,
    completion_cores: bool = False,
    runtime: Any = None,
) -> list[Stats]:
    """Times the functions in turn, and gives for each the statistics of its rounds' medians.

    A call's time is its predicted `npu_time` if it gives one, and otherwise the host's. After
    `settle` rounds, a group is dropped once its slowest member takes over `cutoff` times as long as
    the fastest group, or as `fastest_us`. The last two arguments keep other work from disturbing
    a measurement, and nothing disturbs a prediction.
    """
    if rounds < 1 or calls < 1:
        raise ValueError(f"rounds and calls must be positive, not {rounds} and {calls}")
    if groups is not None and len(groups) != len(fns):
        raise ValueError(f"there are {len(groups)} groups for {len(fns)} callables")
    for fn in [*fns, *fns]:
        fn()
    medians: list[list[float]] = [[] for _ in fns]
    members: dict[Hashable, list[int]] = {}
    for index, group in enumerate(groups or [None] * len(fns)):
        members.setdefault(group, []).append(index)
    for finished in range(1, rounds + 1):
        for index in sorted(index for each in members.values() for index in each):
            result = run_iters(fns[index], iters=calls)
            medians[index].append((result.npu or result.e2e).median_us)
        if finished >= settle:
            times = {
                group: max(float(np.median(medians[index])) for index in each)
                for group, each in members.items()
            }
            limit = cutoff * min([fastest_us, *times.values()])
            members = {k: v for k, v in members.items() if k is None or times[k] <= limit}
    return [Stats.from_samples(each) for each in medians]


def print_benchmark(result: BenchmarkResult) -> None:
    """Prints the mean, least and greatest of the predicted times and of the host's."""
    for label, stats, remark in (
        ("NPU time", result.npu, " (predicted)"),
        ("End-to-end", result.e2e, ""),
    ):
        if stats is not None:
            times = " / ".join(f"{us:.1f}" for us in (stats.avg_us, stats.min_us, stats.max_us))
            print(f"{label:<13}(avg/min/max us): {times}{remark}")
