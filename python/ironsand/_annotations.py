"""Whether a value fits a type annotation, and what the annotation asks for, in plain words."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np

MOST_ITEMS = 1000  # Of a longer list, only this many are looked at.

_NOUNS: dict[Any, tuple[str, str]] = {
    int: ("an integer", "integers"),
    float: ("a number", "numbers"),
    bool: ("True or False", "truth values"),
    str: ("a string", "strings"),
    type: ("a class", "classes"),
    NoneType: ("None", "None"),
    os.PathLike: ("a path", "paths"),
    Callable: ("a function", "functions"),
    np.ndarray: ("an array", "arrays"),
    np.dtype: ("a NumPy type such as np.int32", "NumPy types"),
}


def _is_list(kind: type) -> bool:
    is_general = kind.__module__ in ("builtins", "collections.abc")
    return is_general and issubclass(kind, Iterable) and not issubclass(kind, str | bytes | Mapping)


def _is_dtype(value: Any) -> bool:
    try:
        return np.dtype(value).kind not in "OSU"
    except (TypeError, ValueError):
        return False


def _list_fits(value: Any, kind: type, inner: tuple[Any, ...]) -> bool:
    if not (isinstance(value, Iterable) or hasattr(value, "__len__")) or isinstance(value, type):
        return False
    if isinstance(value, str | bytes):
        return False
    # An iterator is not looked into, since that would use it up.
    if not inner or not isinstance(value, list | tuple | set | dict):
        return True
    if kind is tuple and inner[-1] is not ...:
        return len(value) == len(inner) and all(map(fits, value, inner))
    return all(fits(item, inner[0]) for item in islice(value, MOST_ITEMS))


def fits(value: Any, hint: Any) -> bool:
    """It is as lenient as the functions are: any list passes for a tuple, and so on."""
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return any(fits(value, choice) for choice in inner)
    if kind is Annotated:
        return fits(value, inner[0])
    if kind is Literal:
        return any(type(value) is type(choice) and value == choice for choice in inner)
    if kind is None:
        return value is None
    if kind is Any or not isinstance(kind, type) or getattr(kind, "_is_protocol", False):
        return True
    if kind in (int, bool):
        return isinstance(value, numbers.Integral | np.bool_)
    if kind is type and inner and isinstance(inner[0], type):
        return isinstance(value, type) and issubclass(value, inner[0])
    if kind is float:
        return isinstance(value, numbers.Real | np.generic)
    if kind is np.dtype:
        return _is_dtype(value)
    if kind is np.ndarray:
        return hasattr(value, "__array__") or isinstance(value, list | tuple)
    if _is_list(kind):
        return _list_fits(value, kind, inner)
    return isinstance(value, Mapping if kind is dict else kind)


def describe(hint: Any, plural: bool = False) -> str:
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return " or ".join(dict.fromkeys(describe(choice, plural) for choice in inner))
    if kind is Annotated:
        return describe(inner[0], plural)
    if kind is Literal:
        return " or ".join(map(repr, inner))
    if kind is Any or not isinstance(kind, type):
        return "values" if plural else "a value"
    if kind is type and inner and isinstance(inner[0], type):
        return f"a subclass of {inner[0].__name__}"
    if kind in _NOUNS:
        return _NOUNS[kind][plural]
    if kind is tuple and inner and inner[-1] is not ...:
        return f"{'tuples' if plural else 'a tuple'} ({', '.join(map(describe, inner))})"
    if _is_list(kind):
        items = f" of {describe(inner[0], True)}" if inner and inner[0] is not Any else ""
        return ("lists" if plural else "a list") + items
    name = "dict" if issubclass(kind, Mapping) and kind.__module__[:3] == "col" else kind.__name__
    return f"{name}s" if plural else f"{'an' if name[0] in 'AEIOaeio' else 'a'} {name}"
