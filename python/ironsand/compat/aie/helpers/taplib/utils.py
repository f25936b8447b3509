"""The checks that access patterns apply to their arguments."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from ironsand import _core

_ANY_TENSOR = [1 << 48]


def _integers(values: Iterable[Any]) -> list[int]:
    # Designs often compute a size with `/`, which gives a whole float.
    return [
        int(v) if isinstance(v, float) and v.is_integer() else operator.index(v) for v in values
    ]


def _check_rank(values: Sequence[int], expected: int | None, what: str) -> None:
    if expected is not None and len(values) != expected:
        raise ValueError(f"expected {expected} {what}, got {list(values)}")


def validate_tensor_dims(
    tensor_dims: Sequence[int], expected_dims: int | None = None
) -> Sequence[int]:
    """Checks a tensor's shape and returns a copy, in which a single length `n` becomes `[1, n]`."""
    shape = _core.checked_tensor_shape(_integers(tensor_dims))
    _check_rank(shape, expected_dims, "dimensions")
    return tuple(shape) if isinstance(tensor_dims, tuple) and len(tensor_dims) > 1 else shape


def row_major_strides(dims: Sequence[Any]) -> list[Any]:
    """The stride of each dimension of a dense tensor, in elements."""
    return [math.prod(dims[axis + 1 :]) for axis in range(len(dims))]


def validate_offset(offset: int, tensor_dims: Sequence[int] | None) -> int:
    """Returns `offset`, or raises an error if it lies outside the tensor."""
    tensor = _ANY_TENSOR if tensor_dims is None else _integers(tensor_dims)
    return _core.checked_pattern(tensor, (_integers([offset])[0], [1], [1]))[0]


def validate_and_clean_sizes_strides(
    sizes: Sequence[int] | None,
    strides: Sequence[int] | None,
    allow_none: bool = False,
    expected_dims: int | None = None,
) -> tuple[Sequence[int] | None, Sequence[int] | None]:
    """Checks a pattern's sizes and strides, and returns copies of both.

    Leading dimensions of size 1 get the stride 0.
    """
    if not allow_none and (sizes is None or strides is None):
        raise ValueError("a pattern needs both sizes and strides")
    given = sizes if sizes is not None else strides
    if given is None:
        return None, None
    _check_rank(given, expected_dims, "sizes and strides")
    any_sizes, any_strides = (
        [2] * len(given) if v is None else _integers(v) for v in (sizes, strides)
    )
    _, clean_sizes, clean_strides = _core.checked_pattern(_ANY_TENSOR, (0, any_sizes, any_strides))
    return None if sizes is None else clean_sizes, None if strides is None else clean_strides
