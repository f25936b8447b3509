"""The variables, attributes and items that a body's code names, and what they held when it ran.

`_holdings` finds tensors by searching the graph. This follows the code instead, so it also reaches
globals, captured variables and slots, and the numbers that a body builds into its steps.
"""

from __future__ import annotations

import dis
import functools
import inspect
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from ironsand._code import cell_value, is_library_file, names_in

from ._handle import HELD, Handle
from ._held import Holder
from ._sources import Sources

_DEEPEST, _MOST_ITEMS = 8, 256
_ENTRY_POINTS = ("body", "__call__")
_PLAIN = (int, float, str, bytes, np.generic)


class Place(NamedTuple):
    path: str
    read: Callable[[], tuple[Any, ...]]
    then: tuple[Any, ...]
    # It was reached from the graph's attributes, and not from a global or a captured variable.
    is_graphs: bool

    def has_changed(self) -> bool:
        now = self.read()
        if len(now) != len(self.then):
            return True
        for new, old in zip(now, self.then, strict=True):
            if new is not old and not (
                type(new) is type(old) and isinstance(old, _PLAIN) and new == old
            ):
                return True
        return False


@functools.lru_cache(maxsize=1024)
def _assignments(code: CodeType) -> frozenset[tuple[str, bool]]:
    """Each name that the code assigns, and whether it has read that name before."""
    read: set[str] = set()
    assigned: dict[str, bool] = {}
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_ATTR", "LOAD_GLOBAL", "LOAD_DEREF"):
            read.add(step.argval)
        elif step.opname in ("STORE_ATTR", "STORE_GLOBAL", "STORE_DEREF"):
            assigned.setdefault(step.argval, step.argval in read)
    return frozenset(assigned.items())


def _is_users(node: Any) -> bool:
    """Of a module, a class or an instance."""
    module = node if isinstance(node, ModuleType) else inspect.getmodule(type(node))
    if isinstance(node, type):
        module = inspect.getmodule(node)
    if module is None or module.__name__ == "__main__":
        return True
    file = getattr(module, "__file__", None)
    return file is not None and not is_library_file(file)


def _is_users_function(value: Any) -> bool:
    return isinstance(value, FunctionType) and not is_library_file(value.__code__.co_filename)


def _attribute_of(owner: Any, name: str) -> tuple[Any]:
    return (getattr(owner, name, None),)


def _function_of(owner: Any, method: str) -> tuple[Any]:
    return (getattr(getattr(owner, method, None), "__func__", None),)


@functools.lru_cache(maxsize=1024)
def _quoted_names(code: CodeType) -> frozenset[str]:
    names = {each for each in code.co_consts if isinstance(each, str) and each.isidentifier()}
    inner = (_quoted_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return frozenset(names.union(*inner))


class Reads:
    """One look at all that the body of a graph can name."""

    def __init__(self, graph: Holder, sources: Sources) -> None:
        self.places: list[Place] = []
        self._sources = sources
        self._names = set(_ENTRY_POINTS)
        # Names that the code gives to `getattr` or `hasattr`, and that may not be there yet.
        self._asked_for: set[str] = set()
        self._assignments: set[tuple[str, bool]] = set()
        self._seen: dict[int, Any] = {id(graph): None}
        # Each with its path, its depth, whether it is the graph's, and its names not yet read.
        self._objects = [(graph, "self", 0, True, set(dir(graph)))]
        while found := [
            (*each[:4], name) for each in self._objects for name in self._take(each[4])
        ]:
            for node, path, depth, is_graphs, name in found:
                # The graph keeps this, which must not keep the graph.
                owner = weakref.proxy(node) if node is graph else node
                self._attribute(node, owner, name, f"{path}.{name}", depth, is_graphs)
        for name in sorted(self._asked_for.difference(dir(graph))):
            read = functools.partial(_attribute_of, weakref.proxy(graph), name)
            self._add(f"self.{name}", read, 0, True)
        self._seen.clear()
        self._objects.clear()

    def _take(self, unread: set[str]) -> list[str]:
        names = unread & self._names
        unread -= names
        return sorted(names)

    def _attribute(
        self, node: Any, owner: Any, name: str, path: str, depth: int, is_graphs: bool
    ) -> None:
        value = inspect.getattr_static(node, name, None)
        if isinstance(value, (property, staticmethod, classmethod)):
            self._visit(getattr(value, "fget", None) or getattr(value, "__func__", None), "", 0)
        elif (
            isinstance(value, MemberDescriptorType)
            or not hasattr(type(value), "__get__")
            or name in getattr(node, "__dict__", ())
        ):
            self._add(path, functools.partial(_attribute_of, owner, name), depth, is_graphs)
        elif is_graphs and name not in _ENTRY_POINTS and _is_users_function(value):
            # Each look at a method binds it anew, so it is known by its function.
            read = functools.partial(_function_of, owner, name)
            self._add(path, read, 0, is_graphs)
        else:
            self._visit(value, path, 0)

    def _add(
        self, path: str, read: Callable[[], tuple[Any, ...]], depth: int, is_graphs: bool
    ) -> None:
        values = read()
        # Most globals are modules and functions, and looking at them would slow every call.
        if is_graphs or not all(callable(x) or isinstance(x, ModuleType) for x in values):
            self.places.append(Place(path, read, values, is_graphs))
        for position, value in enumerate(values):
            inner = path.replace("[...]", f"[{position}]")
            self._visit(value, inner, depth + 1, is_graphs)

    def _visit(self, node: Any, path: str, depth: int, is_graphs: bool = False) -> None:
        if node is None or isinstance(node, (*_PLAIN, *HELD, Handle)):
            return
        if id(node) in self._seen or depth > _DEEPEST:
            return
        self._seen[id(node)] = node
        if isinstance(node, FunctionType):
            self._function(node)
        elif isinstance(node, MethodType):
            self._visit(node.__func__, path, depth)
            self._visit(node.__self__, path, depth + 1, is_graphs)
        elif isinstance(node, functools.partial):
            for part in (node.func, *node.args, *node.keywords.values()):
                self._visit(part, path, depth + 1, is_graphs)
        elif isinstance(node, np.ndarray):
            if not self._sources.is_read_in_place(node) and self._sources.is_worth_comparing(node):
                self._add(f"{path}[:]", lambda: (node.tobytes(),), depth, is_graphs)
        elif isinstance(node, dict):
            if len(node) <= _MOST_ITEMS:
                self._add(f"{path}[...]", lambda: (*node.values(), *node), depth, is_graphs)
        elif isinstance(node, (list, tuple, deque, set)):
            if len(node) <= _MOST_ITEMS:
                self._add(f"{path}[...]", lambda: tuple(node), depth, is_graphs)
        elif isinstance(node, Holder) or type(node).__module__ == "types" or _is_users(node):
            self._objects.append((node, path, depth, is_graphs, set(dir(node))))

    def _function(self, function: FunctionType) -> None:
        code, space = function.__code__, function.__globals__
        if is_library_file(code.co_filename):
            self._visit(getattr(function, "__wrapped__", None), "", 0)
            return
        names = names_in(code)
        self._names |= names.mentioned
        if not names.mentioned.isdisjoint(("getattr", "hasattr")):
            self._asked_for |= _quoted_names(code)
            self._names |= self._asked_for
        self._assignments |= _assignments(code)
        for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self._visit(default, f"a default of {function.__name__}", 0)
        for name in space.keys() & names.globals:
            self._add(name, functools.partial(lambda key: (space.get(key),), name), 0, False)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self._add(name, functools.partial(lambda held: (cell_value(held),), cell), 0, False)

    def rebound(self) -> Iterator[tuple[str, Any]]:
        """Each place that now holds a handle, with a value that the body read there first."""
        for place in self.places:
            name = place.path.rpartition(".")[2]
            is_read_first = (name, True) in self._assignments
            is_read_first &= (name, False) not in self._assignments
            for old, new in zip(place.then, place.read(), strict=False):
                if new is old or not isinstance(new, Handle):
                    continue
                # The code does not name an item, but a number there is the start of a sum.
                is_sum = place.path.endswith("[...]") and isinstance(old, (int, float))
                if isinstance(old, HELD) or is_sum or is_read_first and not isinstance(old, Handle):
                    yield place.path, old
