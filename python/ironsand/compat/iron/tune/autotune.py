"""The calls that a profile is tuned for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._arguments import items, keywords, real, require
from .._compiled import Recording


@dataclass(frozen=True)
class Point:
    """Says that the share `weight` of a graph's calls is made with the per-call `values`."""

    weight: float
    values: Mapping[str, int]

    def __post_init__(self) -> None:
        real("weight", self.weight)
        keywords("values", self.values)


@dataclass(frozen=True)
class Timed:
    """One call of a recorded graph, whose predicted time the tuner lowers.

    Attributes:
        recording: What `Graph.record` returned.
        values: The call's per-call values.
        contents: What tensors hold, by name, where a step's time depends on that.
        points: Each `Point` counts as a call of its own, with its values in place of those above.
        varying: Not supported, so it must be empty.
    """

    recording: Recording
    values: Mapping[str, int] = field(default_factory=dict)
    contents: Mapping[str, Any] = field(default_factory=dict)
    points: Sequence[Point] = ()
    varying: Mapping[Any, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.recording, Recording):
            raise TypeError(f"Timed takes what graph.record returns, not {self.recording!r}")
        keywords("values", self.values)
        keywords("contents", self.contents)
        for point in items("points", () if self.points is None else self.points, "a list of Point"):
            require("each of points", point, Point, "a Point")
        if self.varying:
            raise NotImplementedError("Timed's varying is not built: an entry names every param")


def __getattr__(name: str) -> Any:
    if name in ("autotune", "Shape", "shapes", "settings", "time_shape", "kernel_cycles"):
        raise NotImplementedError(f"iron.tune.autotune.{name} is not built; use iron.tune.tune")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
