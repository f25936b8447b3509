"""The access pattern, which gives the order in which a transfer visits a tensor."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ironsand import _core

from ._numbers import FixedNumbers, Numbers
from ._visits import Fields, Visitor
from .utils import _integers, validate_tensor_dims

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation

Integer = Any
"""An int, or a traced value that the sequence computes."""


class TensorAccessPattern(Visitor):
    """The order in which a transfer visits the elements of a tensor.

    It is a nest of loops, one for each size, that visits the flat index
    `offset + sum(index * stride)`. The last loop moves fastest.

    Give the numbers, or start from `full` and refine it. No method changes a pattern: each returns
    a new one.
    """

    # Patterns that `full` or a refinement made exist only in IRON's newer revisions, and follow
    # those where they differ: their numbers are tuples, and a tensor keeps a single dimension.
    _is_refined = False
    _padding: tuple[tuple[int, int], ...] | None = None

    def __init__(
        self,
        tensor_dims: Sequence[Integer],
        offset: Integer,
        sizes: Sequence[Integer],
        strides: Sequence[Integer],
    ) -> None:
        if sizes is None or strides is None:
            raise ValueError("a pattern needs both sizes and strides")
        sizes, strides = list(sizes), list(strides)
        if any(isinstance(n, _core.Value) for n in (*tensor_dims, offset, *sizes, *strides)):
            self._adopt(_core.TensorPattern(tensor_dims, offset, sizes, strides))
            return
        self._tensor_dims = validate_tensor_dims(tensor_dims)
        self._shape = self._tensor_dims[-len(tensor_dims) :]
        given = (_integers([offset])[0], _integers(sizes), _integers(strides))
        self._fields: Fields = _core.checked_pattern(self._tensor_dims, given)

    @classmethod
    def _wrap(cls, tensor_dims: Sequence[int], fields: Fields) -> TensorAccessPattern:
        tap = cls.__new__(cls)
        tap._tensor_dims = tap._shape = tensor_dims
        tap._fields = fields
        return tap

    def _adopt(self, pattern: _core.TensorPattern) -> TensorAccessPattern:
        shape, offset, sizes, strides = pattern.numbers()
        self._tensor_dims = self._shape = tuple(shape)
        self._fields, self._padding = (offset, sizes, strides), tuple(pattern.padding) or None
        self._pattern, self._is_refined = pattern, True
        return self

    @classmethod
    def _of(cls, pattern: _core.TensorPattern) -> TensorAccessPattern:
        return cls.__new__(cls)._adopt(pattern)

    @cached_property
    def _pattern(self) -> _core.TensorPattern:
        pattern = _core.TensorPattern(self._shape, *self._fields)
        return pattern.pad(self._padding) if self._padding else pattern

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_pattern"}

    def _all_fields(self) -> list[Fields]:
        return [self._fields]

    def _listed(self, numbers: Any) -> Sequence[Any]:
        return FixedNumbers(numbers) if self._is_refined else Numbers(numbers)

    @classmethod
    def full(cls, tensor_dims: Sequence[Integer]) -> TensorAccessPattern:
        """The row-major walk over a whole tensor."""
        return cls._of(_core.TensorPattern.full(tensor_dims))

    @property
    def offset(self) -> Integer:
        """The flat index of the first element that is visited."""
        return self._fields[0]

    @property
    def sizes(self) -> Sequence[Integer]:
        """How many steps each dimension of the walk takes, with the outermost first."""
        return self._listed(self._fields[1])

    @property
    def strides(self) -> Sequence[Integer]:
        """How many elements one step of each dimension moves on, with the outermost first."""
        return self._listed(self._fields[2])

    @property
    def transformation_dims(self) -> Sequence[tuple[Integer, Integer]]:
        """The (size, stride) pairs, as `dims_to_stream` takes them."""
        return self._listed(zip(*self._fields[1:], strict=True))

    @property
    def padding(self) -> tuple[tuple[int, int], ...] | None:
        """A (before, after) pair for each dimension, or None."""
        return self._padding

    @property
    def padded_sizes(self) -> Sequence[Integer]:
        """The size of each dimension, with the padding before and after it."""
        if self._padding is None:
            return self.sizes
        return tuple(size + sum(pad) for size, pad in zip(self.sizes, self._padding, strict=True))

    @property
    def rank(self) -> int:
        """How many dimensions the walk has, which need not be as many as the tensor has."""
        return len(self._fields[1])

    @property
    def numel(self) -> Integer:
        """How many visits it makes, not counting padding."""
        return self._pattern.elements

    @property
    def is_symbolic(self) -> bool:
        """Whether any of its numbers is a value of the sequence."""
        return self._is_refined and not self._pattern.is_fixed

    def __getitem__(self, key: Any) -> TensorAccessPattern:
        """NumPy's basic indexing, of the walk's dimensions."""
        return self._of(self._pattern.at(key if isinstance(key, tuple) else (key,)))

    def __iter__(self) -> Iterator[TensorAccessPattern]:
        count = self._fields[1][0]
        if not isinstance(count, int):
            raise TypeError("the sequence computes this size, so index the pattern in a range_")
        return (self[i] for i in range(count))

    def permute(self, axes: Sequence[int]) -> TensorAccessPattern:
        """Dimension `i` of the result is dimension `axes[i]` of this one."""
        return self._of(self._pattern.permute(_integers(axes)))

    @property
    def T(self) -> TensorAccessPattern:
        """The pattern with the order of its dimensions reversed."""
        return self._of(self._pattern.transposed())

    def split(self, dim: int, inner: Integer) -> TensorAccessPattern:
        """Writes one dimension as two, of which the inner has the size `inner`."""
        return self._of(self._pattern.split(dim, inner))

    def merge(self, dim: int) -> TensorAccessPattern:
        """Writes `dim` and the next as one. The outer must continue the inner."""
        return self._of(self._pattern.merge(dim))

    def coalesce(self) -> TensorAccessPattern:
        """Returns a pattern that makes the same visits with as few dimensions as it can."""
        return self._of(self._pattern.coalesce())

    def repeat(self, count: Integer) -> TensorAccessPattern:
        """Returns the pattern that makes this whole walk `count` times."""
        return self._of(self._pattern.repeat(count))

    def tile(self, tile_dims: Sequence[Integer]) -> TensorAccessPattern:
        """Returns the walk that goes tile by tile, for tiles of the shape `tile_dims`.

        It has twice the rank: first the grid of tiles, and then the elements of one tile.
        """
        return self._of(self._pattern.tile(tile_dims))

    def partition(self, parts: Integer, dim: int = 0) -> TensorAccessPattern:
        """Returns the walk with a new outermost dimension, over equal parts of `dim`."""
        return self._of(self._pattern.partition(parts, dim))

    def inverse(self) -> TensorAccessPattern:
        """The walk that puts this one's stream back in row-major order."""
        return self._of(self._pattern.inverse())

    def pad(self, padding: Sequence[Sequence[int]]) -> TensorAccessPattern:
        """Returns the pattern with a (before, after) pair of padding for each dimension.

        Only a memory tile can send such a pattern.
        """
        if any(len(pair) != 2 for pair in padding):
            raise ValueError(f"padding is a list of (before, after) pairs, not {padding}")
        return self._of(self._pattern.pad([(before, after) for before, after in padding]))

    def _dma_form(self) -> TensorAccessPattern:
        """The same walk in at most four dimensions, with a repeat as the first of four."""
        _, sizes, strides = self._fields
        is_unit = isinstance(sizes[0], int) and sizes[0] == 1
        repeats = isinstance(strides[0], int) and strides[0] == 0 and not is_unit
        if self.rank > 4 or (repeats and self.rank < 4):
            return self._of(self._pattern.for_transfer())
        return self

    def _flat(self, tensor: NDArray[Any]) -> NDArray[Any]:
        if tensor.size != math.prod(self._shape):
            raise ValueError(f"a pattern over {self._shape} cannot walk {tensor.size} elements")
        return tensor.reshape(-1)

    def gather(self, tensor: ArrayLike, pad_value: Any = 0) -> NDArray[Any]:
        """Returns the stream of elements that a DMA with this pattern reads from `tensor`."""
        indices = self._pattern.stream_indices()
        stream: NDArray[Any] = self._flat(np.asarray(tensor))[indices]
        if self._padding:
            stream[indices < 0] = pad_value
        return stream

    def scatter(self, stream: ArrayLike, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Writes `stream` into `out` as a DMA with this pattern would, and returns `out`.

        By default, `out` is a new tensor of zeros.
        """
        if self._padding:
            raise ValueError("a padded pattern can only be read, not written")
        indices, values = self._pattern.stream_indices(), np.asarray(stream).reshape(-1)
        if values.size != indices.size:
            raise ValueError(f"the pattern makes {indices.size} visits, not {values.size}")
        if out is None:
            out = np.zeros(self._shape, values.dtype)
        flat = self._flat(out)
        flat[indices] = values
        out[...] = flat.reshape(out.shape)  # `flat` is a copy if `out` is strided.
        return out

    def accesses(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Returns the arrays of `access_order()` and `access_count()` together."""
        if not self._is_refined:
            return super().accesses()
        self._pattern.stream_indices()  # It refuses a walk that is not fixed or leaves the tensor.
        order, count = super().accesses()
        return order.reshape(self._shape), count.reshape(self._shape)

    def access_generator(self) -> Iterator[int]:
        """Each flat index in turn. It wraps round the tensor's end, which a transfer does not."""
        elements = math.prod(self._tensor_dims)
        levels = ([i * stride for i in range(size)] for size, stride in self.transformation_dims)
        return ((self.offset + sum(steps)) % elements for steps in itertools.product(*levels))

    def compare_access_orders(self, other: TensorAccessPattern) -> bool:
        """Whether both visit the same elements in the same order, however they are written."""
        if not isinstance(other, TensorAccessPattern):
            error = TypeError if self._is_refined else ValueError
            raise error(f"cannot compare a pattern's order with a {type(other).__name__}")
        if self._is_refined or other._is_refined:
            return np.array_equal(self._pattern.stream_indices(), other._pattern.stream_indices())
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

    def animate(
        self, frame_dims: int = 1, title: str | None = None, animate_access_count: bool = False
    ) -> FuncAnimation:
        """Returns a matplotlib animation of the visits.

        After an empty frame, it has one for each index of the `frame_dims` outermost dimensions.
        """
        if not 0 <= frame_dims <= self.rank:
            raise ValueError(f"frame_dims is from 0 to {self.rank}, not {frame_dims}")
        parts = [self[index] for index in np.ndindex(*self.sizes[:frame_dims])]
        return self._animate(parts, title, animate_access_count)

    def __repr__(self) -> str:
        offset, sizes, strides = self._fields
        padded = f".pad({list(self._padding)})" if self._padding else ""
        return f"TensorAccessPattern({self._tensor_dims} {offset=}, {sizes=}, {strides=}){padded}"

    def _identity(self, merged: bool) -> tuple[Any, ...]:
        """What equal patterns share. A dimension of size 1 never steps, so it does not count."""
        shape = (1, *self._shape) if len(self._shape) == 1 else tuple(self._shape)
        if self._padding:
            return shape, self.offset, self.transformation_dims, self._padding
        dims = (self.coalesce() if merged else self).transformation_dims
        return shape, self.offset, *(dim for dim in dims if dim[0] != 1)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TensorAccessPattern):
            return NotImplemented
        if self.is_symbolic or other.is_symbolic:
            return self is other
        merged = self._is_refined or other._is_refined
        return self._identity(merged) == other._identity(merged)

    def __hash__(self) -> int:
        return id(self) if self.is_symbolic else hash(self._identity(merged=True))
