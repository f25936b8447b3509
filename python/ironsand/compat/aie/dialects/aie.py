"""The `aie` dialect: tiles and what is on them. A decorator here runs its function at once."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from aie import _building
from aie.dialects import _blocks
from aie.dialects._aie_enum_gen import *  # noqa: F403
from aie.dialects._aie_enum_gen import AIEDevice, AIETileType, DMAChannelDir, LockAction, WireBundle
from aie.extras import types as T  # noqa: F401
from aie.extras.dialects.arith import constant as constant
from aie.iron import Buffer, Flow, Kernel, Lock, ObjectFifo, PacketDest, PacketFlow
from aie.iron.dataflow import ObjectFifoEndpoint, _options
from aie.iron.device import Tile
from ironsand import _core as _library

_Decorator = Callable[[Callable[..., Any]], Any]
_CORE_OBJECT: ContextVar[str | None] = ContextVar("link_with", default=None)


def device(dev: AIEDevice, sym_name: str = "main") -> _Decorator:
    def build(body: Callable[[], Any]) -> None:
        module = _building.current(_building.MODULE, "mlir_mod_ctx() or a @jit function")
        if module._design is not None:
            _library.unsupported("a module of several devices")
        with _building.setting(
            _building.PROGRAM, _library.Program(_library.Device(dev.name))
        ) as program:
            body()
        module._design = _building.finished(program.finish(sym_name))

    return build


def logical_tile(
    tile_type: AIETileType | None,
    *,
    col: int | None = None,
    row: int | None = None,
    allocation_scheme: str | None = None,
) -> Tile:
    result = Tile(col, row, tile_type=tile_type, allocation_scheme=allocation_scheme)
    _building.program().add(result._core)
    return result


def tile(col: int, row: int, *, allocation_scheme: str | None = None) -> Tile:
    return logical_tile(None, col=col, row=row, allocation_scheme=allocation_scheme)


def core(
    tile: Tile,
    link_with: str | None = None,
    dynamic_objfifo_lowering: bool | None = None,
    stack_size: int | None = None,
) -> _Decorator:
    """The body runs once; write its loop yourself."""

    def build(body: Callable[[], Any]) -> None:
        with _building.setting(_CORE_OBJECT, link_with):
            _building.program().worker(
                body, body.__name__, tile._core, False, stack_size, _library.caller()
            )

    return build


def buffer(
    tile: Tile,
    datatype: Any,
    name: str | None = None,
    address: int | None = None,
    initial_value: Any = None,
    use_write_rtp: bool = False,
) -> Buffer:
    result = Buffer(datatype, initial_value, name, tile, use_write_rtp, address)
    _building.program().add(result._core)
    return result


def lock(
    tile: Tile, lock_id: int | None = None, init: int | None = None, sym_name: str | None = None
) -> Lock:
    result = Lock(tile, lock_id, init or 0, sym_name)
    _building.program().add(result._core)
    return result


def use_lock(
    lock: Lock,
    action: LockAction,
    value: int | None = None,
    *,
    blocking: Any = None,
    acq_en: bool | None = None,
) -> None:
    """An acquire always blocks on these devices. `acq_en=False` turns off a descriptor's."""
    amount, block = 1 if value is None else value, _blocks.open_block()
    if block is None:
        lock._core.use(action, amount)
    elif acq_en is not False or action == LockAction.Release:
        block.region.use_lock(block.position, lock._core, action, amount)


class external_func:
    """A kernel of the object `link_with`, or else of the calling core's."""

    def __init__(
        self,
        name: str,
        inputs: Sequence[Any],
        outputs: Sequence[Any] | None = None,
        visibility: str = "private",
        link_with: str | None = None,
        link_with_mode: str | None = None,
    ) -> None:
        if outputs:
            _library.unsupported("a kernel that returns a value")
        self._declaration, self._object, self._where = (name, inputs), link_with, _library.caller()

    def __call__(self, *args: Any) -> None:
        (name, inputs), object_file = self._declaration, self._object or _CORE_OBJECT.get()
        _library.call_at(self._where, Kernel, name, object_file or "", inputs)(*args)


def call(callee: Callable[..., Any], arguments: Sequence[Any]) -> None:
    callee(*arguments)


def object_fifo(
    name: str,
    producerTile: Tile,
    consumerTiles: Tile | Sequence[Tile],
    depth: int | Sequence[int],
    datatype: Any,
    dimensionsToStream: _options.StreamDims | None = None,
    dimensionsFromStreamPerConsumer: Sequence[_options.StreamDims] | None = None,
    initValues: Sequence[Any] | None = None,
    via_DMA: bool | None = None,
    plio: bool | None = None,
    padDimensions: _options.PadDims | None = None,
    padValue: int | None = None,
    disable_synchronization: bool | None = None,
    iter_count: int | None = None,
    consumer_datatype: Any = None,
) -> ObjectFifo:
    consumers = list(_building.flatten([consumerTiles]))
    depths = (
        [*np.broadcast_to(depth, 1 + len(consumers))] if np.ndim(depth) == 0 else [*np.ravel(depth)]
    )
    patterns = dimensionsFromStreamPerConsumer or [()] * len(consumers)
    if len(depths) != 1 + len(consumers) or len(patterns) != len(consumers):
        _library.reject(f"'{name}' needs a depth for each end, and a pattern for each consumer")
    options = _options.fifo_options(
        name, dimensionsToStream, None, None, padDimensions, padValue, plio=bool(plio)
    )
    options.depth, options.exact_depths = depths[0], np.ndim(depth) > 0
    options.via_dma, options.synchronized = bool(via_DMA), not disable_synchronization
    options.initial_values = [*map(np.ascontiguousarray, initValues or ())]
    options.consumer_type = consumer_datatype
    fifo = ObjectFifo._wrap(_library.ObjectFifo(datatype, options))
    if iter_count is not None:
        fifo.set_iter_count(iter_count)
    fifo.prod().endpoint = ObjectFifoEndpoint(producerTile)
    for consumer, own_depth, pattern in zip(consumers, depths[1:], patterns, strict=True):
        fifo.cons(own_depth, pattern).endpoint = ObjectFifoEndpoint(consumer)
    _building.program().add(fifo.prod()._core)
    return fifo


def object_fifo_link(
    fifoIns: ObjectFifo | Sequence[ObjectFifo],
    fifoOuts: ObjectFifo | Sequence[ObjectFifo],
    srcOffsets: Sequence[int] = (),
    dstOffsets: Sequence[int] = (),
) -> None:
    targets = [fifo.prod() for fifo in _building.flatten([fifoOuts])]
    home = Tile._wrap(targets[0].endpoint._home)
    sources = [fifo._end_on(home._core, False) for fifo in _building.flatten([fifoIns])]
    offsets = srcOffsets if len(sources) > 1 else dstOffsets
    _library.link(
        [end._core for end in sources], [end._core for end in targets], list(offsets), home._core
    )


def flow(
    source: Tile,
    source_bundle: WireBundle = WireBundle.DMA,
    source_channel: int = 0,
    dest: Tile | None = None,
    dest_bundle: WireBundle = WireBundle.DMA,
    dest_channel: int = 0,
) -> None:
    if dest is None:
        _library.reject("a flow needs a destination")
    own = Flow(
        source,
        dest,
        src_port=source_bundle,
        src_channel=source_channel,
        dst_port=dest_bundle,
        dst_channel=dest_channel,
    )
    own._add_to(_building.program())


def packetflow(
    pkt_id: int,
    source: Tile,
    source_port: WireBundle,
    source_channel: int,
    dests: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    keep_pkt_header: bool | None = None,
) -> None:
    first, *rest = (
        PacketDest(d["dest"], d["port"], d["channel"]) for d in _building.flatten([dests])
    )
    PacketFlow(
        pkt_id,
        source,
        first.tile,
        src_port=source_port,
        src_channel=source_channel,
        dst_port=first.port,
        dst_channel=first.channel,
        extra_dsts=rest,
        keep_pkt_header=bool(keep_pkt_header),
    )._add_to(_building.program())


def cascade_flow(source: Tile, dest: Tile) -> None:
    _building.program().cascade(source._core, dest._core, _library.caller())


def shim_dma_allocation(name: str, tile: Tile, direction: DMAChannelDir, channel: int) -> None:
    _building.program().shim_port(
        name, _library.Channel(tile._core, direction, channel), _library.caller()
    )


def mem(tile: Tile) -> _Decorator:
    """The body starts channels with `dma_start` or `@dma`. It may take the numbered blocks."""

    def build(body: Callable[..., Any]) -> None:
        with _blocks.new_region() as blocks:
            body(*[blocks][: len(inspect.signature(body).parameters)])
        for start in blocks.starts:
            channel = _library.Channel(tile._core, start.direction, start.channel)
            _building.program().dma(
                channel, start.first.chain(), start.runs, start.pad_word, start.where
            )

    return build


memtile_dma = shim_mem = mem


def dma_start(
    channel_dir: DMAChannelDir,
    channel_index: int,
    *,
    dest: _blocks.Block | None = None,
    chain: _blocks.Block | None = None,
    repeat_count: int | None = 0,
    pad_value: int = 0,
) -> tuple[_blocks.Block, _blocks.Block]:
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
) -> _Decorator:
    """A channel whose first descriptor is the body. Add more with `@another_bd(that)`."""

    def build(body: Callable[[], Any]) -> _Channel:
        first, _ = dma_start(
            channel_dir, channel_index, repeat_count=repeat_count, pad_value=pad_value
        )
        with first:
            body()
        first.lead_to(None if loop is False else first)
        return _Channel(first, first, loop is not False)

    return build


def another_bd(channel: _Channel) -> _Decorator:
    def build(body: Callable[[], Any]) -> _Channel:
        with _blocks.region().new_block() as block:
            body()
        channel.last.lead_to(block)
        block.lead_to(channel.first if channel.loops else None)
        channel.last = block
        return channel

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
) -> _library.Descriptor:
    if offset_parameter is not None:
        _library.unsupported("offset_parameter")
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
    return result


def dma_bd(buffer: Any, *args: Any, **options: Any) -> None:
    """The block's descriptor: `sizes`, `strides`, `offset` and `transfer_len`, then keywords."""
    block = _blocks.block()
    block.region.set_descriptor(block.position, _descriptor(buffer, *args, **options))


def dma_bd_packet(packet_type: int, packet_id: int) -> None:
    block = _blocks.block()
    block.region.set_packet(block.position, _library.Packet(type=packet_type, id=packet_id))


def next_bd(dest: _blocks.Block) -> _blocks.Block:
    _blocks.block().lead_to(dest)
    return dest


def end() -> None:
    """A block with no `next_bd` ends its chain anyway."""


EndOp = end


@contextmanager
def bds(task: Any) -> Iterator[_blocks.Region]:
    """The numbered blocks of a task, which starts at block 0."""
    with _blocks.new_region() as blocks:
        yield blocks
    task._configure(blocks[0].chain())


def switchbox(*_args: Any, **_options: Any) -> NoReturn:
    _library.unsupported("setting a switch by hand (use a flow)")


shim_mux = connect = switchbox
