"""Types as functions: `i32()`, `memref(4, 64, i8())`."""

from __future__ import annotations

from collections.abc import Callable
from types import GenericAlias
from typing import Any

import numpy as np

from ironsand._dtypes import BY_NAME


def _scalar(name: str) -> Callable[[], type]:
    return lambda: BY_NAME[name]


i8, i16, i32, i64 = (_scalar(f"int{bits}") for bits in (8, 16, 32, 64))
ui8, ui16, ui32, ui64 = (_scalar(f"uint{bits}") for bits in (8, 16, 32, 64))
f16, f32, f64 = (_scalar(f"float{bits}") for bits in (16, 32, 64))
bf16, index, bool = _scalar("bfloat16"), _scalar("index"), _scalar("bool")


def memref(*shape: Any, element_type: Any = None) -> Any:
    if element_type is None:
        shape, element_type = shape[:-1], shape[-1]
    return GenericAlias(np.ndarray, (shape, GenericAlias(np.dtype, element_type)))
