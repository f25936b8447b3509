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
    return _array(memref)[tuple(_building.flatten([indices]))]


def store(value: Any, memref: Any, indices: Any) -> None:
    _array(memref)[tuple(_building.flatten([indices]))] = value


def copy(source: Any, target: Any) -> None:
    _array(target)[...] = _array(source)


def alloc(memref: Any, dynamic_sizes: Sequence[Any] = (), symbols: Sequence[Any] = ()) -> Any:
    """A buffer on the worker's tile, which lasts as long as the design."""
    _require_fixed(dynamic_sizes, symbols)
    return _array(Buffer(memref))


alloca = alloc


def dealloc(memref: Any) -> None:
    """Tile memory is laid out once, so there is nothing to give back."""


def view(result: Any, source: Any, byte_shift: Any, sizes: Sequence[Any] = ()) -> _core.Array:
    _require_fixed(sizes)
    return _array(source).reinterpret(result, byte_shift)


def subview(
    source: Any, offsets: Sequence[Any], sizes: Sequence[int], strides: Sequence[int]
) -> _core.Array:
    if any(stride != 1 for stride in strides):
        _core.unsupported("a subview with a step")
    return _array(source).view(offsets, list(sizes))


def collapse_shape(result: Any, src: Any, reassociation: Any = None) -> _core.Array:
    return _array(src).reshape(np_ndarray_type_get_shape(result))


def expand_shape(result: Any, src: Any, *_groups: Any, **_shapes: Any) -> _core.Array:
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
    _require_fixed(sizes, strides)
    shape = np_ndarray_type_get_shape(result)
    dense = [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    if static_strides and list(static_strides) != dense:
        _core.unsupported("a reinterpret_cast that leaves gaps")
    start = offsets[0] if offsets else static_offsets[0]
    width = np.dtype(np_ndarray_type_get_dtype(result)).itemsize
    return _array(source).reinterpret(result, start * width)


class global_:
    """Named data: a table of each worker that gets it, or the words of a block write."""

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
    data, tile = _building.symbol(name, global_, "global"), _core.traced_worker()
    return data if tile is None else _array(data._on(tile))


# As in `arith`, an operation's class gives its result at once.
_core.Array.result = property(lambda self: self)  # type: ignore[attr-defined]
AllocOp, AllocaOp, CopyOp, DeallocOp, LoadOp, StoreOp = alloc, alloca, copy, dealloc, load, store
CollapseShapeOp, ExpandShapeOp, ReinterpretCastOp = collapse_shape, expand_shape, reinterpret_cast
GetGlobalOp, GlobalOp, ViewOp = get_global, global_, view
globals().update(_missing.refusing(__name__, "AllocaScopeOp"))
