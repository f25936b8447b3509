"""Functions that take array types apart, and other small helpers for designs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, get_args

import numpy as np

from ironsand import _core
from ironsand._dtypes import v8bfp16ebs8 as v8bfp16ebs8
from ironsand._dtypes import v16bfp16ebs16 as v16bfp16ebs16


def np_ndarray_type_get_shape(ndarray_type: Any) -> tuple[int, ...]:
    """Returns the lengths of the axes of a type written `np.ndarray[shape, np.dtype[T]]`."""
    return tuple(int(extent) for extent in get_args(ndarray_type)[0])


def np_ndarray_type_get_dtype(ndarray_type: Any) -> Any:
    """Returns the element type `T` of a type written `np.ndarray[shape, np.dtype[T]]`."""
    return get_args(get_args(ndarray_type)[1])[0]


def np_dtype_to_mlir_type(np_dtype: Any) -> Any:
    """The type that casts take, which here is NumPy's own."""
    return np_dtype.type if isinstance(np_dtype, np.dtype) else np_dtype


def np_ndarray_type_to_memref_type(ndarray_type: Any) -> Any:
    """Returns its argument unchanged, since the builders here take NumPy's array types."""
    return ndarray_type


# NumPy's types are the only ones here, so there is nothing to convert either way.
try_convert_np_type_to_mlir_type = mlir_type_to_np_dtype = np_dtype_to_mlir_type
memref_type_to_np_dtype = np_ndarray_type_get_dtype
NpuDType = np.generic
"""The base class of element types, for use in annotations."""


def single_elem_or_list_to_list(val: Any) -> list[Any]:
    """Returns a list as it is, and anything else inside a new list."""
    return val if isinstance(val, list) else [val]


def flatten_fn_args(args: Iterable[Any]) -> Iterator[Any]:
    """Yields each argument in order, and goes into nested lists and tuples."""
    for argument in args:
        if isinstance(argument, list | tuple):
            yield from flatten_fn_args(argument)
        else:
            yield argument


def pack_pad_value(value: int, elem_bytes: int) -> int:
    """Returns the 32-bit word that is filled with `value`, as elements of `elem_bytes` bytes."""
    if elem_bytes not in (1, 2, 4):
        _core.reject(f"a pad value needs elements of 1, 2 or 4 bytes, not {elem_bytes}")
    element = (int(value) % 256**elem_bytes).to_bytes(elem_bytes, "little")
    return int.from_bytes(element * (4 // elem_bytes), "little")
