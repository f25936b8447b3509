"""Lets a file of MLIR be a jit design, by making a generator that reads it."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from aie.ir import Module
from aie.utils.compile.jit import _flags, markers
from ironsand import _core


def module_of_text(text: str, file: str = "<mlir>") -> Module:
    """Reads MLIR into a `Module`. Errors name `file` as its source."""
    module = Module()
    module._add(_core.read_mlir(text, file))
    return module


def generator_of_file(file: str | os.PathLike[str], flags: Sequence[str]) -> Callable[..., Module]:
    """It has a parameter for each of the sequence's, or any number if the file is not there yet."""
    path = Path(file).absolute()

    def generate(*_arguments: object, **_named: object) -> Module:
        return module_of_text(path.read_text(encoding="utf-8", errors="replace"), str(path))

    generate.__name__ = os.fspath(file)
    if path.is_file():
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        design = _flags.with_entry(generate(), flags)._core
        parameters = [
            inspect.Parameter(f"arg{n}", kind, annotation=markers.InOut if is_array else int)
            for n, is_array in enumerate(_core.array_parameters(design))
        ]
        vars(generate)["__signature__"] = inspect.Signature(parameters)
    return generate
