"""Types as functions: `i32()`, `memref(4, 64, i8())`."""

from __future__ import annotations

from collections.abc import Callable
from types import GenericAlias
from typing import Any

import numpy as np

from ironsand import _dtypes


def _scalar(name: str) -> Callable[[], type]:
    def get() -> type:
        return _dtypes.BY_NAME[name]

    get.__doc__ = f"Returns the element type {name}, as the builders take it."
    return get


i8, i16, i32, i64 = (_scalar(f"int{bits}") for bits in (8, 16, 32, 64))
ui8, ui16, ui32, ui64 = (_scalar(f"uint{bits}") for bits in (8, 16, 32, 64))
f16, f32, f64 = (_scalar(f"float{bits}") for bits in (16, 32, 64))
bf16, index, bool = _scalar("bfloat16"), _scalar("index"), _scalar("bool")


def memref(*shape: Any, element_type: Any = None) -> Any:
    """Returns an array type. The element type comes after the lengths, or as `element_type`."""
    if element_type is None:
        shape, element_type = shape[:-1], shape[-1]
    return GenericAlias(np.ndarray, (shape, GenericAlias(np.dtype, element_type)))
