"""A design that reduces a tensor on one core."""

from __future__ import annotations

from typing import Any

from aie.ir import Module
from aie.iron.kernel import Kernel
from ironsand import _core

from ._transform import _array_type, _checked_module


def reduce(func: Kernel, input_ty: Any, output_ty: Any, *, trace_size: int = 0) -> Module:
    """Returns a design of `(in, out)`, whose core calls `func(in, out, n)` on the whole input."""
    if not isinstance(func, Kernel):
        raise TypeError(f"reduce needs a kernel such as an ExternalFunction, not {func!r}")
    design = _core.reduce(func._core, _array_type(input_ty), _array_type(output_ty))
    return _checked_module(design, trace_size)


reduce_typed = reduce
