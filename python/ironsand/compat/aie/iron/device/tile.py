"""Requests for tiles."""

from __future__ import annotations

from functools import cached_property

from aie.dialects._aie_enum_gen import AIETileType
from aie.dialects._target_model import TILE_TYPES
from ironsand import _core as core

_KINDS = {tile_type: kind for kind, tile_type in TILE_TYPES.items()}


class Tile:
    """A request for a tile.

    The placer chooses a column or a row that is left out. Row 0 holds the shims, row 1 the memory
    tiles, and rows 2 to 5 the cores.

    Attributes:
        col: The column, counted from 0, or None.
        row: The row, or None.
        tile_type: The `AIETileType` that is asked for, or None to go by the row or the use.
        allocation_scheme: How its buffers are laid out: "bank-aware" or "basic-sequential".
    """

    def __init__(
        self,
        col: int | None = None,
        row: int | None = None,
        *,
        tile_type: AIETileType | None = None,
        allocation_scheme: str | None = None,
    ) -> None:
        self.col, self.row = col, row
        self.tile_type, self.allocation_scheme = tile_type, allocation_scheme

    @classmethod
    def _wrap(cls, tile: core.Tile) -> Tile:
        wrapped = cls(tile.column, tile.row, tile_type=TILE_TYPES[tile.kind])
        wrapped._core = tile
        return wrapped

    @cached_property
    def _core(self) -> core.Tile:
        return self._request(core.TileKind.core)

    def _request(self, usual: core.TileKind) -> core.Tile:
        """A new request like this one, of the usual kind unless its type or row says otherwise."""
        if self.tile_type == AIETileType.ShimPLTile:
            core.unsupported("a programmable-logic shim tile")
        if self.tile_type is not None:
            usual = _KINDS[self.tile_type]
        elif self.row is not None:
            usual = core.Device.kind_of_row(self.row)
        return core.Tile(usual, self.col, self.row, self.allocation_scheme or "")

    @property
    def op(self) -> Tile:
        """The tile itself, which the dialect's builders take as it is."""
        return self

    @property
    def effective_tile_type(self) -> AIETileType | None:
        """The type that was given, or else that of the row."""
        if self.tile_type is None and self.row is not None:
            return TILE_TYPES[core.Device.kind_of_row(self.row)]
        return self.tile_type

    def is_core_tile(self) -> bool:
        """Returns whether its type or its row makes this a tile with a core."""
        return self.effective_tile_type == AIETileType.CoreTile

    def is_mem_tile(self) -> bool:
        """Returns whether its type or its row makes this a memory tile."""
        return self.effective_tile_type == AIETileType.MemTile

    def is_shim_noc_tile(self) -> bool:
        """Returns whether its type or its row makes this a shim that reaches host memory."""
        return self.effective_tile_type == AIETileType.ShimNOCTile

    def is_shim_pl_tile(self) -> bool:
        """Returns whether this asks for a shim that faces programmable logic, which no NPU has."""
        return self.effective_tile_type == AIETileType.ShimPLTile

    def is_shim_tile(self) -> bool:
        """Returns whether this is a shim of either kind."""
        return self.is_shim_noc_tile() or self.is_shim_pl_tile()

    def copy(self) -> Tile:
        """Returns a separate request with the same position, type and allocation scheme."""
        scheme = self.allocation_scheme
        return Tile(self.col, self.row, tile_type=self.tile_type, allocation_scheme=scheme)

    def with_type(
        self,
        tile_type: AIETileType,
        *,
        allocation_scheme: str | None = None,
        mismatch_msg: str | None = None,
    ) -> Tile:
        """Returns a copy that asks for `tile_type`. It is an error if this one asks for another."""
        if self.tile_type not in (None, tile_type):
            core.reject(
                mismatch_msg or f"a {tile_type} is needed here, and this is a {self.tile_type}"
            )
        scheme = allocation_scheme or self.allocation_scheme
        return Tile(self.col, self.row, tile_type=tile_type, allocation_scheme=scheme)

    def __repr__(self) -> str:
        kind = "" if self.tile_type is None else f"<{self.tile_type}>"
        col, row = ("?" if part is None else part for part in (self.col, self.row))
        return f"Tile{kind}({col}, {row})"


AnyShimTile = Tile(tile_type=AIETileType.ShimNOCTile)
"""Asks for a shim, and lets the placer choose which."""
AnyMemTile = Tile(tile_type=AIETileType.MemTile)
"""Asks for a memory tile, and lets the placer choose which."""
AnyComputeTile = Tile(tile_type=AIETileType.CoreTile)
"""Asks for a tile with a core, and lets the placer choose which."""
