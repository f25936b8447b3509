"""What objects with an array type have in common."""

from __future__ import annotations

from types import GenericAlias
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.helpers.util import np_ndarray_type_get_dtype, np_ndarray_type_get_shape


class HasArrayType:
    """The base of buffers, fifos and tensors of the sequence, which all have a shape and dtype."""

    _type: Any

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis of the array, or of one object of a fifo."""
        return np_ndarray_type_get_shape(self._type)

    @property
    def dtype(self) -> Any:
        """The NumPy type of one element."""
        return np_ndarray_type_get_dtype(self._type)


def type_of(array: NDArray[Any]) -> Any:
    """Returns the `np.ndarray[shape, dtype]` type that describes `array`."""
    return GenericAlias(np.ndarray, (array.shape, GenericAlias(np.dtype, array.dtype.type)))
