"""The `@jit` decorator, which builds and loads a design when it is first called."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, overload

from aie.utils.callabledesign import CallableDesign
from aie.utils.compile.jit.compilabledesign import OPTIONS

_Generator = Callable[..., Any]


@overload
def jit(mlir_generator: _Generator, **kwargs: Any) -> CallableDesign: ...
@overload
def jit(mlir_generator: None = None, **kwargs: Any) -> Callable[[_Generator], CallableDesign]: ...
def jit(mlir_generator: _Generator | None = None, **kwargs: Any) -> Any:
    """Turns a function that builds a design into one that runs it on the virtual NPU.

    Annotate the function's tensors `In`, `Out` or `InOut`. A keyword-only parameter annotated
    `CompileTime[T]` makes another design for each value. One annotated `DispatchTime[T]` is a
    number that each call passes to the sequence.

    The keywords of `jit` are the options of `CompilableDesign`, `trace_config`, or values for the
    `CompileTime` parameters.
    """
    if mlir_generator is None:
        return functools.partial(jit, **kwargs)
    # The older `is_placed` said whether the generator returns its module, which is now just seen.
    has_older_options = kwargs.pop("is_placed", None) is not None
    options = {name: kwargs.pop(name) for name in (*OPTIONS, "trace_config") if name in kwargs}
    options["compile_kwargs"] = bound = dict(options.get("compile_kwargs") or {}) | kwargs
    design = CallableDesign(mlir_generator, **options)
    signature, name = design.compilable._signature, design.compilable.generator_name
    for key in bound:
        if key not in signature.compile_time and key not in signature.dispatch_time:
            raise TypeError(
                f"'{key}' is neither an option of @jit nor a CompileTime parameter of {name}"
            )
    for key in signature.unmarked:
        if signature.has_default(key) and not (has_older_options or signature.is_older_form):
            raise TypeError(
                f"parameter '{key}' of {name} has a default, so annotate it CompileTime[T]"
            )
    for key in signature.compile_time:
        parameter = signature.parameters[key]
        if parameter.kind < parameter.KEYWORD_ONLY and not (
            key in bound or signature.has_default(key)
        ):
            raise TypeError(
                f"CompileTime parameter '{key}' of {name} must be keyword-only; put * before it"
            )
    return design
