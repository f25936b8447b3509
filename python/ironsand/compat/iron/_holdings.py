"""Noticing that a graph holds other tensors than it did when its body was recorded.

Only recording searches the graph. It notes each attribute and item on the way to a tensor, and a
call merely checks that those places still hold the same objects.
"""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from ironsand import _core

from ._handle import HELD, Handle, State, note_if_no_step_reads
from ._held import Holder
from ._reads import Place, Reads
from ._sources import Sources, recording_sources

_Result = TypeVar("_Result")

# What a graph keeps for its own use.
OWN_ATTRIBUTES = ("_graph", "_versions", "_arrays", "_holdings")
_NEVER_SEARCHED = (type, ModuleType, FunctionType, np.ndarray)
# An object of any other class may lead to half of the program, so the search soon stops there.
_DEEPEST, _DEEPEST_IN_OTHER_OBJECTS = 32, 4


def rebinding_refused(path: str, tensor: Any) -> TypeError:
    cure = (
        f"update it in place, with `+=` or `{path}[...] = value`"
        if isinstance(tensor, State)
        else "a weight is read-only, and a value that changes belongs in an iron.state"
        if isinstance(tensor, HELD)
        else "a value that lasts from call to call belongs in an iron.state"
    )
    return TypeError(f"a body runs only when it is recorded, so it cannot rebind {path}; {cure}")


def _attributes(node: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    package = str(type(node).__module__).partition(".")[0]
    if isinstance(node, Holder):
        for base in reversed(type(node).__mro__):
            found |= {name: x for name, x in vars(base).items() if isinstance(x, HELD)}
    elif isinstance(node, _NEVER_SEARCHED) or package in ("iron", "aie", "ironsand"):
        return {}
    if dataclasses.is_dataclass(node):
        found |= {each.name: getattr(node, each.name, None) for each in dataclasses.fields(node)}
    found |= getattr(node, "__dict__", {})
    return {name: value for name, value in found.items() if name not in OWN_ATTRIBUTES}


class _Search:
    """The tensors that can be reached from a graph, and the places on the way to them."""

    def __init__(self, graph: Holder, sources: Sources) -> None:
        # By path. An object that was reached before has the path by which it was first reached.
        self.tensors: dict[str, Any] = {}
        self.rebound_to_handles: set[str] = set()
        # Owners, keys and values. The graph's own places leave it out, to make no cycle.
        self._own: list[tuple[str, Any]] = []
        self._attributes: list[tuple[Any, Any, Any]] = []
        self._items: list[tuple[Any, Any, Any]] = []
        self._lengths: list[tuple[Any, int]] = []
        self._seen: dict[int, tuple[str, bool]] = {id(graph): ("self", False)}
        self._sources = sources
        for name, value in _attributes(graph).items():
            if self._leads_on(value, f"self.{name}", 0, 0) or value is None:
                self._own.append((name, value))
        for inner in list(sources.graphs.values()):
            if id(inner) not in self._seen:
                self._leads_on(inner, f"<{type(inner).__name__} at {id(inner):#x}>", 0, 0)

    def _leads_on(self, node: Any, path: str, depth: int, others: int) -> bool:
        """Whether a place that holds `node` must be watched."""
        if node is None or isinstance(node, (int, float, str)):
            return False
        if isinstance(node, HELD) or self._sources.is_read_in_place(node):
            self.tensors[path] = node
            return True
        if isinstance(node, Handle):
            self.rebound_to_handles.add(path)
            return False
        if id(node) in self._seen:
            first_path, leads_on = self._seen[id(node)]
            if leads_on:
                self.tensors[path] = first_path
            return leads_on
        is_container = isinstance(node, (dict, list, tuple))
        others += not (is_container or isinstance(node, Holder) or dataclasses.is_dataclass(node))
        if depth > _DEEPEST or others > _DEEPEST_IN_OTHER_OBJECTS:
            return False
        self._seen[id(node)] = (path, False)
        if is_container:
            children = list(node.items() if isinstance(node, dict) else enumerate(node))
        else:
            children = list(_attributes(node).items())
        tensors_before = len(self.tensors)
        step = "{}[{!r}]" if is_container else "{}.{}"
        # None and an empty container are places that a tensor may come to.
        places = [
            (node, key, value)
            for key, value in children
            if value is None
            or (
                not isinstance(value, (int, float, str))
                and self._leads_on(value, step.format(path, key), depth + 1, others)
            )
        ]
        has_tensors = len(self.tensors) > tensors_before
        self._seen[id(node)] = (path, has_tensors)
        is_empty = isinstance(node, (dict, list)) and not children
        if not (has_tensors or is_empty or isinstance(node, Holder)):
            return False
        if not isinstance(node, tuple):
            (self._items if is_container else self._attributes).extend(places)
        if isinstance(node, (dict, list)):
            self._lengths.append((node, len(node)))
        return True

    @property
    def has_places(self) -> bool:
        return bool(self._own or self._attributes or self._items or self._lengths)

    def is_current(self, graph: Holder) -> bool:
        """Every call runs this, so it is written as plain loops."""
        try:
            for name, value in self._own:
                if getattr(graph, name) is not value:
                    return False
            for owner, name, value in self._attributes:
                if getattr(owner, name) is not value:
                    return False
            for container, length in self._lengths:
                if len(container) != length:
                    return False
            for container, key, value in self._items:
                if container[key] is not value:
                    return False
        except (AttributeError, LookupError):
            return False
        return True

    def restore(self, graph: Holder) -> None:
        for owner, name, value in [(graph, *place) for place in self._own] + self._attributes:
            if getattr(owner, name, None) is not value:
                object.__setattr__(owner, name, value)
        for container, key, value in self._items:
            if isinstance(container, dict) or key < len(container):
                container[key] = value

    def paths_that_differ(self, other: _Search) -> list[str]:
        def is_same(path: str) -> bool:
            old, new = self.tensors.get(path), other.tensors.get(path)
            both_paths = isinstance(old, str) and isinstance(new, str)
            return bool((operator.eq if both_paths else operator.is_)(old, new))

        return [path for path in self.tensors | other.tensors if not is_same(path)]


class Holdings:
    """What one graph held when it was last recorded."""

    def __init__(self) -> None:
        # False as long as nothing has been recorded that could go out of date.
        self.is_watching = False
        # `compile` has made a version, which keeps the numbers that it was recorded with.
        self.has_compiled = False
        # How often the graph has been found changed.
        self.generation = 0
        self._sources = Sources()
        self._search: _Search | None = None
        self._set_by_body: set[str] = set()
        # What the body's code names: the places of tensors, and those of all its other values.
        self._tensor_places: list[Place] = []
        self.settings: list[Place] = []

    def record(self, graph: Holder, body: Callable[[], _Result]) -> _Result:
        """Runs the body, notes what it used, and refuses it if it rebound a tensor."""
        before, reads = _Search(graph, self._sources), Reads(graph, self._sources)
        token = recording_sources.set(self._sources)
        try:
            result = body()
        finally:
            recording_sources.reset(token)
        after = _Search(graph, self._sources)
        for path in before.paths_that_differ(after):
            old = before.tensors.get(path)
            # A body may make tensors of its own, such as a state for each shape.
            is_own = path in self._set_by_body and path not in after.rebound_to_handles
            if isinstance(old, HELD) and not is_own:
                before.restore(graph)
                raise rebinding_refused(path, old)
            self._set_by_body.add(path)
        self._note_reads(graph, reads)
        self._search = after
        self.is_watching |= after.has_places or bool(
            self._sources.copied or self._tensor_places or self.settings
        )
        return result

    def _note_reads(self, graph: Holder, before: Reads) -> None:
        for path, old in before.rebound():
            if old is not None and (isinstance(old, HELD) or not path.endswith("[...]")):
                raise rebinding_refused(path, old)
            # This may be meant to last only while the body is recorded, so it still runs.
            _core.warn_unless_strict(
                f"a body runs only when it is recorded, so every call finds {path} {old}; a "
                "value that lasts from call to call belongs in an iron.state"
            )
        changed_by_body = {place.path for place in before.places if place.has_changed()}
        self._tensor_places, self.settings = [], []
        sources = self._sources
        for place in Reads(graph, sources).places:
            if place.path in changed_by_body:
                continue
            for value in place.then:
                note_if_no_step_reads(value, sources)
            has_tensor = any(isinstance(x, HELD) or sources.is_read_in_place(x) for x in place.then)
            (self._tensor_places if has_tensor else self.settings).append(place)

    @property
    def has_recorded(self) -> bool:
        return self._search is not None

    def have_changed(self, graph: Holder) -> bool:
        search, sources = self._search, self._sources
        if search is None:
            return False
        if sources.copied and not sources.are_copies_current():
            return True
        if any(map(Place.has_changed, self._tensor_places)):
            return True
        if search.is_current(graph):
            return False
        now = _Search(graph, sources)
        if search.paths_that_differ(now):
            return True
        self._search = now
        return False

    def start_again(self) -> None:
        """For when every recording so far has been marked as out of date."""
        self._sources, self._search = Sources(), None
        self._tensor_places, self.settings = [], []
        self.generation += 1
