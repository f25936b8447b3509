"""MLIR's `memref` operations on traced memory. As in MLIR, a result's type comes first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from aie import _building, _missing
from aie.helpers.util import np_ndarray_type_get_dtype, np_ndarray_type_get_shape
from aie.iron.buffer import Buffer
from ironsand import _core


def _array(memory: Any) -> _core.Array:
    array = memory._core.array() if isinstance(memory, Buffer) else getattr(memory, "op", memory)
    if not isinstance(array, _core.Array):
        _core.reject(f"an object or a buffer is needed here, not {type(memory).__name__}")
    return array


def _require_fixed(*dynamic: Sequence[Any] | None) -> None:
    if any(dynamic):
        _core.unsupported("memory whose size or stride is computed")


def load(memref: Any, indices: Any) -> Any:
    """Returns the element of an object or a buffer at `indices`, one for each axis."""
    return _array(memref)[tuple(_building.flatten([indices]))]


def store(value: Any, memref: Any, indices: Any) -> None:
    """Writes `value` to the element of an object or a buffer at `indices`, one for each axis."""
    _array(memref)[tuple(_building.flatten([indices]))] = value


def copy(source: Any, target: Any) -> None:
    """Copies every element of `source` to `target`, which has the same shape."""
    _array(target)[...] = _array(source)


def alloc(memref: Any, dynamic_sizes: Sequence[Any] = (), symbols: Sequence[Any] = ()) -> Any:
    """Makes a buffer of the type `memref` on the worker's tile. It lasts as long as the design."""
    _require_fixed(dynamic_sizes, symbols)
    return _array(Buffer(memref))


alloca = alloc


def dealloc(memref: Any) -> None:
    """Does nothing. Tile memory is laid out once, so there is nothing to give back."""


def view(result: Any, source: Any, byte_shift: Any, sizes: Sequence[Any] = ()) -> _core.Array:
    """Returns the bytes of `source` from `byte_shift` on, as an array of the type `result`."""
    _require_fixed(sizes)
    return _array(source).reinterpret(result, byte_shift)


def subview(
    source: Any, offsets: Sequence[Any], sizes: Sequence[int], strides: Sequence[int]
) -> _core.Array:
    """Returns a view of the block of `sizes` that starts at `offsets`. Every stride must be 1."""
    if any(stride != 1 for stride in strides):
        _core.unsupported("a subview with a step")
    return _array(source).view(offsets, list(sizes))


def collapse_shape(result: Any, src: Any, reassociation: Any = None) -> _core.Array:
    """Returns a view of `src` with fewer axes, in the shape of the type `result`."""
    return _array(src).reshape(np_ndarray_type_get_shape(result))


def expand_shape(result: Any, src: Any, *_groups: Any, **_shapes: Any) -> _core.Array:
    """Returns a view of `src` with more axes, in the shape of the type `result`."""
    return collapse_shape(result, src)


def reinterpret_cast(
    result: Any,
    source: Any,
    offsets: Sequence[Any] = (),
    sizes: Sequence[Any] = (),
    strides: Sequence[Any] = (),
    static_offsets: Sequence[int] = (0,),
    static_sizes: Sequence[int] = (),
    static_strides: Sequence[int] = (),
) -> _core.Array:
    """Returns a view of `source` as the type `result`, from an offset in elements.

    The view cannot have gaps, and only its offset can be a traced value.
    """
    _require_fixed(sizes, strides)
    shape = np_ndarray_type_get_shape(result)
    dense = [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    if static_strides and list(static_strides) != dense:
        _core.unsupported("a reinterpret_cast that leaves gaps")
    start = offsets[0] if offsets else static_offsets[0]
    width = np.dtype(np_ndarray_type_get_dtype(result)).itemsize
    return _array(source).reinterpret(result, start * width)


class global_:
    """Named data: a table of each worker that gets it, or the words of a block write.

    Attributes:
        sym_name: The name by which `get_global` finds it.
        type: Its array type.
        initial_value: Its contents.
    """

    def __init__(
        self,
        sym_name: str,
        type_: Any,
        *,
        initial_value: Any = None,
        sym_visibility: str | None = None,
        constant: bool | None = None,
        alignment: int | None = None,
    ) -> None:
        self.sym_name, self.type, self.initial_value = sym_name, type_, initial_value
        self._copies: list[tuple[_core.Tile, Buffer]] = []
        _building.symbols()[sym_name] = self

    def _on(self, tile: _core.Tile) -> Buffer:
        for home, buffer in self._copies:
            if home.is_same(tile):
                return buffer
        self._copies.append((tile, Buffer(self.type, self.initial_value)))
        return self._copies[-1][1]


def get_global(result: Any, name: str) -> Any:
    """Returns the data of the `global_` with that name. Each worker gets a copy on its own tile."""
    data, tile = _building.symbol(name, global_, "global"), _core.traced_worker()
    return data if tile is None else _array(data._on(tile))


# As in `arith`, an operation's class gives its result at once.
_ITSELF = "The array itself, which is what an operation's class gives here."
_core.Array.result = property(lambda self: self, doc=_ITSELF)  # type: ignore[attr-defined]
AllocOp, AllocaOp, CopyOp, DeallocOp, LoadOp, StoreOp = alloc, alloca, copy, dealloc, load, store
CollapseShapeOp, ExpandShapeOp, ReinterpretCastOp = collapse_shape, expand_shape, reinterpret_cast
GetGlobalOp, GlobalOp, ViewOp = get_global, global_, view
globals().update(_missing.refusing(__name__, "AllocaScopeOp"))
