"""Checks of what users pass. Each error gives the argument, what it was and what it must be."""

from __future__ import annotations

import numbers
import operator
import os
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

_LARGEST = 2**63 - 1


def shown(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} {value.shape}"
    brief = reprlib.Repr()
    brief.maxother = brief.maxstring = 80
    return brief.repr(value)


def wrong(name: str, value: Any, wanted: str) -> TypeError:
    """Returns the error that says that the argument `name` is not what was `wanted`."""
    return TypeError(f"{name} must be {wanted}, not {shown(value)}")


def require(name: str, value: Any, sort: Any, wanted: str) -> Any:
    """Returns `value` if it is an instance of `sort`, and otherwise raises a TypeError."""
    if not isinstance(value, sort):
        raise wrong(name, value, wanted)
    return value


def require_callable(name: str, value: Any) -> Any:
    """Returns `value` if it is a function, and otherwise raises a TypeError."""
    if not callable(value):
        raise wrong(name, value, "a function")
    return value


def integer(name: str, value: Any, low: int = -_LARGEST, high: int | None = _LARGEST) -> int:
    """Returns `value` as an int, or raises an error unless it is one from `low` to `high`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong(name, value, "an integer") from None
    if number < low:
        raise ValueError(f"{name} must be at least {low}, not {number}")
    if high is not None and number > high:
        raise ValueError(f"{name} must be at most {high}, not {number}")
    return number


def real(name: str, value: Any) -> float:
    """Returns `value` as a float, or raises a TypeError unless it is a number."""
    return float(require(name, value, (numbers.Real, bfloat16), "a number"))


def items(name: str, value: Any, wanted: str) -> list[Any]:
    """Returns `value` as a list. A string, a dict or a single value raises a TypeError."""
    is_scalar = isinstance(value, np.ndarray) and value.ndim == 0
    if is_scalar or not isinstance(value, Iterable) or isinstance(value, (str, Mapping)):
        raise wrong(name, value, wanted)
    return list(value)


def integers(name: str, value: Any, low: int = -_LARGEST, high: int = _LARGEST) -> list[int]:
    """One integer, or several."""
    given = [value] if np.isscalar(value) or not isinstance(value, Iterable) else value
    each = f"each number of {name}"
    return [integer(each, x, low, high) for x in items(name, given, "a tuple of integers")]


def keywords(name: str, value: Any) -> dict[str, Any]:
    """Returns a copy of a dict whose keys are strings, and raises a TypeError for anything else."""
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise wrong(name, value, "a dict by name")
    return dict(value)


def dtype_of(name: str, value: Any) -> np.dtype[Any]:
    try:
        dtype: np.dtype[Any] | None = np.dtype(value)
    except (TypeError, ValueError):
        dtype = None
    if dtype is None or not (dtype == bfloat16 or (dtype.kind in "biuf" and dtype.itemsize <= 8)):
        raise wrong(name, value, "a dtype of integers or floats, such as np.int32 or bfloat16")
    return dtype


def array_of(name: str, value: Any, dtype: Any = None) -> np.ndarray[Any, Any]:
    """Contiguous, and so a copy unless `value` is."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise wrong(name, value, "an array of numbers") from None
    if array.dtype.kind in "OSUMmc" or array.dtype.names:
        raise wrong(name, value, "an array of real numbers")
    return np.asarray(array, dtype, order="C")


def path_of(name: str, value: Any) -> bytes:
    """Returns a path as bytes, or raises an error if `value` is not one."""
    encoded = os.fsencode(require(name, value, (str, bytes, os.PathLike), "a path"))
    if b"\0" in encoded:
        raise ValueError(f"{name} must be a path, but {value!r} holds a NUL")
    return encoded
