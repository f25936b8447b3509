"""The queries that a pattern and a sequence of patterns share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ironsand import _core

Fields = tuple[int, list[int], list[int]]  # offset, sizes, strides
Grid = NDArray[np.int32]


class Visitor(ABC):
    _tensor_dims: Sequence[int]

    @abstractmethod
    def _all_fields(self) -> list[Fields]: ...

    @property
    def tensor_dims(self) -> Sequence[int]:
        return self._tensor_dims[:]

    def accesses(self) -> tuple[Grid, Grid]:
        """`access_order()` and `access_count()`."""
        return _core.visits_of(self._tensor_dims, self._all_fields())

    def access_order(self) -> Grid:
        """For each element, the rank of the last visit to it, or -1."""
        return self.accesses()[0]

    def access_count(self) -> Grid:
        """For each element, the number of visits to it."""
        return self.accesses()[1]

    def _plot(
        self, title: str, arrows: bool | None, path: str | None, show: bool, counts: bool
    ) -> None:
        from .visualization2d import visualize_from_accesses

        order, count = self.accesses()
        visualize_from_accesses(order, count if counts else None, title, arrows, path, show)
