"""The elementwise base classes. Their designs are in C++; a subclass gives the kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ._members import OperandMember, param, per_call, tunable
from ._operator import Operator

if TYPE_CHECKING:
    from aie.utils.verify import Tolerance


class Elementwise(Operator, abstract=True):
    """The base of operators that pass their operands through one kernel, a tile at a time.

    There is one core for each column and channel, and each takes its own run of tiles. A subclass
    defines `kernel`.

    Attributes:
        tile_cap: The most elements that a tile may have.
        num_aie_columns: How many columns of the array share the work.
        num_channels: How many cores of each column share it.
        uses_extra: Whether a step that was folded into this one brings another input.
    """

    _family = "Elementwise"
    tile_cap: ClassVar[int] = 4096

    num_aie_columns: int = tunable()
    num_channels: int = tunable(default=1)
    uses_extra: bool = param(default=False, init=False)

    def kernel(self) -> Any:
        """The kernel that takes a line of each operand, and then its scalars."""
        raise NotImplementedError(f"{self.name} defines no kernel() in Python")

    def scalars(self) -> tuple[Any, ...]:
        """The kernel's scalar arguments, apart from those that its contract binds."""
        return ()

    def _contract(self) -> Any:
        resolved: Any = self.resolved()
        if resolved.tile_size is None:  # A graph's reference resolves nothing.
            settable = (name for name, member in self.declaration.params.items() if member.init)
            resolved = type(self)(**{name: self._fields[name] for name in settable}).resolved()
        return getattr(resolved.kernel(), "contract", None)

    def reference(self, /, *inputs: Any, **values: Any) -> Any:
        """The result on the host. By default, that of the reference in the kernel's contract."""
        if self._is_builtin:
            return super().reference(*inputs, **values)
        reference = getattr(self._contract(), "reference", None)
        if reference is None:
            raise NotImplementedError(
                f"{self.name} defines no reference(), and has no kernel contract"
            )
        result = np.asarray(reference(*map(np.asarray, inputs), *self.scalars()))
        return result.astype(self.outputs[0].dtype).reshape(np.shape(inputs[0]))

    def tolerance(self) -> Tolerance | None:
        """How far the device may be from the reference. By default, as the contract says."""
        if self._is_builtin:
            return super().tolerance()
        return getattr(self._contract(), "tolerance", None)


class _Flat(Elementwise, abstract=True):
    """The base of the operators that see each operand as one run of elements.

    Attributes:
        size: How many elements each operand has.
        tile_size: How many elements the kernel takes at a time.
        valid: How many of the first elements a call uses. By default, all.
    """

    size: int = param()
    tile_size: int = tunable()
    valid = per_call(bounds=size)


class UnaryElementwise(_Flat, abstract=True):
    """The base of operators that compute each of the `size` elements of `y` from that of `x`."""

    _family = "UnaryElementwise"
    x = OperandMember("In")
    y = OperandMember("Out")


class BinaryElementwise(_Flat, abstract=True):
    """The base of operators that compute each of the `size` elements of `y` from `a` and `b`."""

    _family = "BinaryElementwise"
    a = OperandMember("In")
    b = OperandMember("In")
    y = OperandMember("Out")


class Rowwise(Elementwise, abstract=True):
    """The base of operators that compute each row of `y` from the same row of `x`.

    Attributes:
        rows: How many rows the operands have.
        tile_size: The length of a row, which the kernel takes whole.
        valid_rows: How many of the first rows a call uses. By default, all.
    """

    _family = "Rowwise"
    tile_cap = 8192

    rows: int = param()
    tile_size: int = param()
    valid_rows = per_call(bounds=rows)
    x = OperandMember("In")
    y = OperandMember("Out")


class WeightedRowwise(Rowwise, abstract=True):
    """The base of the norms, which may multiply each row by a `weight`."""

    _family = "WeightedRowwise"


class RowBroadcast(Rowwise, abstract=True):
    """The base of operators that combine each row of `x` with the one `row`, to give `y`."""

    _family = "RowBroadcast"
    row = OperandMember("In")


FAMILIES: dict[str, type[Operator]] = {
    cls._family: cls
    for cls in (
        *(Operator, Elementwise, UnaryElementwise, BinaryElementwise),
        *(Rowwise, WeightedRowwise, RowBroadcast),
    )
}
