"""What objects with an array type have in common."""

from __future__ import annotations

from types import GenericAlias
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.helpers.util import np_ndarray_type_get_dtype, np_ndarray_type_get_shape


class HasArrayType:
    _type: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return np_ndarray_type_get_shape(self._type)

    @property
    def dtype(self) -> Any:
        return np_ndarray_type_get_dtype(self._type)


def type_of(array: NDArray[Any]) -> Any:
    return GenericAlias(np.ndarray, (array.shape, GenericAlias(np.dtype, array.dtype.type)))
