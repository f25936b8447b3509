"""Making tensors. Each function takes `device="npu"` or `"cpu"`."""

from __future__ import annotations

from typing import Any

import numpy as np

from aie.utils.hostruntime.tensor_class import NpuTensor
from ironsand import _core

DEFAULT_TENSOR_CLASS = NpuTensor


def set_tensor_class(cls: type[NpuTensor]) -> None:
    global DEFAULT_TENSOR_CLASS
    if not (isinstance(cls, type) and issubclass(cls, NpuTensor)):
        _core.reject("a tensor class must derive from NpuTensor")
    DEFAULT_TENSOR_CLASS = cls


def ceildiv(a: int, b: int) -> int:
    return 0 - (0 - a) // b  # A traced value has no unary minus.


def tensor(shape_or_data: Any, dtype: Any = None, device: str | None = None) -> NpuTensor:
    """A tuple is a shape, filled with zeros; a list or an array is copied."""
    given = getattr(shape_or_data, "dtype", None)
    if dtype is not None and given is not None and np.dtype(given) != np.dtype(dtype):
        raise TypeError(f"the array is {given}, not {np.dtype(dtype)}; cast it with astype first")
    return DEFAULT_TENSOR_CLASS(
        shape_or_data, np.uint32 if dtype is None else dtype, device or "npu"
    )


def _new(
    size: tuple[Any, ...], out: NpuTensor | None, dtype: Any, usual: Any, device: str | None
) -> NpuTensor:
    shape = tuple(size[0]) if len(size) == 1 and isinstance(size[0], tuple | list) else size
    if out is None:
        return tensor(shape, usual if dtype is None else dtype, device)
    if out.shape != shape or (dtype is not None and np.dtype(dtype) != out.data.dtype):
        _core.reject(f"out is {out.data.dtype}{list(out.shape)}, which is not what is asked for")
    return out


def full(
    size: Any,
    fill_value: Any,
    *,
    out: NpuTensor | None = None,
    dtype: Any = None,
    device: str | None = None,
) -> NpuTensor:
    result = _new((size,), out, dtype, np.float32, device)
    result.fill_(fill_value)
    return result


def zeros(
    *size: Any, out: NpuTensor | None = None, dtype: Any = None, device: str | None = None
) -> NpuTensor:
    result = _new(size, out, dtype, np.float32, device)
    if out is not None:
        out.fill_(0)
    return result


def ones(
    *size: Any, out: NpuTensor | None = None, dtype: Any = None, device: str | None = None
) -> NpuTensor:
    result = _new(size, out, dtype, np.float32, device)
    result.fill_(1)
    return result


def zeros_like(other: Any, dtype: Any = None, device: str | None = None) -> NpuTensor:
    device = device or (other.device if isinstance(other, NpuTensor) else None)
    return tensor(tuple(other.shape), other.dtype if dtype is None else dtype, device)


def arange(
    start: Any = 0,
    end: Any = None,
    step: Any = 1,
    *,
    shape: Any = None,
    out: NpuTensor | None = None,
    dtype: Any = None,
    device: str | None = None,
) -> NpuTensor:
    """int64 by default, or float32 if an argument is a float."""
    values = np.arange(0, start, step) if end is None else np.arange(start, end, step)
    usual = np.float32 if values.dtype.kind == "f" else np.int64
    values = values if shape is None else values.reshape(shape)
    result = _new(values.shape, out, dtype, usual, device)
    result[...] = values
    return result


def randint(
    low: int,
    high: int,
    size: Any,
    *,
    out: NpuTensor | None = None,
    dtype: Any = None,
    device: str | None = None,
    generator: np.random.Generator | None = None,
) -> NpuTensor:
    result = _new((size,), out, dtype, np.int64, device)
    draw = np.random.randint if generator is None else generator.integers
    result[...] = draw(low, high, result.shape)
    return result


def rand(
    *size: Any,
    out: NpuTensor | None = None,
    dtype: Any = None,
    device: str | None = None,
    generator: np.random.Generator | None = None,
) -> NpuTensor:
    """Uniform in [0, 1), in the dtype too."""
    result = _new(size, out, dtype, np.float32, device)
    result[...] = (np.random if generator is None else generator).random(result.shape)
    one, zero = (np.array(value, result.data.dtype) for value in (1, 0))
    result[result.data >= one] = np.nextafter(one, zero)
    return result
