"""Finding the steps that could run inside their producer's cores."""

from __future__ import annotations

from ..._compiled import Recording
from ..._profile import FusionKind
from .fusion import Fusion, candidates


def fold_candidates(recording: Recording) -> tuple[Fusion, ...]:
    """Each pair of a producer and a step that can be folded into it."""
    return candidates(recording, [FusionKind.FOLD])
