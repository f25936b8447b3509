"""A form of `DmaEndpoint.task` that upstream had for a time in autumn 2026."""

from __future__ import annotations

from typing import Any

from aie.dialects._aie_enum_gen import DMAChannelDir
from aie.iron.buffer import Buffer
from aie.iron.dataflow import Acquire, Bd, DmaChannel, DmaEndpoint, Release
from aie.iron.device.tile import Tile
from ironsand import _core


def tile_dma_task(
    tile: Tile,
    direction: DMAChannelDir,
    channel: int | DmaEndpoint,
    buffer: Buffer,
    sizes: Any = (),
    strides: Any = (),
    offset: Any = 0,
    transfer_len: Any = None,
    wait: bool = False,
    packet: tuple[int, int] | None = None,
    bd_id: int | None = None,
    acquire: Acquire | None = None,
    release: Release | None = None,
    start: bool = True,
) -> _core.Task:
    """In the sequence: a task of one descriptor on a channel of `tile`."""
    uses: list[Any] = [[use] if use else [] for use in (acquire, release)]
    offset = 0 if offset is None else offset
    bd = Bd(
        buffer, offset, transfer_len, uses[0], uses[1], None, packet, sizes or (), strides or ()
    )
    bd.bd_id = bd_id
    target = DmaChannel(direction, channel, ())._on(tile)._channel()
    task = _core.configure_single_task(target, bd._descriptor(0), bool(wait))
    return task.start() if start else task
