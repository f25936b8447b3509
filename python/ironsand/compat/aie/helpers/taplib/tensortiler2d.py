"""Cuts a matrix into tiles, and the tiles into groups."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral

from ironsand import _core

from .tap import TensorAccessPattern
from .tas import TensorAccessSequence
from .utils import validate_tensor_dims

_Extents = Sequence[int]  # Rows, then columns.


class TensorTiler2D:
    """Cuts a matrix into tiles, and the tiles into groups.

    Each method returns a sequence with one four-dimensional pattern for each group.

    `tile_col_major`, `tile_group_col_major` and `iter_col_major` transpose the order within a tile,
    within a group and of the groups. `pattern_repeat` makes each pattern visit its group that many
    times. `allow_partial` lets the groups at the edges be smaller, and `prune_step` merges tiles
    that continue one another.
    """

    def __init__(self) -> None:
        raise TypeError("TensorTiler2D has only class methods, such as simple_tiler")

    @classmethod
    def simple_tiler(
        cls,
        tensor_dims: _Extents,
        tile_dims: _Extents | None = None,
        tile_col_major: bool = False,
        iter_col_major: bool = False,
        pattern_repeat: int = 1,
        prune_step: bool = True,
    ) -> TensorAccessSequence:
        """Returns a pattern for each tile. By default the whole matrix is one tile."""
        tile = tensor_dims if tile_dims is None else tile_dims
        orders = (tile_col_major, False, iter_col_major)
        return cls.step_tiler(
            tensor_dims, tile, (1, 1), None, *orders, False, pattern_repeat, prune_step
        )

    @classmethod
    def group_tiler(
        cls,
        tensor_dims: _Extents,
        tile_dims: _Extents,
        tile_group_dims: _Extents | None = None,
        tile_col_major: bool = False,
        tile_group_col_major: bool = False,
        iter_col_major: bool = False,
        pattern_repeat: int = 1,
        allow_partial: bool = False,
        prune_step: bool = True,
    ) -> TensorAccessSequence:
        """Returns a pattern for each block of `tile_group_dims` neighbouring tiles."""
        group = (1, 1) if tile_group_dims is None else tile_group_dims
        orders = (tile_col_major, tile_group_col_major, iter_col_major)
        return cls.step_tiler(
            tensor_dims, tile_dims, group, None, *orders, allow_partial, pattern_repeat, prune_step
        )

    @classmethod
    def step_tiler(
        cls,
        tensor_dims: _Extents,
        tile_dims: _Extents,
        tile_group_repeats: _Extents,
        tile_group_steps: _Extents | None = None,
        tile_col_major: bool = False,
        tile_group_col_major: bool = False,
        iter_col_major: bool = False,
        allow_partial: bool = False,
        pattern_repeat: int = 1,
        prune_step: bool = True,
    ) -> TensorAccessSequence:
        """Returns a pattern for each group of `tile_group_repeats` tiles, which lie
        `tile_group_steps` tiles apart.
        """
        if not isinstance(pattern_repeat, Integral):
            raise ValueError(f"pattern_repeat must be an integer, but is {pattern_repeat!r}")
        steps = (1, 1) if tile_group_steps is None else tile_group_steps
        matrix, tile, group, step = (
            validate_tensor_dims(dims, 2)
            for dims in (tensor_dims, tile_dims, tile_group_repeats, steps)
        )
        orders = [bool(tile_col_major), bool(tile_group_col_major), bool(iter_col_major)]
        patterns = _core.tile_matrix(
            matrix, tile, group, step, orders, pattern_repeat, bool(allow_partial), bool(prune_step)
        )
        sequence = TensorAccessSequence(matrix, 0)
        sequence._taps = [TensorAccessPattern._wrap(matrix, fields) for fields in patterns]
        return sequence
