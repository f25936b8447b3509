"""A design that generates, compiles and loads itself when it is called."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from aie.ir import Module
from aie.utils.compile.cache.utils import _create_function_cache_key
from aie.utils.compile.jit.compilabledesign import CompilableDesign
from aie.utils.compile.jit.markers import DispatchParameter
from aie.utils.hostruntime.hostruntime import DefaultNPURuntime, KernelHandle, KernelResult
from aie.utils.hostruntime.tensor_class import NpuTensor
from ironsand import _core


@dataclass
class _Loaded:
    handle: KernelHandle
    late: list[DispatchParameter]
    scalar_positions: list[int]


class CallableDesign:
    """What `@jit` gives. A call with the same values finds the design loaded, with its state."""

    _not_in_key = ("_kernel_cache",)

    def __init__(
        self,
        mlir_generator: Callable[..., Any] | Path | CompilableDesign,
        *,
        trace_config: Any = None,
        **options: Any,
    ) -> None:
        if not isinstance(mlir_generator, CompilableDesign):
            mlir_generator = CompilableDesign(mlir_generator, **options)
        self.compilable, self.trace_config = mlir_generator, trace_config
        self._kernel_cache: WeakValueDictionary[Hashable, _Loaded] = WeakValueDictionary()

    def specialize(self, **values: Any) -> CallableDesign:
        """A new design with these compile-time values, or options, replaced."""
        trace_config = self.trace_config
        if "trace_config" not in self.compilable._signature.parameters:
            trace_config = values.pop("trace_config", trace_config)
        return CallableDesign(self.compilable.specialize(**values), trace_config=trace_config)

    def _bind(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[CompilableDesign, dict[str, Any]]:
        """The design with the call's compile-time values, and its other arguments by name."""
        signature, name = self.compilable._signature, self.compilable.generator_name
        if len(args) > len(signature.positional):
            most = len(signature.positional)
            raise TypeError(f"{name} takes at most {most} positional arguments, not {len(args)}")
        given = dict(zip(signature.positional, args, strict=False))
        values: dict[str, Any] = {}
        for key, value in kwargs.items():
            if key in signature.tensors:
                raise TypeError(
                    f"tensor '{key}' of {name} must be passed positionally, not as a keyword"
                )
            is_fixed = key in self.compilable.compile_kwargs or key not in signature.parameters
            (values if is_fixed or key in signature.compile_time else given)[key] = value
        if self.trace_config is not None and "trace_size" in signature.compile_time:
            values.setdefault("trace_size", self.trace_config.trace_size)
        return self.compilable.specialize(compile_kwargs=values), given

    def _load(
        self,
        generate: Callable[[], tuple[Module, list[DispatchParameter]]],
        key_of: Callable[[], Hashable],
    ) -> _Loaded:
        use_cache = self.compilable.use_cache
        loaded: _Loaded | None = DefaultNPURuntime._find(key_of()) if use_cache else None
        if loaded is not None and loaded.handle._executable.is_current():
            return loaded
        module, late = generate()
        scalars = [
            i for i, kind in enumerate(module._core.parameters) if not hasattr(kind, "__args__")
        ]
        loaded = _Loaded(KernelHandle(module._core, module._reloads), late, scalars)
        if use_cache:
            # Keyed on what the generator left behind, since it may count its own runs.
            key = key_of()
            DefaultNPURuntime._keep(key, loaded)
            self._kernel_cache[key] = loaded
        return loaded

    def __call__(self, *args: Any, **kwargs: Any) -> tuple[KernelHandle, KernelResult]:
        signature = self.compilable._signature
        setting = (_core.current_device(), os.getcwd(), _core.environment_settings())
        if signature.is_older_form:
            loaded = self._load(
                lambda: (self.compilable._run_generator(*args, **kwargs), []),
                lambda: _create_function_cache_key(self.compilable, args, kwargs, setting),
            )
            operands = [arg for arg in (*args, *kwargs.values()) if isinstance(arg, NpuTensor)]
            return loaded.handle, loaded.handle(operands, self.trace_config)

        design, given = self._bind(args, kwargs)
        if missing := [name for name in signature.tensors if name not in given]:
            raise TypeError(f"{design.generator_name} is missing its tensor '{missing[0]}'")
        tensors = [given[name] for name in signature.tensors]
        loaded = self._load(
            design._generate, lambda: _create_function_cache_key(design, tensors, {}, setting)
        )
        trace_config = design.compile_kwargs.get("trace_config") or self.trace_config
        return loaded.handle, loaded.handle(self._operands(loaded, tensors, given), trace_config)

    def _operands(self, loaded: _Loaded, tensors: list[Any], given: dict[str, Any]) -> list[Any]:
        """The tensors, with each number put at its place among the sequence's parameters."""
        signature, numbers = self.compilable._signature, {}
        for marker in loaded.late:
            if marker.name not in given and not signature.has_default(marker.name):
                raise TypeError(
                    f"{self.compilable.generator_name} needs a value for '{marker.name}'"
                )
            numbers[marker.position] = given.get(
                marker.name, signature.parameters[marker.name].default
            )
        unmarked = [given[name] for name in signature.unmarked if name in given]
        operands = tensors + [value for value in unmarked if isinstance(value, NpuTensor)]
        rest = [value for value in unmarked if not isinstance(value, NpuTensor)]
        for position in loaded.scalar_positions:
            if position in numbers or rest:
                operands.insert(position, numbers[position] if position in numbers else rest.pop(0))
        return operands

    def as_mlir(self, *args: Any, **kwargs: Any) -> str:
        if self.compilable._signature.is_older_form:
            return str(self.compilable._run_generator(*args, **kwargs))
        return str(self._bind(args, kwargs)[0].generate_mlir())

    def compile(self, *paths: Any, **named_paths: Any) -> tuple[Path, Path | None]:
        """See `CompilableDesign.compile`."""
        return self.compilable.compile(*paths, **named_paths)

    def get_pdi_path(self, device_name: str | None = None) -> Path | None:
        return self.compilable.get_pdi_path(device_name)

    def get_pdi_paths(self) -> list[Path]:
        return self.compilable.get_pdi_paths()

    def __repr__(self) -> str:
        return f"CallableDesign({self.compilable!r})"
