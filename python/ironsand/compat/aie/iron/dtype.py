"""Short names of element types, as command lines give them."""

from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from ironsand import _core

dtype_map = {"bf16": bfloat16, "i8": np.int8, "i16": np.int16, "i32": np.int32, "f32": np.float32}
"""The NumPy type that each short name stands for."""


def str_to_dtype(dtype_str: str) -> Any:
    """Returns the NumPy type for "bf16", "f32", "i8", "i16" or "i32"."""
    if dtype_str not in dtype_map:
        _core.reject(f"'{dtype_str}' is not one of {', '.join(dtype_map)}")
    return dtype_map[dtype_str]


def dtype_to_str(dtype: Any) -> str:
    """Returns the short name of a NumPy type, such as "bf16" or "i32"."""
    for name, known in dtype_map.items():
        if dtype == known:
            return name
    _core.reject(f"{dtype} has no short name; {', '.join(dtype_map)} have")
