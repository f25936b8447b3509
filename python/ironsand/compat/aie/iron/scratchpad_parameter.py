"""Numbers that the host sets between runs, through the firmware's scratchpad."""

from __future__ import annotations

from typing import Any

from aie import _building
from aie.iron.resolvable import Resolvable
from ironsand import _core


class ScratchpadParameter(Resolvable):
    """A named number that the host sets between runs, with no new compile.

    Workers `read` it, or a transfer takes it as its `offset_parameter`, in elements.

    `dtype` is bfloat16, or an integer of at most 32 bits, of which a worker sees the low 30.

    Attributes:
        name: What the host calls it when it writes it.
    """

    def __init__(self, name: str, dtype: Any) -> None:
        self.name, self.dtype = name, dtype
        self._core, self._where = _core.ScratchpadParameter(name, dtype), _core.caller()

    def read(self) -> _core.Value:
        """In a worker: its value when the sequence last synced the parameters."""
        return self._core.read()

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        """Lets the host write it even if nothing uses it."""
        _building.scratchpad_parameters().append(self)


def declare_resolved() -> None:
    """In a sequence: gives each parameter that has been resolved its word."""
    for parameter in _building.scratchpad_parameters():
        parameter._core.declare(parameter._where)


def offset_name(parameter: ScratchpadParameter | str | None) -> str:
    """What the library takes as a transfer's `offset_parameter`."""
    if isinstance(parameter, ScratchpadParameter):
        parameter._core.declare(parameter._where)
        return parameter.name
    return parameter or ""
