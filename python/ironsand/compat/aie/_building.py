"""The program and the module that are being built, for the builders that do not name them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from aie.helpers.util import flatten_fn_args
from aie.ir import Module
from ironsand import _core

T = TypeVar("T")
flatten = flatten_fn_args

PROGRAM: ContextVar[_core.Program] = ContextVar("program")
MODULE: ContextVar[Module] = ContextVar("module")
_SYMBOLS: ContextVar[tuple[_core.Program, dict[Any, Any]]] = ContextVar("symbols")
IN_JIT: ContextVar[bool] = ContextVar("in_jit", default=False)


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[T]:
    """Gives a context variable a value for the length of a `with`."""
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
    """Returns the program that is being built, or raises an error if there is none."""
    return current(PROGRAM, "@device, or while a Program is resolved")


def symbols() -> dict[Any, Any]:
    """What the builders remember of the current program, by name or by the object itself."""
    if _SYMBOLS.get((None,))[0] is not program():
        _SYMBOLS.set((program(), {}))
    return _SYMBOLS.get()[1]


def symbol(name: str, kind: type[T], noun: str) -> T:
    found = symbols().get(name)
    if not isinstance(found, kind):
        _core.reject(f"no {noun} is called '{name}'")
    return found


def scratchpad_parameters() -> list[Any]:
    """Those of the module that is being built, or else those of the current program."""
    module = MODULE.get(None)
    return (
        symbols().setdefault(_core.ScratchpadParameter, [])
        if module is None
        else module._scratchpad
    )


def is_first_use(part: object) -> bool:
    """Whether the current program has not met `part` before."""
    is_first = part not in symbols()
    symbols()[part] = True
    return is_first


def finished(design: _core.Design) -> _core.Design:
    """Tells a running export of a design, unless a jit function will, with its options."""
    if not IN_JIT.get():
        _core.add_to_export(design, "design" if design.name == "main" else design.name, [])
    return design


def either(new: T, old: T | None) -> T:
    """An argument, or its older spelling if that is given."""
    return new if old is None else old
