"""The `aie` operations that program a tile's DMA, descriptor by descriptor."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from aie import _building
from aie.dialects import _blocks
from aie.dialects._aie_enum_gen import DMAChannelDir, LockAction
from aie.iron import Buffer, Lock
from aie.iron.dataflow import _options
from aie.iron.device import Tile
from aie.iron.lock import fixed_amount
from aie.iron.scratchpad_parameter import offset_name
from ironsand import _core as _library

__all__ = [
    "EndOp", "another_bd", "bd_chain", "bd_dim_layout", "bd_pad_layout", "bds", "dma", "dma_bd",
    "dma_bd_packet", "dma_start", "end", "mem", "memtile_dma", "next_bd", "shim_dma", "shim_mem",
    "use_lock",
]  # fmt: skip

_Decorator = Callable[[Callable[..., Any]], Any]


def use_lock(
    lock: Lock,
    action: LockAction,
    value: int | None = None,
    *,
    blocking: Any = None,
    acq_en: bool | None = None,
) -> None:
    """Acquires or releases `lock` by `value`, which is 1 by default.

    In a core it acts at once, and in a block of a DMA it becomes part of that block's descriptor.

    An acquire always blocks on these devices. `acq_en=False` turns off a descriptor's acquire.
    """
    amount, block = 1 if value is None else fixed_amount(value), _blocks.open_block()
    if block is None:
        lock._core.use(action, amount)
    elif acq_en is not False or action == LockAction.Release:
        block.region.use_lock(block.position, lock._core, action, amount)


def mem(tile: Tile) -> _Decorator:
    """Decorates a function that programs the DMA of `tile`.

    The function starts channels with `dma_start` or `@dma`. If it has a parameter, it is given the
    numbered blocks.
    """

    def build(body: Callable[..., Any]) -> None:
        with _blocks.new_region() as blocks:
            body(*[blocks][: len(inspect.signature(body).parameters)])
        for start in blocks.starts:
            channel = _library.Channel(tile._core, start.direction, start.channel)
            _building.program().dma(
                channel, start.first.chain(), start.runs, start.pad_word, start.where
            )

    return build


memtile_dma = shim_dma = shim_mem = mem


def dma_start(
    channel_dir: DMAChannelDir,
    channel_index: int,
    *,
    dest: _blocks.Block | None = None,
    chain: _blocks.Block | None = None,
    repeat_count: int | None = 0,
    pad_value: int = 0,
    **unbuilt: Any,
) -> tuple[_blocks.Block, _blocks.Block]:
    """Starts a channel of the DMA at the block `dest`, when the design is loaded.

    A chain that ends runs `1 + repeat_count` times, and `pad_value` is the 32-bit word that padding
    sends.

    Returns `dest` and `chain`, the block in which to start the next channel. Either is made anew if
    it is left out.
    """
    _options.refuse_unbuilt(unbuilt)
    region = _blocks.region()
    first, runs = dest or region.new_block(), 1 + (repeat_count or 0)
    start = _blocks.Start(channel_dir, channel_index, first, runs, pad_value, _library.caller())
    region.starts.append(start)
    return first, chain or region.new_block()


@dataclass
class _Channel:
    first: _blocks.Block
    last: _blocks.Block
    loops: bool


def dma(
    channel_dir: DMAChannelDir,
    channel_index: int,
    *,
    num_blocks: int = 1,
    loop: bool | None = None,
    repeat_count: int | None = None,
    sym_name: str | None = None,
    pad_value: int = 0,
    **unbuilt: Any,
) -> _Decorator:
    """Decorates a function that describes the first descriptor of a channel.

    Add more with `@another_bd(channel)`. The last one leads back to the first, unless `loop` is
    False.
    """
    _options.refuse_unbuilt(unbuilt)

    def build(body: Callable[[], Any]) -> _Channel:
        first, _ = dma_start(
            channel_dir, channel_index, repeat_count=repeat_count, pad_value=pad_value
        )
        with first:
            body()
        first.lead_to(None if loop is False else first)
        return _Channel(first, first, loop is not False)

    return build


def another_bd(dma_op: _Channel) -> _Decorator:
    """Decorates a function that describes one more descriptor of a channel that `@dma` made."""

    def build(body: Callable[[], Any]) -> _Channel:
        with _blocks.region().new_block() as block:
            body()
        dma_op.last.lead_to(block)
        block.lead_to(dma_op.first if dma_op.loops else None)
        dma_op.last = block
        return dma_op

    return build


def _descriptor(
    buffer: Any,
    sizes: Any = None,
    strides: Any = None,
    offset: Any = None,
    transfer_len: Any = None,
    *,
    len: Any = None,
    dimensions: _options.StreamDims | None = None,
    pad_dimensions: _options.PadDims | None = None,
    packet: tuple[int, int] | None = None,
    iteration: tuple[int, int, int] | None = None,
    tap: Any = None,
    bd_id: int | None = None,
    burst_length: int | None = 0,
    offset_parameter: Any = None,
    **unbuilt: Any,
) -> _library.Descriptor:
    _options.refuse_unbuilt(unbuilt)
    pad_dimensions = pad_dimensions or getattr(tap, "padding", None)
    if dimensions:
        sizes, strides = zip(*dimensions, strict=True)
    length = _building.either(transfer_len, len)
    memory = buffer._core if isinstance(buffer, Buffer) else getattr(buffer, "op", buffer)
    result = _library.Descriptor(
        memory, _options.transfer_pattern(tap, offset, sizes, strides, length)
    )
    result.padding, result.packet = _options.padding(pad_dimensions), _options.packet(packet)
    result.iteration = _library.Iteration(*iteration) if iteration else None
    result.number, result.burst_bytes = bd_id, burst_length or 0
    result.offset_parameter = offset_name(offset_parameter)
    return result


def dma_bd(buffer: Any, *args: Any, **options: Any) -> None:
    """Gives the current block its descriptor, which moves a part of `buffer`.

    The next arguments are `sizes`, `strides`, `offset` and `transfer_len`, all in elements.

    The keywords are `tap` or `dimensions` for the pattern, and `pad_dimensions`, `packet`,
    `iteration`, `bd_id`, `burst_length` and `offset_parameter`.
    """
    block = _blocks.block()
    block.region.set_descriptor(block.position, _descriptor(buffer, *args, **options))


def dma_bd_packet(packet_type: int, packet_id: int) -> None:
    """Makes the current block's descriptor send its data behind a packet header."""
    block = _blocks.block()
    block.region.set_packet(block.position, _library.Packet(type=packet_type, id=packet_id))


def next_bd(dest: _blocks.Block) -> _blocks.Block:
    """Makes the block `dest` run after the current one, and returns it."""
    _blocks.block().lead_to(dest)
    return dest


def end() -> None:
    """Marks the end of a chain. It is optional, since a block with no `next_bd` ends its chain."""


EndOp = end


@contextmanager
def bds(parent: Any) -> Iterator[_blocks.Region]:
    """In `with bds(task) as bd:`, gives the numbered blocks of a task, which starts at `bd[0]`."""
    with _blocks.new_region() as blocks:
        yield blocks
    parent._configure(blocks[0].chain())


@dataclass
class BdChain:
    """Descriptors that `dma_start_bd_chain` writes anew for the buffers of each use."""

    types: tuple[Any, ...]
    body: Callable[..., Any]


def bd_chain(*inputs: Any) -> _Decorator:
    """Decorates a function that describes a chain, for `dma_start_bd_chain` to use many times.

    The function takes the numbered blocks, and then a buffer for each type in `inputs`.
    """

    def build(body: Callable[..., Any]) -> BdChain:
        chain = _building.symbols()[body.__name__] = BdChain(inputs, body)
        return chain

    return build


def bd_dim_layout(size: int, stride: int) -> tuple[int, int]:
    """Returns one dimension of an access pattern, as the pair that `dma_bd` takes."""
    return size, stride


def bd_pad_layout(const_pad_before: int, const_pad_after: int) -> tuple[int, int]:
    """Returns the padding before and after one dimension, as the pair that `dma_bd` takes."""
    return const_pad_before, const_pad_after
