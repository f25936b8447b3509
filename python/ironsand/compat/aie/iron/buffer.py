"""Memory on a tile."""

from __future__ import annotations

from typing import Any

import numpy as np

from aie import _building
from aie.iron._arrays import HasArrayType, type_of
from aie.iron.device.tile import Tile
from ironsand import _core as core


class Buffer(HasArrayType):
    """An array that keeps its contents. `initial_value` is written once, when the design is loaded.

    With `use_write_rtp`, the sequence can write it: `buffer[i] = value`.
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
        return self._core.name

    @property
    def tile(self) -> Tile | None:
        return self._tile

    @property
    def op(self) -> Buffer:
        return self

    @property
    def type(self) -> Any:
        return self._type

    _name = name

    def get_name(self) -> str:
        return self.name

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        _building.program().add(self._core)

    def tiles(self) -> list[Tile]:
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
