"""A design that generates, compiles and loads itself when it is called."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from aie.utils.compile.cache._generated import Generate, Generated, find_or_generate
from aie.utils.compile.cache.utils import _create_function_cache_key
from aie.utils.compile.jit.compilabledesign import CompilableDesign
from aie.utils.hostruntime.hostruntime import DefaultNPURuntime, KernelHandle, KernelResult
from aie.utils.hostruntime.tensor_class import NpuTensor
from ironsand import _core


def _plain(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(x if isinstance(x, int | float | str | type) else None for x in values)


class CallableDesign:
    """A design that builds and loads itself when it is called, as `@jit` returns it.

    Pass tensors by position and `CompileTime` values by keyword. A later call with the same values
    finds the design still loaded, with its state.

    A call returns a `KernelHandle`, and a `KernelResult` with the predicted time.

    Attributes:
        compilable: The `CompilableDesign` with the generator and its options.
        trace_config: A `TraceConfig` that makes each call write its event trace, or None.
    """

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
        self._kernel_cache: WeakValueDictionary[str, Generated] = WeakValueDictionary()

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
            if key == "retry" and key not in signature.parameters:
                continue  # See `NPUKernel`.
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
        design: CompilableDesign,
        generate: Generate,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        layouts: Any = None,
    ) -> tuple[Generated, KernelHandle]:
        """`args` and `kwargs` are what the generator may see of the call, beside `layouts`."""
        if not design.use_cache:
            made = Generated(generate, (), None)
            return made, KernelHandle(made.module._core, made.module._reloads)
        folder = os.getcwd()
        rest = (design, layouts, _core.current_device().name, folder)

        def origin() -> Hashable:
            # Upstream builds a design for each value, and so each has its own state.
            values = dict(sorted((design.compile_kwargs | dict(kwargs)).items()))
            return design._origin, design.full_elf, folder, _plain((*args, *values.values()))

        made = find_or_generate(
            lambda: _create_function_cache_key(design.mlir_generator, args, kwargs, rest),
            generate,
            (*args, *kwargs.values()),
            origin,
        )
        if self._kernel_cache.get(made.name) is not made:
            self._kernel_cache[made.name] = made
        executable = DefaultNPURuntime._contexts.load(made.name, made.module._core)
        return made, KernelHandle(executable, made.module._reloads)

    def __call__(self, *args: Any, **kwargs: Any) -> tuple[KernelHandle, KernelResult]:
        design, signature = self.compilable, self.compilable._signature
        if signature.is_older_form:
            _, handle = self._load(
                design, lambda: (design._run_generator(*args, **kwargs), []), args, kwargs
            )
            operands = [arg for arg in (*args, *kwargs.values()) if isinstance(arg, NpuTensor)]
            return handle, handle(operands, kwargs.get("trace_config") or self.trace_config)

        design, given = self._bind(args, kwargs)
        if missing := [name for name in signature.tensors if name not in given]:
            raise TypeError(f"{design.generator_name} is missing its tensor '{missing[0]}'")
        tensors = [given[name] for name in signature.tensors]
        made, handle = self._load(
            design,
            lambda: design._generate(given),
            [tensor for tensor in tensors if isinstance(tensor, NpuTensor)],
            {},
            [(tensor.shape, tensor.dtype) for tensor in tensors if isinstance(tensor, np.ndarray)],
        )
        trace_config = design.compile_kwargs.get("trace_config") or self.trace_config
        return handle, handle(self._operands(made, tensors, given), trace_config)

    def _operands(self, loaded: Generated, tensors: list[Any], given: dict[str, Any]) -> list[Any]:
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
        """Returns the text of the design that a call with these arguments would run."""
        if self.compilable._signature.is_older_form:
            return str(self.compilable._run_generator(*args, **kwargs))
        design, given = self._bind(args, kwargs)
        return str(design._generate(given)[0])

    def compile(self, *paths: Any, **named_paths: Any) -> tuple[Path, Path | None]:
        """Checks the design and writes its files, as `CompilableDesign.compile` does."""
        return self.compilable.compile(*paths, **named_paths)

    def get_pdi_path(self, device_name: str | None = None) -> Path | None:
        """Returns the device image that `compile` wrote, or None if there is none of that name."""
        return self.compilable.get_pdi_path(device_name)

    def get_pdi_paths(self) -> list[Path]:
        """Returns a list of the device image that `compile` wrote, which is empty before that."""
        return self.compilable.get_pdi_paths()

    def _repr_html_(self) -> str | None:
        """The placed array of its latest design, or else of the one that it makes by itself."""
        try:
            made = [generated.module for generated in self._kernel_cache.values()]
            return (made[-1] if made else self.compilable.generate_mlir())._repr_html_()
        except Exception:  # It may need values or tensors that only a call gives.
            return None

    def __repr__(self) -> str:
        return f"CallableDesign({self.compilable!r})"
