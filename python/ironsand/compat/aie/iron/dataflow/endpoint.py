"""The owner of one end of a fifo."""

from __future__ import annotations

from aie.iron.device.tile import Tile
from ironsand import _core


class ObjectFifoEndpoint:
    """A worker, a link or the sequence; on its own, just a tile for the end to be on."""

    def __init__(self, tile: Tile) -> None:
        self._tile = tile
        # Made now, so that a message about the tile names this line.
        self._home: _core.Tile = tile._core

    @property
    def tile(self) -> Tile:
        return self._tile
