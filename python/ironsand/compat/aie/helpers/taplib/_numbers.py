"""A pattern's lists of numbers, which are lists in older revisions of IRON and tuples in newer."""

from __future__ import annotations

from typing import Any


class Numbers(list[Any]):
    """A list that also compares with a tuple, joins one and hashes like one."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | tuple) and list(self) == list(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return Numbers(part) if isinstance(index, slice) else part

    def __add__(self, other: Any) -> Any:
        return (*self, *other) if isinstance(other, tuple) else super().__add__(other)

    def __radd__(self, other: Any) -> Any:
        return (*other, *self) if isinstance(other, tuple) else NotImplemented


class FixedNumbers(tuple[Any, ...]):
    """A tuple that also compares with a list."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | tuple) and tuple(self) == tuple(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__
