"""Arrays in a tile's memory, which keep their contents from call to call."""

from __future__ import annotations

from typing import Any

import numpy as np

from aie import _building
from aie.iron._arrays import HasArrayType, type_of
from aie.iron.device.tile import Tile
from ironsand import _core as core


class Buffer(HasArrayType):
    """An array in a tile's memory, which keeps its contents from call to call.

    Pass it to a `Worker`, whose body can index it or hand it to a kernel.

    Args:
        type: A type such as `np.ndarray[(64,), np.dtype[np.int32]]`. By default, that of
            `initial_value`.
        initial_value: The contents, which are written once, when the design is loaded.
        name: What messages and MLIR call the buffer.
        tile: The tile that holds it. By default, that of the first worker that is given it.
        use_write_rtp: Lets the sequence write it as a runtime parameter: `buffer[i] = value`.
        address: The byte of the tile's memory at which it starts. By default, the compiler chooses.
        mem_bank: The bank of the tile's memory that must hold it.
        placement: The older name of `tile`.
    """

    def __init__(
        self,
        type: Any = None,
        initial_value: Any = None,
        name: str | None = None,
        tile: Tile | None = None,
        use_write_rtp: bool = False,
        address: int | None = None,
        *,
        mem_bank: int | None = None,
        placement: Tile | None = None,
    ) -> None:
        value = None if initial_value is None else np.ascontiguousarray(initial_value)
        if type is None:
            if value is None:
                core.reject("a Buffer needs a type or an initial value")
            type = type_of(value)
        self._type, self._tile = type, tile or placement
        home = None if self._tile is None else self._tile._core
        self._core = core.Buffer(
            type, name or "", value, home, bool(use_write_rtp), address, mem_bank
        )

    @property
    def name(self) -> str:
        """What messages and MLIR call this buffer."""
        return self._core.name

    @property
    def tile(self) -> Tile | None:
        """The tile that holds the buffer, or None until it has been given one or a worker."""
        return self._tile

    @property
    def op(self) -> Buffer:
        """The buffer itself, which the dialect's builders take as it is."""
        return self

    @property
    def type(self) -> Any:
        """The shape and the element type together, as an `np.ndarray[...]` type."""
        return self._type

    _name = name

    def get_name(self) -> str:
        """Returns what messages and MLIR call this buffer."""
        return self.name

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        """Adds the buffer to the design that is being built, even if no worker is given it."""
        _building.program().add(self._core)

    def tiles(self) -> list[Tile]:
        """Returns a list of the buffer's tile, which is empty until it has one."""
        return [self._tile] if self._tile else []

    def _attach(self, tile: Tile) -> None:
        self._core.attach(tile._core)
        self._tile = self._tile or tile

    def __getitem__(self, index: Any) -> Any:
        return self._core.array()[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self._core.array()[index] = value

    def __iter__(self) -> None:
        self._core.array().__iter__()
