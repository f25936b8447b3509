"""One strided walk over a tensor."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

from ironsand import _core

from ._visits import Fields, Visitor
from .utils import _integers, validate_tensor_dims


class TensorAccessPattern(Visitor):
    """Visits `offset + sum(index * stride)`, with the last index moving fastest."""

    def __init__(
        self, tensor_dims: Sequence[int], offset: int, sizes: Sequence[int], strides: Sequence[int]
    ) -> None:
        if sizes is None or strides is None:
            raise ValueError("a pattern needs both sizes and strides")
        self._tensor_dims = validate_tensor_dims(tensor_dims)
        given = (_integers([offset])[0], _integers(sizes), _integers(strides))
        self._fields: Fields = _core.checked_pattern(self._tensor_dims, given)

    @classmethod
    def _wrap(cls, tensor_dims: Sequence[int], fields: Fields) -> TensorAccessPattern:
        tap = cls.__new__(cls)
        tap._tensor_dims, tap._fields = tensor_dims, fields
        return tap

    def _all_fields(self) -> list[Fields]:
        return [self._fields]

    @property
    def offset(self) -> int:
        return self._fields[0]

    @property
    def sizes(self) -> list[int]:
        return self._fields[1][:]

    @property
    def strides(self) -> list[int]:
        return self._fields[2][:]

    @property
    def transformation_dims(self) -> list[tuple[int, int]]:
        """The (size, stride) pairs, as `dims_to_stream` takes them."""
        return list(zip(self.sizes, self.strides, strict=True))

    def access_generator(self) -> Iterator[int]:
        """Each flat index in turn. It wraps round the tensor's end, which a transfer does not."""
        elements = math.prod(self._tensor_dims)
        levels = ([i * stride for i in range(size)] for size, stride in self.transformation_dims)
        return ((self.offset + sum(steps)) % elements for steps in itertools.product(*levels))

    def compare_access_orders(self, other: TensorAccessPattern) -> bool:
        """Whether both visit the same elements in the same order, however they are written."""
        if not isinstance(other, TensorAccessPattern):
            raise ValueError(f"cannot compare a pattern's order with a {type(other).__name__}")
        return _core.same_visits(self._tensor_dims, self._fields, other._tensor_dims, other._fields)

    def visualize(
        self,
        show_arrows: bool | None = None,
        title: str | None = None,
        file_path: str | None = None,
        show_plot: bool = True,
        plot_access_count: bool = False,
    ) -> None:
        """Draws the order of visits. It never waits for a window to close."""
        heading = str(self) if title is None else title
        self._plot(heading, show_arrows, file_path, show_plot, plot_access_count)

    def __repr__(self) -> str:
        offset, sizes, strides = self._fields
        return f"TensorAccessPattern({self._tensor_dims} {offset=}, {sizes=}, {strides=})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TensorAccessPattern):
            return NotImplemented
        return list(self._tensor_dims) == list(other._tensor_dims) and self._fields == other._fields

    def __hash__(self) -> int:
        return hash((*self._tensor_dims, self.offset, *self.transformation_dims))
