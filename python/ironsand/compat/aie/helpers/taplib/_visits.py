"""The queries that a pattern and a sequence of patterns share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ironsand import _core

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation

Fields = tuple[int, list[int], list[int]]  # offset, sizes, strides
"""The offset, the sizes and the strides of one pattern, in elements."""
Grid = NDArray[np.int32]


class Visitor(ABC):
    """The base that a pattern and a sequence of patterns share. It tells what they visit."""

    _tensor_dims: Sequence[int]

    @abstractmethod
    def _all_fields(self) -> list[Fields]: ...

    @property
    def tensor_dims(self) -> Sequence[int]:
        """The shape of the tensor that is visited."""
        return self._tensor_dims[:]

    def accesses(self) -> tuple[Grid, Grid]:
        """Returns the arrays of `access_order()` and `access_count()` together."""
        return _core.visits_of(self._tensor_dims, self._all_fields())

    def access_order(self) -> Grid:
        """Returns, for each element, the number of the last visit to it, or -1 for none."""
        return self.accesses()[0]

    def access_count(self) -> Grid:
        """For each element, the number of visits to it."""
        return self.accesses()[1]

    def _plot(
        self, title: str, arrows: bool | None, path: str | None, show: bool, counts: bool
    ) -> None:
        from .visualization2d import visualize_from_accesses

        order, count = np.atleast_2d(*self.accesses())
        visualize_from_accesses(order, count if counts else None, title, arrows, path, show)

    def _animate(self, parts: Iterable[Visitor], title: str | None, counts: bool) -> FuncAnimation:
        from .visualization2d import animate_from_accesses

        empty = _core.visits_of(self._tensor_dims, [])
        frames = [empty, *(np.atleast_2d(*part.accesses()) for part in parts)]
        return animate_from_accesses(
            [order for order, _ in frames],
            [count for _, count in frames] if counts else None,
            type(self).__name__ if title is None else title,
        )
