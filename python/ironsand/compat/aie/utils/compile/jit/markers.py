"""Annotations for the parameters of a generator."""

from __future__ import annotations

from collections.abc import Callable
from types import GenericAlias
from typing import Annotated, Any, NoReturn, TypeVar

import numpy as np

from ironsand import _core

T = TypeVar("T")
"""The type inside `CompileTime[...]` or `DispatchTime[...]`."""

COMPILE_TIME, DISPATCH_TIME = "aie.compile_time", "aie.dispatch_time"
"""The marks by which the two annotations below are told apart."""

CompileTime = Annotated[T, COMPILE_TIME]
"""A value that the generator is given. Another value makes another design."""

DispatchTime = Annotated[T, DISPATCH_TIME]
"""A NumPy scalar that each call passes to the sequence. Put the parameter among its arguments."""


class TensorMarker:
    """A tensor that each call passes. The direction is for the reader; nothing enforces it."""

    def __new__(cls, *dims: Any, **options: Any) -> Any:
        """In an operator's class, `x = In(rows, cols)` declares an operand."""
        from iron._members import OperandMember

        return OperandMember(cls.__name__, *dims, **options)


class In(TensorMarker):
    """Marks a parameter of a `@jit` function as a tensor that the design reads.

    In an operator's class, `x = In(rows, cols)` declares an input.
    """


class Out(TensorMarker):
    """Marks a parameter of a `@jit` function as a tensor that the design writes.

    In an operator's class, `y = Out(rows, cols)` declares an output.
    """


class InOut(TensorMarker):
    """Marks a parameter of a `@jit` function as a tensor that the design reads and writes.

    In an operator's class, `x = InOut(rows, cols)` declares such an operand.
    """


class TensorPlaceholder:
    """What a generator gets for a tensor, which it must not look at."""

    def __init__(self, name: str, tensor: Any = None) -> None:
        self._parameter, self._tensor = name, tensor

    def _array_type(self) -> Any:
        """The type of the call's tensor, for which the parameter stands in a Runtime's list."""
        if self._tensor is None:
            raise TypeError(f"tensor '{self._parameter}' has no type until the design is called")
        dtype = GenericAlias(np.dtype, np.dtype(self._tensor.dtype).type)
        return GenericAlias(np.ndarray, (tuple(self._tensor.shape), dtype))

    def __getattr__(self, attribute: str) -> NoReturn:
        # Probes for a protocol must fail quietly.
        raise (AttributeError if attribute.startswith("_") else RuntimeError)(
            f"tensor '{self._parameter}' has no {attribute} while the design is generated; "
            "pass what it needs as a CompileTime parameter"
        )


class DispatchParameter:
    """What a generator gets for a `DispatchTime` parameter. While a sequence that is given it is
    being traced, it stands for its value there.

    Attributes:
        name: The name of the parameter.
        dtype: Its NumPy type.
        position: Its place among the sequence's parameters, once that has been traced.
        value: Its traced value while the sequence is being traced, and otherwise None.
    """

    def __init__(self, name: str, dtype: Any) -> None:
        self.name, self.dtype = name, dtype
        # Among the sequence's parameters, once that is traced.
        self.position: int | None = None
        self.value: _core.Value | None = None

    def __bool__(self) -> NoReturn:
        raise TypeError(f"'{self.name}' has a value only in the sequence; pass it to the Runtime")

    def _traced(self) -> _core.Value:
        if self.value is None:
            self.__bool__()
        return self.value


def _on_its_value(operator: str) -> Callable[[DispatchParameter, Any], Any]:
    return lambda self, other: getattr(self._traced(), operator)(other)


for _name in [
    "add",
    "sub",
    "mul",
    "floordiv",
    "mod",
    "radd",
    "rsub",
    "rmul",
    "rfloordiv",
    "rmod",
    "lt",
    "le",
    "gt",
    "ge",
]:
    setattr(DispatchParameter, f"__{_name}__", _on_its_value(f"__{_name}__"))
