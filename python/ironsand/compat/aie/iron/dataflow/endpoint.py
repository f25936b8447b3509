"""The owner of one end of a fifo."""

from __future__ import annotations

from aie.iron.device.tile import Tile
from ironsand import _core


class ObjectFifoEndpoint:
    """The owner of one end of a fifo: a worker, a link or the sequence.

    Made directly, it only says which tile the end is on.
    """

    def __init__(self, tile: Tile) -> None:
        self._tile = tile
        # Made now, so that a message about the tile names this line.
        self._home: _core.Tile = tile._core

    @property
    def tile(self) -> Tile:
        """The tile that was asked for. The placer fills in what it leaves open."""
        return self._tile
