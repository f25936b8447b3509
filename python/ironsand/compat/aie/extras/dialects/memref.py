"""`aie.dialects.memref`, with builders that work out their result's type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from aie.dialects import memref as _plain
from aie.dialects.memref import copy, dealloc, load, store, subview
from aie.extras import types
from aie.iron._arrays import type_of
from ironsand import _core

__all__ = [
    "MemRef", "MemRefValue", "alloc", "alloca", "copy", "dealloc", "get_global", "global_", "load",
    "store", "subview", "view",
]  # fmt: skip

MemRef = MemRefValue = _core.Array


def view(source: Any, shape: Sequence[int], dtype: Any = None, shift: Any = 0) -> _core.Array:
    """The array of `shape` that starts `shift` elements of `dtype` into `source`."""
    dtype = source.dtype if dtype is None else dtype
    return _plain.view(types.memref(*shape, dtype), source, shift * np.dtype(dtype).itemsize)


def alloc(sizes: Sequence[int], element_type: Any = None) -> Any:
    """Makes a buffer of that shape on the worker's tile. It lasts as long as the design."""
    return _plain.alloc(types.memref(*sizes, element_type))


alloca = alloc


def global_(
    initial_value: Any = None, sym_name: str | None = None, type: Any = None, **options: Any
) -> _plain.global_:
    """Declares named data for `get_global`. By default its type is that of `initial_value`."""
    if sym_name is None:
        sym_name = f"global at {_core.caller()}"
    given = type_of(np.asarray(initial_value)) if type is None else type
    return _plain.global_(sym_name, given, initial_value=initial_value, **options)


def get_global(name_or_global: str | _plain.global_) -> Any:
    """Returns the data of a `global_`, or of its name. Each worker gets a copy on its own tile."""
    name = name_or_global if isinstance(name_or_global, str) else name_or_global.sym_name
    return _plain.get_global(None, name)
