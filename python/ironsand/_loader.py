"""Loads the modules of `aie` and `iron`, and makes an entry point of each public function.

An entry point passes its call straight on. If the call fails, `_arguments` looks for a wrong
argument. So no function checks the types of its own arguments, and none can be forgotten.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence
from enum import EnumMeta
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FunctionType, ModuleType
from typing import Any

from ironsand import _core

_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "matmul")
_SPECIAL_METHODS = {
    "__init__", "__call__", "__getitem__", "__setitem__",
    *(f"__{side}{name}__" for name in _OPERATORS for side in ("", "r", "i")),
}  # fmt: skip

_CO_GENERATOR = 0x20
_CONTEXT_MANAGER = contextlib.contextmanager(iter).__code__

# A function that several modules export must be the same object in each.
_ENTRY_POINTS: dict[FunctionType, Any] = {}


def _explained_generator(function: Any) -> Any:
    @functools.wraps(function)
    def steps(*args: Any, **kwargs: Any) -> Any:
        try:
            return (yield from function(*args, **kwargs))
        except Exception as error:
            from ironsand._arguments import explain

            explain(function, list(args), kwargs, error, depth=2)
            raise

    return steps


def entry_point(function: Any) -> Any:
    """A generator, as in `range_` or `if_`, fails only when it is resumed, and not in its call."""
    if type(function) is not FunctionType:
        return function
    if function.__code__.co_flags & _CO_GENERATOR:
        function = _explained_generator(function)
    elif function.__code__ is _CONTEXT_MANAGER:
        function = contextlib.contextmanager(_explained_generator(vars(function)["__wrapped__"]))
    return _core.entry_point(function)


def _wrap_methods(cls: type) -> None:
    for name, member in list(vars(cls).items()):
        if name[0] == "_" and name not in _SPECIAL_METHODS:
            continue
        kind = type(member)
        if kind is FunctionType:
            setattr(cls, name, entry_point(member))
        elif kind is classmethod or kind is staticmethod:
            setattr(cls, name, kind(entry_point(member.__func__)))
        elif kind is property and member.fset is not None:
            setattr(cls, name, member.setter(entry_point(member.fset)))


def _is_class_of(member: Any, module: str) -> bool:
    is_class = issubclass(type(member), type) and not isinstance(member, EnumMeta)
    return is_class and member.__module__ == module


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        members, is_public = vars(module), "._" not in self.name
        for name, member in list(members.items()):
            if type(member) is FunctionType:
                is_ours = str(member.__module__).partition(".")[0] in ("aie", "iron")
                if is_public and is_ours and name[0] != "_":
                    members[name] = _ENTRY_POINTS.setdefault(member, entry_point(member))
            elif _is_class_of(member, self.name):
                _wrap_methods(member)


def find_spec(name: str, folders: Sequence[str]) -> ModuleSpec | None:
    spec = PathFinder.find_spec(name, folders)
    if spec is not None and isinstance(spec.loader, SourceFileLoader):
        spec.loader = _Loader(name, spec.loader.path)
    return spec
