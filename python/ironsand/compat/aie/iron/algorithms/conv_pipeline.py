"""Loops over the rows of an image, for use inside a worker.

One object of `of_wts` is held for the whole loop; without that fifo, `wts` is `None`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from aie.iron.dataflow import ObjectFifoHandle as Handle
from ironsand import _core

_Body = Callable[..., object]


def _end(handle: Handle | None) -> _core.FifoEnd | None:
    return None if handle is None else handle._core


def row_at_a_time(
    of_in: Handle, of_out: Handle, *, n_rows: Any, do_kernel: _Body, of_wts: Handle | None = None
) -> None:
    """Calls `do_kernel(row, out, wts)` for each row."""

    def body(row: Any, out: Any, _skip: Any, wts: Any) -> object:
        return do_kernel(row, out, wts)

    _core.row_at_a_time(of_in._core, of_out._core, None, _end(of_wts), n_rows, body)


def row_at_a_time_tiled(
    of_in: Handle,
    of_out: Handle,
    *,
    n_rows: Any,
    n_tiles_per_row: Any,
    do_kernel: _Body,
    of_wts: Handle | None = None,
) -> None:
    """Calls `do_kernel(tile, out, wts)` for each tile of each row."""
    tiles = n_rows * n_tiles_per_row
    row_at_a_time(of_in, of_out, n_rows=tiles, do_kernel=do_kernel, of_wts=of_wts)


def row_at_a_time_with_skip(
    of_in: Handle,
    of_out: Handle,
    of_skip: Handle,
    *,
    n_rows: Any,
    do_kernel: _Body,
    of_wts: Handle | None = None,
) -> None:
    """Calls `do_kernel(row, out, skip, wts)` for each row."""
    _core.row_at_a_time(of_in._core, of_out._core, of_skip._core, _end(of_wts), n_rows, do_kernel)


def sliding_3row(
    of_in: Handle,
    of_out: Handle,
    *,
    n_out_rows: Any,
    do_kernel: _Body,
    of_wts: Handle | None = None,
) -> None:
    """Calls `do_kernel(above, row, below, out, wts, border)`, repeating the rows at the edges.

    `border` is 0 for the first row, 2 for the last and 1 between.
    """
    _core.sliding_3row(of_in._core, of_out._core, _end(of_wts), n_out_rows, do_kernel)
