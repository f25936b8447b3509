"""Host memory that designs read and write."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import NDArray

from aie.utils.hostruntime._factories import TensorFactories
from ironsand import _core

COHERENCE_GRANULE = 64
"""The bytes of a cache line of the host, to which a `subview` must be aligned."""

TENSORS_READ: ContextVar[set[int] | None] = ContextVar("tensors_read", default=None)
"""While a generator runs, this collects the ids of the tensors whose values it reads."""


def _checked_device(device: str) -> str:
    if device not in ("npu", "cpu"):
        _core.reject(f"a tensor is on 'npu' or 'cpu', not {device!r}")
    return device


def _warn_if_changed(given: Any, values: NDArray[Any]) -> None:
    """NumPy cuts fractions off and wraps arrays of wider integers without a word."""
    if values.dtype.kind not in "iu" or getattr(given, "dtype", None) == values.dtype:
        return
    source = np.asarray(given)
    is_same_width = source.dtype.kind in "iu" and source.itemsize == values.itemsize
    if not is_same_width and not np.array_equal(source, values):
        index = np.flatnonzero(source != values)[0]
        _core.warn_unless_strict(
            f"element {index} of the tensor is {source.flat[index]}, which does not fit "
            f"{values.dtype}, and becomes {values.flat[index]}"
        )


class NpuTensor(TensorFactories):
    """An array in host memory that designs read and write. `iron.zeros` and the like make one.

    The virtual NPU uses it where it lies. A real device sees only the writes that the tensor knows
    of, which are those through `tensor[...] =`, `fill_`, `mutate`, `numpy_view` and `torch_view`.
    `--sanitize` reports any others.

    Attributes:
        dtype: The NumPy type of one element.
        base: The tensor whose memory this one lies in, or None if it has its own.
        storage_offset: How many bytes into `base` it starts.
    """

    DEVICES = ("cpu", "npu")
    """The places that a tensor can be said to be in."""
    # The `pyxrt.bo` in the same memory, once a host has asked for it.
    _bo: Any = None

    def __init__(
        self,
        shape_or_data: Any,
        dtype: Any = None,
        device: str = "npu",
        flags: Any = None,
        group_id: int = 0,
        xrt_device: Any = None,
    ) -> None:
        """A tuple is a shape, filled with zeros; a list or an array is copied. By default an array
        keeps its dtype, and the others are uint32. The last three arguments choose among XRT's
        kinds of host memory, and there is one kind here."""
        if dtype is None:
            dtype = getattr(shape_or_data, "dtype", np.uint32)
        self.dtype = dtype
        self.base: NpuTensor | None = None
        self.storage_offset = 0
        if isinstance(shape_or_data, tuple):
            self._data: NDArray[Any] = _core.zeros(shape_or_data, dtype)
        else:
            values = np.asarray(shape_or_data, dtype=dtype)
            _warn_if_changed(shape_or_data, values)
            self._data = _core.zeros(values.shape, dtype)
            self._data[...] = values
        self._sent = _core.SentBytes(self._data) if _core.is_sanitizing() else None
        # The bytes of the allocation that are sent together: their offset and their number.
        self._extent = 0, self._data.nbytes
        self.device = device

    def __getstate__(self) -> dict[str, Any]:
        """A copy has other memory, of which the record of what was sent says nothing."""
        return vars(self) | {"_sent": None, "_bo": None}

    @property
    def data(self) -> NDArray[Any]:
        """The host's array. A write through it is not recorded."""
        if (read := TENSORS_READ.get()) is not None:
            read.update((id(self), id(self.base)))
        return self._data

    @data.setter
    def data(self, array: NDArray[Any]) -> None:
        self._data, self._bo = array, None

    @property
    def device(self) -> str:
        """Where the tensor is said to be: "npu" or "cpu". Its memory is the same in both."""
        return self._device

    @device.setter
    def device(self, device: str) -> None:
        self._device = _checked_device(device)
        if device == "cpu":
            self._mark_written()

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis, as a tuple."""
        return self._data.shape

    @property
    def nbytes(self) -> int:
        """The size of all the elements together, in bytes."""
        return self._data.nbytes

    @property
    def element_size(self) -> int:
        """How many bytes one element takes."""
        return self._data.itemsize

    @property
    def is_view(self) -> bool:
        """Whether the tensor lies in the memory of another, as those of `subview` do."""
        return self.base is not None

    def numel(self) -> int:
        """Returns how many elements the tensor has in all."""
        return self._data.size

    def numpy(self) -> NDArray[Any]:
        """Returns a NumPy view of the tensor, for reading.

        A real device would not see a write through it, so write through `numpy_view`.
        """
        return self.data

    def numpy_view(self) -> NDArray[Any]:
        """Returns a NumPy view of the tensor, for writing. The next call sends the whole tensor."""
        self._mark_written()
        return self.data

    def to(self, target_device: str) -> NpuTensor:
        """Marks the tensor as being on "npu" or "cpu", and returns it.

        Moving it to "npu" sends the host's recorded writes.
        """
        self.device = target_device
        if target_device == "npu" and self._sent is not None:
            self._sent.send_marked(*self._extent)
        self._sync_buffer_object(to_device=target_device == "npu")
        return self

    def _mark_written(self) -> None:
        if self._sent is not None:
            self._sent.mark_written(*self._extent)

    def _sync_to_device(self) -> None:
        if self._sent is not None:
            self._sent.send(*self._extent)
        self._sync_buffer_object(to_device=True)

    def _sync_from_device(self) -> None:
        self._sync_buffer_object(to_device=False)

    def _sync_buffer_object(self, to_device: bool) -> None:
        """No bytes move, but XRT's stand-in reports a run that uses a write with no sync."""
        if (buffer := (self if self.base is None else self.base)._bo) is not None:
            import pyxrt

            offset, size = self._extent
            buffer.sync(pyxrt.xclBOSyncDirection(0 if to_device else 1), size, offset)

    def _start_with(self, values: Any) -> NpuTensor:
        self._data[...] = values
        self._sync_to_device()
        return self

    def buffer_object(self) -> Any:
        """A `pyxrt.bo` in the same memory. Call `to("npu")` between a write and a run of it."""
        import pyxrt

        if self._bo is None and self.base is not None:
            self._bo = pyxrt.bo(self.base.buffer_object(), self.nbytes, self.storage_offset)
        elif self._bo is None:
            self._bo = pyxrt._borrow(np.ndarray(self.nbytes, np.uint8, self._data))
        return self._bo

    def fill_(self, value: float) -> None:
        """Sets every element to `value`, in place."""
        self.numpy_view().fill(value)

    @contextmanager
    def mutate(self) -> Iterator[NDArray[Any]]:
        """In `with tensor.mutate() as array:`, gives a view whose changes reach the device."""
        yield self.data
        self._mark_written()

    overwrite = mutate

    def _view(self, offset: int, shape: Any, dtype: Any) -> NpuTensor:
        dtype = self.dtype if dtype is None else dtype
        end = offset + math.prod(np.atleast_1d(shape)) * np.dtype(dtype).itemsize
        if not 0 <= offset <= end <= self.nbytes:
            _core.reject(f"bytes {offset} to {end} are out of bounds in a tensor of {self.nbytes}")
        view = type(self)((0,), dtype, self.device)
        view._data = np.ndarray(shape, dtype, self._data.reshape(-1).view(np.uint8), offset)
        view.base = self if self.base is None else self.base
        view.storage_offset = self.storage_offset + offset
        view._sent, view._extent = self._sent, self._extent
        return view

    def subview(self, offset: int, shape: Any, dtype: Any = None) -> NpuTensor:
        """A tensor in the same memory, `offset` bytes in, that is sent on its own."""
        view = self._view(offset, shape, dtype)
        end = offset + view.nbytes
        if offset % COHERENCE_GRANULE or (end % COHERENCE_GRANULE and end != self.nbytes):
            _core.reject(
                f"a view of bytes {offset} to {end} is not aligned to {COHERENCE_GRANULE} bytes, "
                "so on a device it would share a cache line with its neighbour"
            )
        view._extent = view.storage_offset, view.nbytes
        return view

    def region(self, offset: int, shape: Any, dtype: Any = None) -> NpuTensor:
        """Returns a tensor in the same memory, from `offset` bytes in, to pass to a design.

        Unlike a `subview`, it may start at any 32-bit word, since a call sends the whole of this
        tensor for it.
        """
        if offset % 4:
            _core.reject(f"a region starts at a 32-bit word, and byte {offset} is inside one")
        return self._view(offset, shape, dtype)

    def to_torch(self) -> Any:
        """A torch tensor in the same memory."""
        import torch

        if self.data.dtype == bfloat16:
            return torch.from_numpy(self.data.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(self.data)

    def torch_view(self) -> Any:
        """Returns a PyTorch tensor in the same memory, for writing. The next call sends it all."""
        self._mark_written()
        return self.to_torch()

    @classmethod
    def from_torch(cls, torch_tensor: Any, device: str | None = None) -> NpuTensor:
        """Returns a new tensor with a copy of a PyTorch tensor's values, which may be bfloat16."""
        import torch

        source = torch_tensor.detach().cpu().contiguous()
        is_bf16 = source.dtype == torch.bfloat16
        values = source.view(torch.int16).numpy().view(bfloat16) if is_bf16 else source.numpy()
        return cls(values, values.dtype.type, device or "npu")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.data, dtype) if copy else np.asarray(self.data, dtype)

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, index: Any) -> Any:
        return self.data[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self.data[index] = value
        self._mark_written()

    def __repr__(self) -> str:
        values = np.array2string(self.data, separator=",")
        return f"{type(self).__name__}({values}, device={self.device!r})"


Tensor = CPUOnlyTensor = XRTTensor = NpuTensor
