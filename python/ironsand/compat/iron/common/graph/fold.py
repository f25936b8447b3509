"""Finding the steps that could run inside their producer's cores."""

from iron.common.graph.fusion import candidates

fold_candidates = candidates
