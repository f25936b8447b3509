"""How a version of a graph is packaged for a device, and what its calls run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ironsand import _core

from ._profile import FusionKind


class PlannedStep:
    """What a version runs in one go: a step of its recording, or a fusion of several.

    `steps` are their positions in the recording, and `fusion` is a `FusionKind` or None. Planned
    steps whose `packing` is the same number share one configuration.
    """

    def __init__(self, planned: _core.PlannedStep) -> None:
        self._planned = planned
        self.steps = tuple(planned.steps)
        self.fusion = FusionKind(planned.fusion) if planned.fusion else None
        self.packing = planned.packing

    def as_mlir(self) -> str:
        """Its design. That of a packed step has the sequences of all its packing's members."""
        return self._planned.design().to_mlir(False, False)

    def __repr__(self) -> str:
        return self._planned.text()


class Emit(NamedTuple):
    """Says that a `CarriedLoop` can run a version. `carried` names the values for its next call."""

    carried: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    """How a version is packaged for a device, and what its calls run."""

    full_elf: bool
    """Whether the version is one image, and not one for each step."""
    reasons: list[str]
    """Sentences on why the version is one image, or why it is not."""
    values: list[tuple[str, str, str]]
    """For each per-call value that it reads: its name, its kind, and how it reaches the device."""
    commands: tuple[int, ...]
    """The recorded steps at which one image starts again, after a host step."""
    steps: tuple[PlannedStep, ...]
    """What a call runs, in order, once the profile's fusions are applied."""

    def report(self, name: str) -> str:
        """The packaging, and a line for each fusion and each packing."""
        lines = [f"{name}: {'one full ELF' if self.full_elf else 'an xclbin per step'}"]
        lines += self.reasons
        lines += [f"{value}: {kind}; {way}" for value, kind, way in self.values]
        packings: dict[int, list[int]] = {}
        for planned in self.steps:
            if planned.fusion:
                lines.append(f"{planned.fusion.value} of steps {_listed(planned.steps)}")
            if planned.packing is not None:
                packings.setdefault(planned.packing, []).extend(planned.steps)
        lines += [f"packing of steps {_listed(tuple(steps))}" for steps in packings.values()]
        return "\n  ".join(lines)


def _listed(steps: tuple[int, ...], most: int = 12) -> str:
    rest = f" and {len(steps) - most} more" if len(steps) > most else ""
    return ", ".join(map(str, steps[:most])) + rest


def plan_of(version: _core.CompiledGraph, asked: bool | None) -> Plan:
    """`asked` is the `full_elf` that `compile` was given."""
    recording = version.recording
    reasons = [] if asked is None else [f"full_elf={asked} was asked for"]
    limits = [f"{version.device.name} starts each step on its own"] * (
        version.device.arch is _core.Architecture.AIE2
    ) + ["check=True looks at each step on its own"] * version.check
    full_elf = not limits if asked is None else asked
    way = "an argument of each sequence that reads it"
    values = [
        (name, "iron.carried" if name in recording.carry else "iron.scratchpad", way)
        for name in sorted(recording.values_read())
    ]
    count = len(recording.steps)
    pauses = {step.position for step in recording.host_steps if 0 < step.position < count}
    return Plan(
        full_elf,
        reasons + limits or ["nothing keeps its steps from being one image"],
        values,
        tuple(sorted(pauses)) if full_elf else (),
        tuple(map(PlannedStep, version.plan)),
    )
