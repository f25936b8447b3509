"""The compile-time values of the design that is being generated."""

from __future__ import annotations

from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any

from aie._building import setting

_VALUES: ContextVar[dict[str, Any]] = ContextVar("compile_values")


def compile_context(**values: Any) -> AbstractContextManager[dict[str, Any]]:
    """Sets values that `get_compile_arg` finds, for the length of a `with`."""
    return setting(_VALUES, _VALUES.get({}) | values)


def get_compile_arg(key: str, default: Any = None) -> Any:
    """Returns a `CompileTime` value of the design that is being generated, or else `default`."""
    return _VALUES.get({}).get(key, default)
