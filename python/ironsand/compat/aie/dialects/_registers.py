"""The `aiex` operations that write a tile's registers from the sequence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from aie.dialects._aie_enum_gen import DMAChannelDir
from aie.dialects._configure import ALWAYS_LOADS
from aie.iron.buffer import Buffer
from aie.iron.device.tile import Tile
from ironsand import _core

__all__ = [
    "NpuWriteRTPOp", "control_packet", "core_reset", "dma_channel_reset", "npu_address_patch",
    "npu_blockwrite", "npu_load_pdi", "npu_maskwrite32", "npu_preempt", "npu_push_queue",
    "npu_rtp_write", "npu_sync", "npu_write32", "npu_write_rtp", "npu_writebd",
]  # fmt: skip

_Number = int | _core.Value


def _buffer(buffer: Buffer | str) -> _core.Buffer:
    return _core.buffer_named(buffer) if isinstance(buffer, str) else buffer._core


def _register(
    address: int, buffer: Buffer | str | None, column: int | None, row: int | None
) -> _core.Register:
    if isinstance(address, _core.Value):
        _core.unsupported("a register address that the sequence computes")
    if not 0 <= address < 1 << 32:
        _core.reject(f"a register's address has 32 bits, so it cannot be {address:#x}")
    return _core.Register(address, column, row, None if buffer is None else _buffer(buffer))


def _words(data: Any) -> list[int]:
    return [int(word) % (1 << 32) for word in np.ravel(getattr(data, "initial_value", data))]


def npu_rtp_write(buffer: Buffer | str, index: int, value: Any) -> None:
    """In the sequence: writes `value` to element `index` of a buffer, as a runtime parameter."""
    target = _buffer(buffer)
    _core.declare_parameter(target)
    target.array()[index] = value


npu_write_rtp = NpuWriteRTPOp = npu_rtp_write


def npu_write32(
    address: int,
    value: _Number,
    buffer: Buffer | str | None = None,
    column: int | None = None,
    row: int | None = None,
) -> None:
    """In the sequence: writes one 32-bit word to a register or to tile memory.

    `address` counts from the start of `buffer`, or of the tile at `column` and `row`, if one of
    those is given.
    """
    _core.write_register(_register(address, buffer, column, row), value, None)


def npu_maskwrite32(
    address: int,
    value: _Number,
    mask: _Number,
    buffer: Buffer | str | None = None,
    column: int | None = None,
    row: int | None = None,
) -> None:
    """Works as `npu_write32` does, but changes only the bits that are set in `mask`."""
    _core.write_register(_register(address, buffer, column, row), value, mask)


def npu_blockwrite(
    address: int,
    data: Any,
    *,
    buffer: Buffer | str | None = None,
    column: int | None = None,
    row: int | None = None,
) -> None:
    """Works as `npu_write32` does, for consecutive words.

    `data` is a `memref.global_`, or the words themselves.
    """
    _core.write_block(_register(address, buffer, column, row), _words(data))


def npu_writebd(**fields: int) -> None:
    """Writes descriptor `bd_id` of the tile at `column` and `row`. A field left out is 0."""
    _core.write_descriptor({name: int(value) for name, value in fields.items()})


def npu_address_patch(addr: int, arg_idx: int, arg_plus: _Number) -> None:
    """Points a shim's descriptor `arg_plus` bytes into argument `arg_idx` of the call.

    `addr` is the register that holds the descriptor's address.
    """
    _core.patch_address(addr, arg_idx, arg_plus)


def npu_push_queue(
    column: int,
    row: int,
    direction: DMAChannelDir | int,
    channel: int,
    issue_token: bool,
    repeat_count: _Number,
    bd_id: _Number,
) -> None:
    """Queues the chain that starts at descriptor `bd_id` on a DMA channel.

    It runs `1 + repeat_count` times. With `issue_token`, `npu_sync` can wait for its end.
    """
    way = DMAChannelDir(direction)
    _core.push_queue(column, row, way, channel, bd_id, repeat_count, bool(issue_token))


def npu_sync(
    column: int,
    row: int,
    direction: DMAChannelDir | int,
    channel: int,
    column_num: int = 1,
    row_num: int = 1,
) -> None:
    """Waits for a token from that channel of each tile in a block of columns and rows."""
    for across in range(column_num):
        for up in range(row_num):
            tile = Tile(column + across, row + up)
            _core.await_token(_core.Channel(tile._core, DMAChannelDir(direction), channel))


def npu_load_pdi(*, device_ref: str | None = None, **by_number: int) -> None:
    """In the sequence: loads the configuration of the device that is named `device_ref`."""
    if device_ref is None or by_number:
        _core.unsupported(
            "loading a configuration by its number or address, and not by device_ref,"
        )
    _core.configure(device_ref, ALWAYS_LOADS.get())


def npu_preempt(level: int) -> None:
    """Marks where another context may take the array. None ever does here, so it adds nothing."""
    _core.require_sequence("a point of preemption")


def core_reset(tile: Tile) -> None:
    """Sends the tile's core back to its first instruction, and keeps its memory and locks."""
    _core.reset_core(tile._core)


def dma_channel_reset(tile: Tile, direction: DMAChannelDir, channel: int) -> None:
    """Drops the tasks of a channel of a core or memory tile."""
    _core.reset_channel(_core.Channel(tile._core, DMAChannelDir(direction), channel))


def control_packet(
    address: int,
    opcode: int,
    stream_id: int,
    *,
    length: int | None = None,
    data: Sequence[int] | None = None,
) -> None:
    """In the sequence: acts as a packet that is sent to a tile's control port.

    Opcode 0 writes the one to four words of `data` at `address`. Opcode 1 reads `length` words,
    which leave the tile as a packet with the id `stream_id`.
    """
    _core.control_packet(address, opcode, stream_id, length, [] if data is None else _words(data))
