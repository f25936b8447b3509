"""Finding the tensors that a graph holds, by their dotted paths."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ._arguments import require, wrong
from ._handle import Param, State, Unbound, Weight, param

_Sort = TypeVar("_Sort")


class Holder:
    """Its public attributes are searched for tensors."""


class Found(NamedTuple):
    path: str
    value: Any
    container: Any
    key: Any


def _children(node: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(node, Mapping):
        return list(node.items())
    if isinstance(node, (list, tuple)):
        return list(enumerate(node))
    if isinstance(node, (Holder, SimpleNamespace)):
        names = list(vars(node))
    elif dataclasses.is_dataclass(node) and not isinstance(node, type):
        names = [field.name for field in dataclasses.fields(node)]
    else:
        return None
    return [(name, getattr(node, name)) for name in names if not name.startswith("_")]


def leaves(node: Any, prefix: str = "", above: tuple[int, ...] = ()) -> Iterator[Found]:
    above = (*above, id(node))
    for key, value in _children(node) or ():
        if _children(value) is None:
            yield Found(f"{prefix}{key}", value, node, key)
        elif id(value) not in above:
            yield from leaves(value, f"{prefix}{key}.", above)


def _branches(node: Any, prefix: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """`node` and each container in it, once and outermost first, with the prefix of its paths."""
    if id(node) in seen or (children := _children(node)) is None:
        return
    seen.add(id(node))
    yield prefix, node
    for key, value in children:
        yield from _branches(value, f"{prefix}{key}.", seen)


def holders_in(node: Any, sort: type[_Sort]) -> list[_Sort]:
    """Each graph or dataclass of that sort that is `node` or is in it, once."""
    return [branch for _, branch in _branches(node, "", set()) if isinstance(branch, sort)]


def held_by(graph: Holder) -> dict[int, tuple[str, Any]]:
    held: dict[int, tuple[str, Any]] = {}
    for path, value, _, _ in leaves(graph):
        if isinstance(value, (np.ndarray, State, Weight, Unbound)):
            held.setdefault(id(value), (path, value))
    return held


def name_held(graph: Holder) -> None:
    """Gives each tensor its path as its name, and refuses those that a graph cannot hold."""
    for path, value in reversed(held_by(graph).values()):
        if isinstance(value, Unbound):
            raise TypeError(f"the param {path} has no values yet; call load_state_dict first")
        if isinstance(value, Param):
            if value._whole is not None:
                value._whole.name = path
        elif isinstance(value, np.ndarray):
            raise TypeError(f"{path} is a bare array; wrap it in iron.param, or name it _like_this")
        elif not getattr(value, "_is_named", False):
            value._handle.name = path


def _is_integer(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iub"


def _load_inner_graphs(graph: Holder, tree: Any, prefix: str) -> tuple[str, ...]:
    """Calls each `load_state_dict` that an inner graph overrides, and returns their prefixes."""
    loaded: tuple[str, ...] = ()
    for path, inner in list(_branches(graph, prefix, set()))[1:]:
        definitions = sum("load_state_dict" in vars(base) for base in type(inner).__mro__)
        if definitions < 2 or path.startswith(loaded):
            continue
        if any(isinstance(found.value, Unbound) for found in leaves(inner)):
            inner.load_state_dict(tree, path=path)
            loaded += (path,)
    return loaded


def bind_params(graph: Holder, tree: Any, prefix: str) -> None:
    if require("path", prefix, str, "a string") and not prefix.endswith("."):
        raise ValueError(f"path must end in a dot, as in '{prefix}.'")
    unbound = {path: x for path, x, _, _ in leaves(graph, prefix) if isinstance(x, Unbound)}
    if not unbound:
        raise ValueError("there is no param left to bind; a graph loads its weights once")
    if _children(tree) is None:
        raise wrong("tree", tree, "dicts, lists or namespaces of arrays")
    loaded = _load_inner_graphs(graph, tree, prefix)
    places = [found for found in leaves(graph, prefix) if isinstance(found.value, Unbound)]
    given = {
        path: value
        for path, value, _, _ in leaves(tree)
        if path.startswith(prefix) and not path.startswith(loaded)
    }
    paths = {place.path for place in places}
    problems = [f"{path} is extra" for path in given if path not in paths]
    # A param that an inner graph has bound may be tied to a place outside it.
    bound: dict[int, Any] = {
        id(unbound[path]): value
        for path, value, _, _ in leaves(graph, prefix)
        if path in unbound and isinstance(value, Param)
    }
    for path, wanted, container, _ in places:
        settings = getattr(container, "__dataclass_params__", None)
        if isinstance(container, tuple) or getattr(settings, "frozen", False):
            raise TypeError(f"{path} cannot be bound inside a frozen {type(container).__name__}")
        if path not in given:
            continue
        array = np.asanyarray(given[path])
        wrong_kind = array.dtype.kind in "OSUc" or _is_integer(array.dtype) != _is_integer(
            wanted.dtype
        )
        if array.shape != wanted.shape or wrong_kind:
            problems.append(f"{path} is {array.dtype} {array.shape}, not {wanted!r}")
            bound[id(wanted)] = None
        elif _is_integer(wanted.dtype) and not np.array_equal(array.astype(wanted.dtype), array):
            problems.append(f"{path} has values that {wanted.dtype} cannot hold")
            bound[id(wanted)] = None
        elif id(wanted) not in bound:
            bound[id(wanted)] = param(array, dtype=wanted.dtype)
    problems += [f"{place.path} is missing" for place in places if id(place.value) not in bound]
    if problems:
        raise ValueError("the weights do not fit the graph:\n  " + "\n  ".join(problems))
    for _, wanted, container, key in places:
        if isinstance(container, (list, dict)):
            container[key] = bound[id(wanted)]
        else:
            setattr(container, key, bound[id(wanted)])
