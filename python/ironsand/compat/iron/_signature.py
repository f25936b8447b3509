"""The parameters of a graph's body."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeVar, get_args

import numpy as np

from ironsand._core import ParameterSort

from ._arguments import integer

_T = TypeVar("_T")
Scratchpad = Annotated[_T, "iron.scratchpad"]
"""Annotates a keyword of a graph's body as an integer that each call gives."""
Carried = Annotated[_T, "iron.carried"]
"""Annotates a keyword of a graph's body as an integer whose next value the body returns."""

_SORTS = {"iron.scratchpad": ParameterSort.scratchpad, "iron.carried": ParameterSort.carried}
_RESERVED = ("self", "dev", "full_elf", "check", "feeds")

Parameter = tuple[str, ParameterSort, int | None, Any]


class Carry(Mapping[str, Any]):
    """The next value of each carried parameter, ready for `graph(**carry)`."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Carry({self._values})"


def carry(**values: Any) -> Carry:
    """What a body returns last: for each carried parameter, an expression or a computed handle."""
    return Carry(values)


def _parameter(declared: inspect.Parameter) -> Parameter:
    name, has_default = declared.name, declared.default is not declared.empty
    if declared.kind in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD):
        raise TypeError(f"a body names each of its parameters, so it cannot take {declared}")
    if declared.kind is not declared.KEYWORD_ONLY:
        if name in _RESERVED:
            raise TypeError(f"an input cannot be named {name}, which compile() takes")
        if has_default and declared.default is not None:
            raise TypeError(f"the input {name} can default only to None")
        sort = ParameterSort.optional_tensor if has_default else ParameterSort.tensor
        return (name, sort, None, np.int32)
    scalar, *marks = get_args(declared.annotation) or (None,)
    sorts = [_SORTS[mark] for mark in marks if isinstance(mark, str) and mark in _SORTS]
    if not sorts or not np.issubdtype(scalar, np.integer):
        raise TypeError(f"{name} must be annotated Scratchpad[T] or Carried[T], for an integer T")
    default = integer(f"the default of {name}", declared.default) if has_default else None
    return (name, sorts[0], default, np.dtype(scalar))


def signature_of(method: Any) -> inspect.Signature:
    """Without `self`."""
    signature = inspect.signature(method, eval_str=True)
    return signature.replace(parameters=list(signature.parameters.values())[1:])


def parameters_of(signature: inspect.Signature) -> list[Parameter]:
    return [_parameter(declared) for declared in signature.parameters.values()]
