"""A list of patterns over one tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterator, MutableSequence, Sequence
from typing import TYPE_CHECKING, Any

from ._visits import Fields, Visitor
from .tap import TensorAccessPattern
from .utils import validate_and_clean_sizes_strides, validate_offset, validate_tensor_dims

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation

_NextExtents = Callable[[int, Sequence[int]], Sequence[int]]


class TensorAccessSequence(Visitor, MutableSequence[TensorAccessPattern]):
    """A list of `num_steps` access patterns over one tensor.

    `offset_fn`, `sizes_fn` and `strides_fn` each take the step and the previous value, and return
    that step's value.
    """

    def __init__(
        self,
        tensor_dims: Sequence[int],
        num_steps: int,
        offset: int | None = None,
        sizes: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
        offset_fn: Callable[[int, int], int] | None = None,
        sizes_fn: _NextExtents | None = None,
        strides_fn: _NextExtents | None = None,
    ) -> None:
        self._tensor_dims = validate_tensor_dims(tensor_dims)
        self._taps: list[TensorAccessPattern] = []
        if num_steps < 0:
            raise ValueError(f"num_steps cannot be negative, but is {num_steps}")
        values: list[Any] = [
            None if offset is None else validate_offset(offset, self._tensor_dims),
            *validate_and_clean_sizes_strides(sizes, strides, allow_none=True),
        ]
        rules = (offset_fn, sizes_fn, strides_fn)
        for name, value, rule in zip(("offset", "sizes", "strides"), values, rules, strict=True):
            is_given = value is not None or rule is not None
            if is_given != (num_steps > 0):
                verb = "takes no" if is_given else "needs"
                raise ValueError(f"a sequence of {num_steps} steps {verb} {name} or {name}_fn")
        for step in range(num_steps):
            values = [rule(step, v) if rule else v for rule, v in zip(rules, values, strict=True)]
            self._taps.append(TensorAccessPattern(self._tensor_dims, *values))

    @classmethod
    def from_taps(cls, taps: Sequence[TensorAccessPattern]) -> TensorAccessSequence:
        """Returns a sequence of these patterns, which must all be over the same shape of tensor."""
        if len(taps) == 0:
            raise ValueError("from_taps needs at least one pattern")
        sequence = cls(taps[0].tensor_dims, 0)
        sequence.extend(taps)
        return sequence

    def _all_fields(self) -> list[Fields]:
        return [tap._fields for tap in self._taps]

    def _fitting(self, tap: TensorAccessPattern) -> TensorAccessPattern:
        if list(self._tensor_dims) not in (list(tap.tensor_dims), [1, *tap.tensor_dims]):
            raise ValueError(
                f"a pattern over {tap.tensor_dims} cannot join a sequence over {self._tensor_dims}"
            )
        return tap

    def compare_access_orders(self, other: TensorAccessSequence) -> bool:
        """Whether each pattern visits what the other's at that position does."""
        return len(self) == len(other) and all(
            map(TensorAccessPattern.compare_access_orders, self, other)
        )

    def visualize(
        self,
        title: str | None = None,
        file_path: str | None = None,
        show_plot: bool = True,
        plot_access_count: bool = False,
    ) -> None:
        """Draws the order of visits. It never waits for a window to close."""
        heading = type(self).__name__ if title is None else title
        self._plot(heading, False, file_path, show_plot, plot_access_count)

    def animate(
        self, title: str | None = None, animate_access_count: bool = False
    ) -> FuncAnimation:
        """Returns a matplotlib animation with an empty frame, and then one for each pattern."""
        return self._animate(self, title, animate_access_count)

    def insert(self, index: int, value: TensorAccessPattern) -> None:
        """Puts a pattern before position `index`. It must be over the same shape of tensor."""
        self._taps.insert(index, self._fitting(value))

    def __len__(self) -> int:
        return len(self._taps)

    def __iter__(self) -> Iterator[TensorAccessPattern]:
        return iter(self._taps)

    def __getitem__(self, index: Any) -> Any:
        return self._taps[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, slice):
            self._taps[index] = [self._fitting(tap) for tap in value]
        else:
            self._taps[index] = self._fitting(value)

    def __delitem__(self, index: int | slice) -> None:
        del self._taps[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorAccessSequence) and self._taps == other._taps

    def __repr__(self) -> str:
        return f"TensorAccessSequence({self._taps})"
