"""Finding the steps that could be fused, and those that a profile fuses."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from ironsand import _core

from ..._arguments import require
from ..._compiled import Recording
from ..._profile import Edge, FusionKind, Profile, kinds_in


class Fusion(NamedTuple):
    """Some steps of a recording, and how they could run as one design.

    Attributes:
        kind: The `FusionKind` that joins them.
        steps: Their positions in the recording.
        edges: The intermediates that would stay on the chip.
    """

    kind: FusionKind
    steps: tuple[int, ...]
    edges: tuple[Edge, ...] = ()


def _fusions(found: Iterable[tuple[Any, ...]]) -> tuple[Fusion, ...]:
    return tuple(
        Fusion(FusionKind(kind), tuple(steps), tuple(Edge(*edge) for edge in edges))
        for kind, steps, edges in found
    )


def _recorded(recording: Recording) -> _core.Recording:
    require("recording", recording, Recording, "what graph.record returns")
    return recording._recording


def candidates(
    recording: Recording, kinds: Iterable[FusionKind] = (FusionKind.STREAM, FusionKind.STAGED)
) -> tuple[Fusion, ...]:
    """The fusions of these kinds that the steps allow. One may still be too wide for the device."""
    return _fusions(_core.fusion_candidates(_recorded(recording), kinds_in("kinds", kinds)))


def fusions(recording: Recording, profile: Profile) -> tuple[Fusion, ...]:
    """Returns the fusions that the profile makes of these steps, apart from folds.

    No step is in two.
    """
    require("profile", profile, Profile, "an iron.Profile")
    found = _fusions(_core.fusions_of(_recorded(recording), profile._profile))
    return tuple(fusion for fusion in found if fusion.kind is not FusionKind.FOLD)
