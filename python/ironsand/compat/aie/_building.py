"""The program and the module that are being built, for the builders that do not name them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from aie.ir import Module
from ironsand import _core

T = TypeVar("T")

PROGRAM: ContextVar[_core.Program] = ContextVar("program")
MODULE: ContextVar[Module] = ContextVar("module")
IN_JIT: ContextVar[bool] = ContextVar("in_jit", default=False)


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[T]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def current(variable: ContextVar[T], place: str) -> T:
    value = variable.get(None)
    if value is None:
        _core.reject(f"this is possible only inside {place}")
    return value


def program() -> _core.Program:
    return current(PROGRAM, "@device, or while a Program is resolved")


def finished(design: _core.Design) -> _core.Design:
    """Tells a running export of a design, unless a jit function will, with its options."""
    if not IN_JIT.get():
        _core.add_to_export(design, "design" if design.name == "main" else design.name, [])
    return design


def flatten(arguments: Iterable[Any]) -> Iterator[Any]:
    for argument in arguments:
        if isinstance(argument, list | tuple):
            yield from flatten(argument)
        else:
            yield argument


def either(new: T, old: T | None) -> T:
    """An argument, or its older spelling if that is given."""
    return new if old is None else old
