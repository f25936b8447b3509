"""The elementwise base classes. Their designs are in C++; a subclass gives the kernel."""

from __future__ import annotations

from typing import Any, ClassVar

from ._members import OperandMember, param, per_call, tunable
from ._operator import Operator


class Elementwise(Operator, abstract=True):
    """One core for each column and channel, each calling `kernel()` on its own run of lines."""

    _family = "Elementwise"
    tile_cap: ClassVar[int] = 4096

    num_aie_columns: int = tunable()
    num_channels: int = tunable(default=1)

    def kernel(self) -> Any:
        """The kernel that takes a line of each operand, and then its scalars."""
        raise NotImplementedError(f"{self.name} defines no kernel() in Python")

    def scalars(self) -> tuple[Any, ...]:
        """The kernel's scalar arguments, apart from those that its contract binds."""
        return ()


class _Flat(Elementwise, abstract=True):
    size: int = param()
    tile_size: int = tunable()
    valid = per_call(bounds=size)


class UnaryElementwise(_Flat, abstract=True):
    """`x` to `y`, over `size` elements."""

    _family = "UnaryElementwise"
    x = OperandMember("In")
    y = OperandMember("Out")


class BinaryElementwise(_Flat, abstract=True):
    """`a` and `b` to `y`, over `size` elements."""

    _family = "BinaryElementwise"
    a = OperandMember("In")
    b = OperandMember("In")
    y = OperandMember("Out")


class Rowwise(Elementwise, abstract=True):
    """`x` to `y`, a row of `tile_size` at a time."""

    _family = "Rowwise"
    tile_cap = 8192

    rows: int = param()
    tile_size: int = param()
    valid_rows = per_call(bounds=rows)
    x = OperandMember("In")
    y = OperandMember("Out")


class WeightedRowwise(Rowwise, abstract=True):
    """The norms, with their optional `weight`."""

    _family = "WeightedRowwise"


class RowBroadcast(Rowwise, abstract=True):
    """Each row of `x` with `row`, to `y`."""

    _family = "RowBroadcast"
    row = OperandMember("In")


FAMILIES: dict[str, type[Operator]] = {
    cls._family: cls
    for cls in (
        *(Operator, Elementwise, UnaryElementwise, BinaryElementwise),
        *(Rowwise, WeightedRowwise, RowBroadcast),
    )
}
