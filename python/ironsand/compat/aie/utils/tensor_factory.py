"""Making tensors. Each function takes `device="npu"` or `"cpu"`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from aie.utils.hostruntime.tensor_class import NpuTensor
from ironsand import _core

DEFAULT_TENSOR_CLASS = NpuTensor


def set_tensor_class(cls: type[NpuTensor]) -> None:
    """Chooses the subclass of `NpuTensor` that `tensor`, `zeros` and the others make."""
    global DEFAULT_TENSOR_CLASS
    if not (isinstance(cls, type) and issubclass(cls, NpuTensor)):
        _core.reject("a tensor class must derive from NpuTensor")
    DEFAULT_TENSOR_CLASS = cls


def ceildiv(a: int, b: int) -> int:
    """Returns `a / b` rounded up, for integers or traced values."""
    return 0 - (0 - a) // b  # A traced value has no unary minus.


def tensor(shape_or_data: Any, dtype: Any = None, device: str | None = None) -> NpuTensor:
    """Returns a tensor that designs can be called with.

    A tuple is a shape, which is filled with zeros. A list or an array is copied. By default an
    array keeps its dtype, and the others are uint32.
    """
    given = getattr(shape_or_data, "dtype", None)
    if dtype is not None and given is not None and np.dtype(given) != np.dtype(dtype):
        raise TypeError(f"the array is {given}, not {np.dtype(dtype)}; cast it with astype first")
    if dtype is None:
        dtype = np.uint32 if given is None else np.dtype(given).type
    return DEFAULT_TENSOR_CLASS(shape_or_data, dtype, device or "npu")


def _of_default_class(name: str) -> Callable[..., NpuTensor]:
    """The class method of that name, on whichever class `set_tensor_class` chose."""

    def make(*args: Any, **kwargs: Any) -> Any:
        return getattr(DEFAULT_TENSOR_CLASS, name)(*args, **kwargs)

    functools.update_wrapper(make, getattr(NpuTensor, name), ("__name__", "__doc__"), ())
    make.__qualname__ = name
    return make


arange = _of_default_class("arange")
full = _of_default_class("full")
ones = _of_default_class("ones")
rand = _of_default_class("rand")
randint = _of_default_class("randint")
zeros = _of_default_class("zeros")
zeros_like = _of_default_class("zeros_like")
