"""Finding the steps that could run inside their producer's cores."""

from __future__ import annotations

from ..._compiled import Recording
from ..._profile import FusionKind
from .fusion import Fusion, candidates


def fold_candidates(recording: Recording) -> tuple[Fusion, ...]:
    """Each producer, with each chain of steps that can be folded into it."""
    return candidates(recording, [FusionKind.FOLD])
