"""An operator's settings, on their way to and from C++."""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ironsand import _core


class Unresolvable(ValueError):
    """No choice of tunables fits the device, or the given ones do not."""


class Precision(str, enum.Enum):
    """How much a matrix product may round on its way. An operator may always be more precise.

    Attributes:
        HIGHEST: Factors are used as they are, and sums are kept in 32 bits.
        HIGH: Factors are used as they are. Sums may be rounded on the way, though here they are
            not.
        MEDIUM: Factors may also be rounded to block floating point, which NPU2 multiplies faster.
    """

    HIGHEST = "highest"
    HIGH = "high"
    MEDIUM = "medium"


# C++ holds a user's own kinds of value (tuples, functions) as these tokens.
_BY_TOKEN: dict[str, Any] = {}


def _token_for(value: Any) -> str:
    token = f"<{value!r}>"
    while _BY_TOKEN.setdefault(token, value) is not value:
        if (_BY_TOKEN[token] == value) is True:
            break
        token += "'"
    return token


def encode(fields: Mapping[str, Any], any_type: bool = False) -> dict[str, Any]:
    """Returns an operator's fields in the form that the library takes."""
    encoded = {}
    for name, value in fields.items():
        if isinstance(value, enum.Enum):
            value = value.value
        elif isinstance(value, np.generic):
            value = value.item()
        is_dtype = isinstance(value, np.dtype) or (
            isinstance(value, type) and issubclass(value, np.generic)
        )
        native = (int, float, str, _core.Handle, _core.Expression)
        if any_type and not (value is None or is_dtype or isinstance(value, native)):
            value = _token_for(tuple(value) if isinstance(value, list) else value)
        encoded[name] = value
    return encoded


def decode(value: Any) -> Any:
    return _BY_TOKEN.get(value, value) if isinstance(value, str) else value


def pattern_of(offset: int, dims: Sequence[Sequence[int]]) -> Any:
    from aie.helpers.taplib import TensorAccessPattern

    sizes, strides = zip(*(dims or [(1, 1)]), strict=True)
    reach = offset + 1 + sum((size - 1) * stride for size, stride in dims)
    return TensorAccessPattern((reach,), offset, sizes, strides)
