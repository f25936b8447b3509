"""The class methods that make tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ironsand import _core


class TensorFactories:
    """The class methods that make tensors.

    Each takes `device="npu"` or `"cpu"`. Given a tensor as `out`, it fills that one.
    """

    DEFAULT_DEVICE = "npu"
    """Where a new tensor is, unless `device` is given."""
    DEFAULT_INT_DTYPE = np.int64
    """The element type of `randint`, and of an `arange` of integers, unless one is given."""
    DEFAULT_FLOAT_DTYPE = np.float32
    """The element type of the other new tensors, unless one is given."""

    @classmethod
    def _new(
        cls: Any, size: tuple[Any, ...], out: Any, dtype: Any, usual: Any, device: str | None
    ) -> Any:
        shape = tuple(size[0]) if len(size) == 1 and isinstance(size[0], tuple | list) else size
        if out is None:
            return cls(shape, usual if dtype is None else dtype, device or cls.DEFAULT_DEVICE)
        if out.shape != shape or (dtype is not None and np.dtype(dtype) != np.dtype(out.dtype)):
            held = f"{np.dtype(out.dtype)}{list(out.shape)}"
            _core.reject(f"out is {held}, which is not what is asked for")
        return out

    @classmethod
    def full(
        cls,
        size: int | Sequence[int],
        fill_value: float,
        *,
        out: Any = None,
        dtype: Any = None,
        device: str | None = None,
    ) -> Any:
        """Returns a tensor of the shape `size` that holds `fill_value`, by default as float32."""
        result = cls._new((size,), out, dtype, cls.DEFAULT_FLOAT_DTYPE, device)
        result.fill_(fill_value)
        return result

    @classmethod
    def zeros(
        cls, *size: Any, out: Any = None, dtype: Any = None, device: str | None = None
    ) -> Any:
        """Returns a tensor of the shape `size` that holds 0 everywhere, by default as float32."""
        result = cls._new(size, out, dtype, cls.DEFAULT_FLOAT_DTYPE, device)
        # New memory is zero already. Filling it would only record the write.
        result._mark_written() if out is None else result.fill_(0)
        return result

    @classmethod
    def ones(cls, *size: Any, out: Any = None, dtype: Any = None, device: str | None = None) -> Any:
        """Returns a tensor of the shape `size` that holds 1 everywhere, by default as float32."""
        result = cls._new(size, out, dtype, cls.DEFAULT_FLOAT_DTYPE, device)
        result.fill_(1)
        return result

    @classmethod
    def zeros_like(cls, other: Any, dtype: Any = None, device: str | None = None) -> Any:
        """Returns a tensor of zeros with the shape of `other`, and by default its dtype."""
        device = device or (other.device if isinstance(other, TensorFactories) else None)  # type: ignore[attr-defined]
        return cls._new((other.shape,), None, dtype, other.dtype, device)

    @classmethod
    def arange(
        cls,
        start: float = 0,
        end: float | None = None,
        step: float = 1,
        *,
        shape: Any = None,
        out: Any = None,
        dtype: Any = None,
        device: str | None = None,
    ) -> Any:
        """Returns the numbers from `start` up to `end`, or from 0 up to a single argument.

        They are int64 by default, or float32 if an argument is a float. `shape` reshapes them.
        """
        values = np.arange(0, start, step) if end is None else np.arange(start, end, step)
        usual = cls.DEFAULT_FLOAT_DTYPE if values.dtype.kind == "f" else cls.DEFAULT_INT_DTYPE
        shaped = values if shape is None else values.reshape(shape)
        return cls._new(shaped.shape, out, dtype, usual, device)._start_with(shaped)

    @classmethod
    def randint(
        cls,
        low: int,
        high: int,
        size: int | Sequence[int],
        *,
        out: Any = None,
        dtype: Any = None,
        device: str | None = None,
        generator: np.random.Generator | None = None,
    ) -> Any:
        """Returns a tensor of random integers from `low` to `high - 1`, by default as int64.

        They come from `generator`, or else from NumPy's global state.
        """
        result = cls._new((size,), out, dtype, cls.DEFAULT_INT_DTYPE, device)
        held = result.data.dtype
        if held.kind in "iu" and not np.iinfo(held).min <= low <= high - 1 <= np.iinfo(held).max:
            _core.warn_unless_strict(f"not every number from {low} to {high - 1} fits {held}")
        draw = np.random.randint if generator is None else generator.integers
        return result._start_with(draw(low, high, result.shape))

    @classmethod
    def rand(
        cls,
        *size: Any,
        out: Any = None,
        dtype: Any = None,
        device: str | None = None,
        generator: np.random.Generator | None = None,
    ) -> Any:
        """Returns a tensor of uniform random numbers from 0 up to 1, by default as float32.

        None is 1, even after rounding to the dtype.
        """
        result = cls._new(size, out, dtype, cls.DEFAULT_FLOAT_DTYPE, device)
        drawn = (np.random if generator is None else generator).random(result.shape)
        values = np.array(drawn, result.data.dtype)
        one, zero = (np.array(value, values.dtype) for value in (1, 0))
        values[values >= one] = np.nextafter(one, zero)
        return result._start_with(values)
