"""Tracing as it was written until spring 2026, when the sequence set up each register itself.

The virtual NPU's trace needs no route and no descriptor, and is never written into a tensor of the
call. So of these calls' arguments only the tiles, the events, the size and the shim count.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from aie._building import either
from aie.iron.device.tile import Tile
from aie.utils.trace.setup import configure_trace, start_trace

_Events = Iterable[Any] | None

isCoreTile, isMemTile, isShimTile = Tile.is_core_tile, Tile.is_mem_tile, Tile.is_shim_tile


def configure_packet_tracing_flow(tiles_to_trace: Iterable[Tile], shim: Tile) -> None:
    """The trace that `configure_packet_tracing_aie2` asks for brings its own flows."""


def gen_trace_done_aie2(shim: Tile, brdcst_num: int = 14, user_event: Any = None) -> None:
    """The trace ends with the call."""


def configure_packet_tracing_aie2(
    tiles_to_trace: Iterable[Tile],
    shim: Tile,
    trace_size: int,
    trace_offset: int = 0,
    enable_token: int = 0,
    ddr_id: int = 4,
    start_user_event: Any = None,
    stop_user_event: Any = None,
    start_broadcast_num: int = 15,
    stop_broadcast_num: int = 14,
    coretile_events: _Events = None,
    memtile_events: _Events = None,
    shimtile_events: _Events = None,
    coremem_events: _Events = None,
    shim_burst_length: int = 64,
    *,
    events: _Events = None,
) -> None:
    """`events` is the name that `coretile_events` had in early 2025."""
    chosen = (either(coretile_events, events), coremem_events, memtile_events, shimtile_events)
    configure_trace(tiles_to_trace, start_broadcast_num, stop_broadcast_num, *chosen)
    # An offset puts the trace after the data of a tensor.
    start_trace(trace_size, trace_offset > 0, egress_shim_col=shim.col or 0, ddr_id=ddr_id)


def configure_simple_tracing_aie2(
    tile: Tile,
    shim: Tile,
    channel: int = 1,
    bd_id: int = 13,
    ddr_id: int = 4,
    size: int = 8192,
    offset: int = 0,
    start: Any = None,
    stop: Any = None,
    events: _Events = None,
) -> None:
    configure_packet_tracing_aie2([tile], shim, size, offset, ddr_id=ddr_id, coretile_events=events)
