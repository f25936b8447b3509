"""What a body took values from while it was recorded, so that a later change can be noticed."""

from __future__ import annotations

import weakref
from contextvars import ContextVar
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
_SMALL_BYTES, _LARGE_BYTES = 64 << 10, 16 << 20


def owner_of(array: Array) -> Array:
    """The array that a view was taken from."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


class Sources:
    def __init__(self) -> None:
        # The owners of the bare arrays that steps read, by `id`.
        self.arrays: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()
        # Arrays that steps know only through a copy or through NumPy's arithmetic, with the bytes
        # that each held then.
        self.copied: dict[Any, tuple[Array, bytes]] = {}
        # The params and weights that steps read where they lie, by the `id` of their handle.
        self.weights: set[int] = set()
        # The graphs that were recorded inline, by `id`.
        self.graphs: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def note_array(self, array: Array) -> None:
        owner = owner_of(array)
        self.arrays[id(owner)] = owner

    def is_read_in_place(self, value: Any) -> bool:
        """Whether it is a bare array that some step reads, or a view of one."""
        return isinstance(value, np.ndarray) and id(owner_of(value)) in self.arrays

    def note_copy(self, array: Array) -> None:
        place = (array.__array_interface__["data"][0], array.shape, array.strides)
        if place not in self.copied:
            self.copied[place] = (array, array.tobytes())

    def is_worth_comparing(self, array: Array) -> bool:
        """Of an array that the body names and no step reads. A large one has probably given only
        its shape, unless some step reads a bare array, which may have been computed from it."""
        return array.nbytes <= (_LARGE_BYTES if self.arrays else _SMALL_BYTES)

    def are_copies_current(self) -> bool:
        return all(array.tobytes() == then for array, then in list(self.copied.values()))


# Those of the graph whose body is running on this thread.
recording_sources: ContextVar[Sources | None] = ContextVar("recording_sources", default=None)
