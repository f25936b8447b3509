"""Kernels written in Python."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from aie.iron.buffer import Buffer
from ironsand import _core


class FuncBase:
    """A function that is traced into each body that calls it. Numbers take its annotated types."""

    def __init__(self, body: Callable[..., Any]) -> None:
        functools.update_wrapper(self, body)
        self._body, self._signature = body, inspect.signature(body)

    def emit(self) -> None:
        """There is nothing to declare, since calls are inlined."""

    def __call__(self, *args: Any) -> Any:
        bound = self._signature.bind(*args).arguments
        for name, value in bound.items():
            declared = self._signature.parameters[name].annotation
            if isinstance(value, Buffer):
                bound[name] = value[:]
            elif isinstance(declared, type) and issubclass(declared, np.generic):
                bound[name] = _core.cast(value, declared)
        return self._body(*bound.values())


def func(body: Callable[..., Any] | None = None, **_visibility: Any) -> Any:
    """Decorates a Python function so that workers can call it as they call a kernel.

    Its body is traced into each caller.
    """
    return func if body is None else FuncBase(body)


def call(callee: Callable[..., Any], arguments: list[Any]) -> Any:
    """Calls a kernel with a list of arguments. It is the same as `callee(*arguments)`."""
    return callee(*arguments)
