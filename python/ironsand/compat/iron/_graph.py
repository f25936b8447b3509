"""Functions of tensors, made of operators that run in turn."""

from __future__ import annotations

import inspect
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

from ml_dtypes import bfloat16

from ironsand import _core

from ._arguments import dtype_of, integers, require, require_callable, shown, wrong
from ._compiled import CompiledGraph, Recording, packed
from ._devices import core_device, selected
from ._handle import HELD, Handle, State
from ._held import Holder, bind_params, held_by, name_held
from ._holdings import OWN_ATTRIBUTES, Holdings, rebinding_refused
from ._profile import Profile, VersionKey, file_in
from ._signature import Carry, parameters_of, signature_of
from ._sources import recording_sources
from .operators import CATALOG

_Result = TypeVar("_Result")


def _input_types(shapes: Mapping[str, Any]) -> dict[str, tuple[Any, list[int]]]:
    types = {}
    for name, shape in shapes.items():
        if shape is None:
            continue
        if not isinstance(shape, (tuple, list)):
            raise TypeError(f"give {name} as (dims...) or ((dims...), dtype), not {shown(shape)}")
        has_dtype = len(shape) == 2 and isinstance(shape[0], (tuple, list))
        dims, dtype = shape if has_dtype else (shape, bfloat16)
        types[name] = (dtype_of(f"{name}'s dtype", dtype), integers(f"{name}'s shape", dims))
    return types


def _returned(result: Any) -> tuple[list[_core.Handle], dict[str, Any]]:
    items = list(result) if isinstance(result, (tuple, list)) else [result][: result is not None]
    carried = items.pop() if items and isinstance(items[-1], Carry) else {}
    # A state goes on changing, so the output is a copy of it.
    updated = [isinstance(item, (Handle, State)) and item._is_updated for item in items]
    items = [
        CATALOG["Copy"].step(x) if copies else x for x, copies in zip(items, updated, strict=True)
    ]
    for item in items:
        if isinstance(item, State):
            raise TypeError(f"a body returns handles, not {item!r}; return Copy.step of it")
        if not isinstance(item, Handle):
            raise TypeError(f"a body returns handles, and iron.carry(...) last, not {shown(item)}")
    for name, value in carried.items():
        if not isinstance(value, (Handle, _core.Expression)):
            raise TypeError(f"the next {name} must follow from a per-call value or a step")
    next_values = {name: getattr(value, "_handle", value) for name, value in carried.items()}
    return [item._handle for item in items], next_values


class Graph(Holder):
    """A function of tensors that runs on the NPU as a list of operators.

    Subclass it and define `body`, and then call an instance with NumPy arrays.

    The positional parameters of `body` are tensors. Its keyword-only ones are integers that change
    from call to call, annotated `Scratchpad[T]` or `Carried[T]`. The body runs only once for each
    set of input shapes and dtypes, to record its steps.
    """

    body: Callable[..., Any]
    """The method that a subclass defines. It computes the graph's outputs from handles."""
    profile: Profile | str | os.PathLike[str] | None = None
    """The `Profile` that tunes the steps, or a folder with one for each device, or None."""

    # A subclass need not call `__init__`, so these are made on first use.
    _graph: _core.Graph | None = None
    _versions: dict[VersionKey, CompiledGraph]
    _holdings: Holdings

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "body" in vars(cls) and cls.signature is Graph.signature:
            parameters_of(signature_of(cls.body))

    @property
    def name(self) -> str:
        """What messages and reports call the graph. By default, the name of its class."""
        return str(vars(self).get("_name", type(self).__name__))

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    def signature(self) -> inspect.Signature:
        """The parameters of `body`, without `self`."""
        if not hasattr(self, "body"):
            raise TypeError(f"{self.name} defines no body")
        return signature_of(type(self).body)

    def __getstate__(self) -> dict[str, Any]:
        """A copy compiles for itself."""
        return {key: value for key, value in vars(self).items() if key not in OWN_ATTRIBUTES}

    def __setattr__(self, name: str, value: Any) -> None:
        # `Holdings` refuses every kind of rebinding, but only this can point at the line.
        if isinstance(value, Handle) and isinstance(held := getattr(self, name, None), HELD):
            raise rebinding_refused(f"self.{name}", held)
        super().__setattr__(name, value)

    def _start(self) -> _core.Graph:
        parameters = parameters_of(self.signature())
        owner = weakref.ref(self)  # The collector cannot see a cycle through C++.

        def record(arguments: Sequence[Any]) -> Any:
            graph = owner()
            assert graph is not None
            name_held(graph)
            tensors, values = [], {}
            for (name, *_), argument in zip(parameters, arguments, strict=True):
                if isinstance(argument, _core.Expression):
                    values[name] = argument
                else:
                    tensors.append(None if argument is None else Handle(argument))
            return graph._holdings.record(
                graph, lambda: _returned(graph.inline(graph.body, *tensors, **values))
            )

        self._arrays, self._versions, self._holdings = _core.OutputArrays(), {}, Holdings()
        self._graph = _core.Graph(self.name, parameters, record)
        return self._graph

    def _has_other_settings(self) -> bool:
        """Whether an attribute that the body read has changed. Any other change warns."""
        holdings = self._holdings
        for place in holdings.settings:
            if not place.has_changed():
                continue
            if place.is_graphs and not holdings.has_compiled:
                return True
            holdings.settings = [each for each in holdings.settings if each is not place]
            # Several versions may each have been compiled with another value on purpose.
            if len(self.versions) == 1:
                _core.warn_unless_strict(
                    f"{place.path} has changed since the body of {self.name} was recorded, and "
                    "calls keep the old value until the graph is compiled again"
                )
        return False

    def _follow(self, *, settings: bool = False) -> _core.Graph:
        """The library's graph, told to record again if this one has come to hold other tensors or,
        with `settings`, other values of any kind."""
        graph = self._graph or self._start()
        if self._holdings.have_changed(self) or settings and self._has_other_settings():
            self._adopt_tensors()
            graph.invalidate()
            self._holdings.start_again()
        elif not self._holdings.has_recorded:
            self._adopt_tensors()
        return graph

    def _adopt_tensors(self) -> None:
        """For a subclass that makes something from its tensors: they may have been replaced."""

    def inline(self, method: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> _Result:
        """Inside a body: records `method` there, under this graph's profile if it has one."""
        require_callable("method", method)
        if (sources := recording_sources.get()) is not None:
            sources.graphs[id(self)] = self
        profile = self.profile
        if profile is None:
            return method(*args, **kwargs)
        if not isinstance(profile, Profile):
            require("profile", profile, (str, os.PathLike), "an iron.Profile or a folder of them")
            profile = Profile.load(file_in(profile))
        return cast(_Result, profile._profile.apply(lambda: method(*args, **kwargs)))

    def record(self, /, **shapes: Any) -> Recording:
        """Runs `body` on handles of these shapes. Nothing is built or kept."""
        return Recording(self._follow().record(_input_types(shapes)))

    def compile(
        self,
        /,
        *,
        dev: Any = None,
        full_elf: bool | None = None,
        check: bool = False,
        feeds: CompiledGraph | None = None,
        **shapes: Any,
    ) -> CompiledGraph:
        """Builds and returns the version for these inputs, each given by its name.

        An input is `name=(dims...)` for bfloat16, or `name=((dims...), dtype)`.

        Args:
            dev: The device to build for. By default, the current one.
            full_elf: Whether the version is packaged as one image, which needs NPU2. By default it
                is, where it can be.
            check: Makes each call compare every step with its operator's reference.
            feeds: A version of this graph that takes the values which this one carries.
        """
        graph = self._follow()
        with selected(dev):
            if full_elf and (check or _core.current_device().arch is _core.Architecture.AIE2):
                raise ValueError("full_elf=True is one image, which needs npu2 and check=False")
            if not isinstance(feeds, CompiledGraph | None):
                raise wrong("feeds", feeds, f"a version of {self.name}")
            if feeds is not None and not (feeds._owner() is self and feeds.recording.carry):
                raise ValueError(f"feeds must be a version of {self.name} that carries values")
            compiled = graph.compile(_input_types(shapes), core_device(dev), bool(check))
        self._holdings.has_compiled = True
        version = CompiledGraph(compiled, self)
        version._full_elf = None if full_elf is None else bool(full_elf)
        version._has_feeds = feeds is not None
        self._versions[version.recording.version] = version
        return version

    @property
    def versions(self) -> dict[VersionKey, CompiledGraph]:
        """The versions compiled so far, by the names, shapes and dtypes of their inputs."""
        if self._graph is None:
            return {}
        known = {each._version.id: each for each in self._versions.values()}
        found = (known.get(x.id) or CompiledGraph(x, self) for x in self._graph.versions())
        self._versions = {each.recording.version: each for each in found}
        return dict(self._versions)

    def __call__(self, /, *tensors: Any, **values: Any) -> Any:
        """Calls the version for these inputs, compiled if need be. In a body, records inline."""
        if not _core.is_recording():
            graph = self._graph
            if graph is None or self._holdings.is_watching:
                graph = self._follow(settings=True)
            outputs, carried, _ = graph.call(tensors, values, self._arrays)
            return packed(outputs, carried)
        sorts = [sort for _, sort, _, _ in parameters_of(self.signature())]
        if _core.ParameterSort.carried in sorts:
            raise TypeError(f"{self.name} has carried values, so no other graph can call it")
        return self.inline(self.body, *tensors, **values)

    def reference(self, /, *tensors: Any, dev: Any = None, **values: Any) -> Any:
        """Runs each step's reference on the host. Its states are their `.host` arrays."""
        with selected(dev):
            outputs, carried = self._follow(settings=True).reference(tensors, values)
        return packed(outputs, carried)

    @property
    def arena(self) -> Any:
        """Raises an `[unsupported]` error. `CompiledGraph.scratch_bytes` gives its size."""
        _core.unsupported("looking at a graph's arena")

    def held(self) -> dict[int, tuple[str, Any]]:
        """Returns the dotted path and the object of each weight and state, by the object's `id`."""
        return held_by(self)

    def load_state_dict(self, tree: Any, *, path: str = "") -> None:
        """Binds each shape-only param to the tensor that has its dotted path, after `path`."""
        bind_params(self, tree, path)

    def release(self) -> None:
        """Frees the device's memory, so that states return to zero."""
        if self._graph:
            self._graph.release()
            self._arrays = _core.OutputArrays()
