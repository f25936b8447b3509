"""The `aiex` operations on the scratchpad, whose numbers a host sets between runs."""

from __future__ import annotations

from typing import Any

from aie.dialects._aie_enum_gen import _Named
from aie.dialects._registers import _register
from aie.iron.buffer import Buffer
from aie.iron.scratchpad_parameter import ScratchpadParameter
from ironsand import _core

__all__ = [
    "StateTableFunc", "npu_create_scratchpad", "npu_update_from_scratchpad",
    "read_scratchpad_parameter", "scratchpad_parameter", "sync_scratchpad_parameters_from_host",
]  # fmt: skip


class StateTableFunc(_Named):
    """What `npu_update_from_scratchpad` does to a word with its `func_arg`: `Mul` multiplies by it,
    `Incr` adds it and `Decr` subtracts it.
    """

    Mul, Incr, Decr = range(3)


def scratchpad_parameter(sym_name: str, type_: Any) -> None:
    """Declares a parameter for every device of the module."""
    ScratchpadParameter(sym_name, type_).resolve()


def read_scratchpad_parameter(name: str, result_type: Any) -> _core.Value:
    """In a core: the parameter's value when the sequence last synced the parameters."""
    return ScratchpadParameter(name, result_type).read()


def sync_scratchpad_parameters_from_host() -> None:
    """Copies the parameters to the cores. A sequence with no such call makes one at its start."""
    _core.sync_scratchpad()


def npu_create_scratchpad(size: int, *, usage_type: int = 0) -> None:
    """Gives the host `size` bytes of words that have no names."""
    if usage_type:
        _core.unsupported("a scratchpad that is not a table of words")
    _core.create_scratchpad(size)


def npu_update_from_scratchpad(
    state_table_idx: int,
    address: int,
    *,
    func: StateTableFunc = StateTableFunc.Incr,
    func_arg: int = 0,
    buffer: Buffer | str | None = None,
    column: int | None = None,
    row: int | None = None,
) -> None:
    """Adds a function of one word of the scratchpad to the 48 bits that start at a register."""
    at = _register(address, buffer, column, row)
    _core.update_from_scratchpad(at, state_table_idx, StateTableFunc(func), func_arg)
