"""Functions of tensors, made of operators that run in turn."""

from __future__ import annotations

import inspect
import operator
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from ml_dtypes import bfloat16

from ironsand import _core

from ._compiled import CompiledGraph, Recording, VersionKey, packed
from ._devices import core_device, selected
from ._handle import Handle
from ._held import Holder, bind_params, held_by, name_held
from ._profile import Profile, file_in
from ._signature import Carry, parameters_of, signature_of

_Result = TypeVar("_Result")


def _input_types(shapes: Mapping[str, Any]) -> dict[str, tuple[Any, list[int]]]:
    types = {}
    for name, shape in shapes.items():
        if shape is None:
            continue
        if not isinstance(shape, (tuple, list)):
            raise TypeError(f"give {name} as (dims...) or ((dims...), dtype), not {shape!r}")
        has_dtype = len(shape) == 2 and isinstance(shape[0], (tuple, list))
        dims, dtype = shape if has_dtype else (shape, bfloat16)
        types[name] = (np.dtype(dtype), [operator.index(dim) for dim in dims])
    return types


def _returned(result: Any) -> tuple[list[_core.Handle], dict[str, Any]]:
    items = list(result) if isinstance(result, (tuple, list)) else [result][: result is not None]
    carried = items.pop() if items and isinstance(items[-1], Carry) else {}
    for item in items:
        if not isinstance(item, Handle):
            raise TypeError(f"a body returns handles, and iron.carry(...) last, not {item!r}")
    for name, value in carried.items():
        if not isinstance(value, (Handle, _core.Expression)):
            raise TypeError(f"the next {name} must follow from a per-call value or a step")
    next_values = {name: getattr(value, "_handle", value) for name, value in carried.items()}
    return [item._handle for item in items], next_values


class Graph(Holder):
    """Subclass it and define `body`.

    Its positional parameters are tensors. Its keyword-only ones are per-call integers, annotated
    `Scratchpad[T]` or `Carried[T]`. It runs once for each set of input shapes and dtypes.
    """

    body: Callable[..., Any]
    profile: Profile | str | os.PathLike[str] | None = None

    # A subclass need not call `__init__`, so these are made on first use.
    _graph: _core.Graph | None = None
    _versions: Sequence[CompiledGraph] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "body" in vars(cls) and cls.signature is Graph.signature:
            parameters_of(signature_of(cls.body))

    @property
    def name(self) -> str:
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
        return {
            key: value
            for key, value in vars(self).items()
            if key not in ("_graph", "_versions", "_arrays")
        }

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
            return _returned(graph.inline(graph.body, *tensors, **values))

        self._graph = _core.Graph(self.name, parameters, record)
        self._arrays = _core.OutputArrays()
        return self._graph

    def inline(self, method: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> _Result:
        """Inside a body: records `method` there, under this graph's profile if it has one."""
        profile = self.profile
        if profile is None:
            return method(*args, **kwargs)
        if not isinstance(profile, Profile):
            profile = Profile.load(file_in(profile))
        return cast(_Result, profile._profile.apply(lambda: method(*args, **kwargs)))

    def record(self, /, **shapes: Any) -> Recording:
        """Runs `body` on handles of these shapes. Nothing is built or kept."""
        return Recording((self._graph or self._start()).record(_input_types(shapes)))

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
        """Builds the version for these shapes. With `check`, its calls verify every step."""
        graph = self._graph or self._start()
        with selected(dev):
            if full_elf and (check or _core.current_device().arch is _core.Architecture.AIE2):
                raise ValueError("full_elf=True is one image, which needs npu2 and check=False")
            if feeds is not None and not (
                any(feeds is version for version in self._versions) and feeds.recording.carry
            ):
                raise ValueError(f"feeds must be a version of {self.name} that carries values")
            compiled = graph.compile(_input_types(shapes), core_device(dev), bool(check))
        return next(each for each in self.versions.values() if each._version.equals(compiled))

    @property
    def versions(self) -> dict[VersionKey, CompiledGraph]:
        known = self._versions
        self._versions = [
            next((each for each in known if each._version.equals(version)), None)
            or CompiledGraph(version)
            for version in (self._graph.versions() if self._graph else ())
        ]
        return {version.recording.version: version for version in self._versions}

    def __call__(self, /, *tensors: Any, **values: Any) -> Any:
        """Calls the version for these inputs, compiled if need be. In a body, records inline."""
        if not _core.is_recording():
            outputs, carried, _ = (self._graph or self._start()).call(tensors, values, self._arrays)
            return packed(outputs, carried)
        sorts = [sort for _, sort, _, _ in parameters_of(self.signature())]
        if _core.ParameterSort.carried in sorts:
            raise TypeError(f"{self.name} has carried values, so no other graph can call it")
        return self.inline(self.body, *tensors, **values)

    def reference(self, /, *tensors: Any, dev: Any = None, **values: Any) -> Any:
        """Runs each step's reference on the host. Its states are their `.host` arrays."""
        with selected(dev):
            outputs, carried = (self._graph or self._start()).reference(tensors, values)
        return packed(outputs, carried)

    @property
    def arena(self) -> Any:
        _core.unsupported("looking at a graph's arena")

    def held(self) -> dict[int, tuple[str, Any]]:
        """The path and the object of each weight and state, by `id`."""
        return held_by(self)

    def load_state_dict(self, tree: Any, *, path: str = "") -> None:
        """Binds each shape-only param to the tensor that has its dotted path, after `path`."""
        bind_params(self, tree, path)

    def release(self) -> None:
        """Frees the device's memory, so that states return to zero."""
        if self._graph:
            self._graph.release()
            self._arrays = _core.OutputArrays()
