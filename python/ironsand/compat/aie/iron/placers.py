"""The older way to ask for placement. Every design is placed now, with or without one."""

from __future__ import annotations


class Placer:
    """The base of placers. Only the built-in one can be used."""


class SequentialPlacer(Placer):
    """Asks for the built-in placement. `cores_per_col` limits the workers in one column."""

    def __init__(self, cores_per_col: int | None = None) -> None:
        self.cores_per_col = cores_per_col
