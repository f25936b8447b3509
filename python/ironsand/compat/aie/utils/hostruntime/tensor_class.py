"""Host memory that designs read and write."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import NDArray

from ironsand import _core

COHERENCE_GRANULE = 64


def _checked_device(device: str) -> str:
    if device not in ("npu", "cpu"):
        _core.reject(f"a tensor is on 'npu' or 'cpu', not {device!r}")
    return device


class NpuTensor:
    """An array that the virtual NPU uses where it lies, so no copy is ever out of date."""

    def __init__(self, shape_or_data: Any, dtype: Any = None, device: str = "npu") -> None:
        """A tuple is a shape, filled with zeros; a list or an array is copied. By default an array
        keeps its dtype, and the others are uint32."""
        if dtype is None:
            dtype = getattr(shape_or_data, "dtype", np.uint32)
        self.dtype, self.device = dtype, _checked_device(device)
        self.base: NpuTensor | None = None
        self.storage_offset = 0
        if isinstance(shape_or_data, tuple):
            self.data: NDArray[Any] = _core.zeros(shape_or_data, dtype)
        else:
            values = np.asarray(shape_or_data, dtype=dtype)
            self.data = _core.zeros(values.shape, dtype)
            self.data[...] = values

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def nbytes(self) -> int:
        return self.data.nbytes

    @property
    def element_size(self) -> int:
        return self.data.itemsize

    @property
    def is_view(self) -> bool:
        return self.base is not None

    def numel(self) -> int:
        return self.data.size

    def numpy(self) -> NDArray[Any]:
        """A live view, not a copy."""
        return self.data

    def to(self, target_device: str) -> NpuTensor:
        self.device = _checked_device(target_device)
        return self

    def fill_(self, value: Any) -> None:
        self.data.fill(value)

    @contextmanager
    def mutate(self) -> Iterator[NDArray[Any]]:
        yield self.data

    overwrite = mutate

    def subview(self, offset: int, shape: Any, dtype: Any = None) -> NpuTensor:
        """A tensor in the same memory, `offset` bytes in."""
        dtype = self.dtype if dtype is None else dtype
        end = offset + math.prod(np.atleast_1d(shape)) * np.dtype(dtype).itemsize
        if not 0 <= offset <= end <= self.nbytes:
            _core.reject(f"bytes {offset} to {end} are out of bounds in a tensor of {self.nbytes}")
        if offset % COHERENCE_GRANULE or (end % COHERENCE_GRANULE and end != self.nbytes):
            _core.reject(
                f"a view of bytes {offset} to {end} is not aligned to {COHERENCE_GRANULE} bytes, "
                "so on a device it would share a cache line with its neighbour"
            )
        view = type(self)((0,), dtype, self.device)
        view.data = np.ndarray(shape, dtype, self.data.reshape(-1).view(np.uint8), offset)
        view.base = self if self.base is None else self.base
        view.storage_offset = self.storage_offset + offset
        return view

    def to_torch(self) -> Any:
        """A torch tensor in the same memory."""
        import torch

        if self.data.dtype == bfloat16:
            return torch.from_numpy(self.data.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(self.data)

    torch_view = to_torch

    @classmethod
    def from_torch(cls, torch_tensor: Any, device: str | None = None) -> NpuTensor:
        """A copy."""
        import torch

        source = torch_tensor.detach().cpu().contiguous()
        is_bf16 = source.dtype == torch.bfloat16
        values = source.view(torch.int16).numpy().view(bfloat16) if is_bf16 else source.numpy()
        return cls(values, values.dtype.type, device or "npu")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.data, dtype) if copy else np.asarray(self.data, dtype)

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: Any) -> Any:
        return self.data[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self.data[index] = value

    def __repr__(self) -> str:
        values = np.array2string(self.data, separator=",")
        return f"{type(self).__name__}({values}, device={self.device!r})"


Tensor = CPUOnlyTensor = XRTTensor = NpuTensor
