"""Sorts a generator's parameters by their annotations."""

from __future__ import annotations

import contextlib
import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

import numpy as np

from aie.utils.compile.jit import markers


def _annotation(parameter: inspect.Parameter, generator: Callable[..., Any]) -> Any:
    text = parameter.annotation
    if not isinstance(text, str):
        return text
    with contextlib.suppress(NameError, AttributeError):
        return eval(text, getattr(inspect.unwrap(generator), "__globals__", {}))
    # It names something local to an enclosing function; the marker itself can still be told.
    found = re.search(r"\b(CompileTime|DispatchTime|InOut|In|Out)\b", text)
    return found and getattr(markers, found[1])


def _marked(annotation: Any, mark: str) -> Any:
    """The type inside `Marker[type]`, also through Optional, or None."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Annotated:
        return arguments[0] if mark in arguments[1:] else None
    return next(filter(None, (_marked(inner, mark) for inner in arguments)), None)


class Signature:
    """The parameters of a generator, sorted into tensors, compile-time values and the rest.

    Attributes:
        parameters: All of them by name, as `inspect` gives them.
        tensors: The names of those that are annotated `In`, `Out` or `InOut`.
        compile_time: The names of those that are annotated `CompileTime`.
        dispatch_time: The NumPy type of each that is annotated `DispatchTime`, by name.
        unmarked: The names of the others.
        positional: The names of those that a call passes by position, in order.
    """

    def __init__(self, generator: Callable[..., Any]) -> None:
        self.parameters = inspect.signature(generator).parameters
        self.tensors: list[str] = []
        self.compile_time: list[str] = []
        self.dispatch_time: dict[str, Any] = {}
        self.unmarked: list[str] = []
        for name, parameter in self.parameters.items():
            annotation = _annotation(parameter, generator)
            if isinstance(annotation, type) and issubclass(annotation, markers.TensorMarker):
                self.tensors.append(name)
            elif _marked(annotation, markers.COMPILE_TIME):
                self.compile_time.append(name)
            elif dtype := _marked(annotation, markers.DISPATCH_TIME):
                is_numpy = isinstance(dtype, type) and issubclass(dtype, np.generic)
                self.dispatch_time[name] = dtype if is_numpy else np.int32
            else:
                self.unmarked.append(name)
        self.positional = [
            name
            for name, parameter in self.parameters.items()
            if name not in self.compile_time and parameter.kind < parameter.KEYWORD_ONLY
        ]

    @property
    def is_older_form(self) -> bool:
        """With no markers at all, a generator is given the call's own arguments."""
        return 0 < len(self.unmarked) == len(self.parameters)

    def has_default(self, name: str) -> bool:
        """Returns whether a call may leave out the parameter `name`."""
        return self.parameters[name].default is not inspect.Parameter.empty
