"""Chains of buffer descriptors, written out by hand."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from aie import _building
from aie.dialects._aie_enum_gen import DMAChannelDir
from aie.helpers.util import pack_pad_value
from aie.iron.buffer import Buffer
from aie.iron.dataflow import _options
from aie.iron.device.tile import Tile
from aie.iron.lock import Lock, fixed_amount
from ironsand import _core


@dataclass
class Acquire:
    """What a descriptor waits for before it moves data.

    It waits until `lock` is at least `value`, and subtracts that. With `greater_equal` False, it
    waits for exactly `value` and leaves it.
    """

    lock: Lock
    value: int = 1
    greater_equal: bool = True


@dataclass
class Release:
    """What a descriptor does after it has moved its data: it adds `value` to `lock`."""

    lock: Lock
    value: int = 1


@dataclass
class BdIteration:
    """Makes a descriptor start at another offset each time that it runs.

    Run k starts `((current + k) % size) * stride` elements further on.

    Attributes:
        size: After how many runs the offsets repeat.
        stride: The elements from one run's start to the next.
        current: The step that the first run takes.
    """

    size: int
    stride: int
    current: int = 0


class _Unset(str):
    """Tells a `next` that was left out from one that was given as "self"."""


_SELF = _Unset("self")


@dataclass
class Bd:
    """A buffer descriptor: it acquires a lock, moves data, releases a lock and goes on to the next.

    If no descriptor of a chain gives `next`, each leads to the one after it. Otherwise one that
    leaves it out leads to itself.

    Attributes:
        buffer: The memory that is read or written.
        offset: The element at which the transfer starts.
        length: How many elements move.
        acquires: At most one `Acquire`, which comes before the transfer.
        releases: At most one `Release`, which comes after it.
        next: A position in the chain, "self", or None to stop.
        packet: The (type, id) of a header to send before the data.
        sizes: The length of each dimension of the access pattern, with the outermost first.
        strides: The step of each dimension, in elements.
        pad_dimensions: The (before, after) padding that a memory tile adds to each dimension.
        iteration: A `BdIteration`, which moves the start from run to run.
        bd_id: Its number in the tile's table. By default, the compiler chooses.
        tap: A `TensorAccessPattern`, in place of `offset`, `sizes` and `strides`.
        out_of_order_id: Not supported, so it must be None.
    """

    buffer: Buffer
    offset: Any = 0
    length: Any = None
    acquires: Sequence[Acquire] = ()
    releases: Sequence[Release] = ()
    next: int | str | None = _SELF
    packet: tuple[int, int] | None = None
    sizes: Sequence[Any] = ()
    strides: Sequence[Any] = ()
    pad_dimensions: _options.PadDims | None = None
    iteration: BdIteration | None = None
    bd_id: int | None = None
    tap: Any = None
    out_of_order_id: int | None = None
    _where: _core.Location = field(default_factory=_core.caller, repr=False, compare=False)

    def _descriptor(self, position: int) -> _core.Descriptor:
        _options.refuse_unbuilt({"out_of_order_id": self.out_of_order_id})
        if len(self.acquires) > 1 or len(self.releases) > 1:
            _core.reject("a descriptor has at most one acquire and one release")
        if isinstance(self.next, str) and self.next != "self":
            _core.reject(f"the next descriptor is 'self', a number or None, not '{self.next}'")
        if self.tap is not None and (self.offset or self.sizes or self.strides):
            _core.reject("give either a tap, or an offset, sizes and strides")
        walk = self if self.tap is None else self.tap
        pattern = _core.TransferPattern(walk.offset, walk.sizes, walk.strides, self.length)
        result = _core.Descriptor(self.buffer._core, pattern)
        for use in self.acquires:
            amount = fixed_amount(use.value)
            result.acquire = _core.LockUse(use.lock._core, amount, not use.greater_equal)
        for given in self.releases:
            result.release = _core.LockUse(given.lock._core, fixed_amount(given.value), False)
        if steps := self.iteration:
            result.iteration = _core.Iteration(steps.size, steps.stride, steps.current)
        result.next = position if isinstance(self.next, str) else self.next
        result.packet, result.number = _options.packet(self.packet), self.bd_id
        result.padding = _options.padding(self._padding)
        return result

    @property
    def _padding(self) -> _options.PadDims | None:
        return self.pad_dimensions or getattr(self.tap, "padding", None)


def _chain(bds: Sequence[Bd], loop: bool) -> list[_core.Descriptor]:
    chain = [_core.call_at(bd._where, bd._descriptor, i) for i, bd in enumerate(bds)]
    if chain and all(bd.next is _SELF for bd in bds):
        for position, descriptor in enumerate(chain):
            descriptor.next = position + 1
        chain[-1].next = 0 if loop else None
    return chain


@dataclass
class DmaEndpoint:
    """One DMA channel, given by its `tile`, its `direction` and its number, `channel`."""

    tile: Tile
    direction: DMAChannelDir
    channel: int

    def _channel(self) -> _core.Channel:
        return _core.Channel(self.tile._core, self.direction, self.channel)

    def task(
        self, *bds: Bd | Buffer, runs: Any = 1, wait: bool = False, **unbuilt: Any
    ) -> _core.Task:
        """In the sequence: writes descriptors that run in order, and returns the task to `start`.

        Each start runs them `runs` times. Only a task with `wait` can be awaited.
        """
        _options.refuse_unbuilt(unbuilt)
        own = [bd if isinstance(bd, Bd) else Bd(bd) for bd in bds]
        for bd in own:
            if bd.next is not _SELF and bd.next is not None:
                _core.reject("a task runs its descriptors in order, so they take no next")
            if bd.buffer.tile is None:
                bd.buffer._attach(self.tile)
        chain = _chain([replace(bd, next=_SELF) for bd in own], False)
        return _core.configure_task(self._channel(), chain, runs, bool(wait))


@dataclass
class DmaChannel:
    """The chain of descriptors that one channel of a `TileDma` runs.

    Attributes:
        direction: `S2MM` to receive from a stream, or `MM2S` to send.
        channel: The channel's number, or the `endpoint` of a flow.
        bds: The descriptors. The channel starts at the first.
        pad_value: The number that padding is made of.
        repeat_count: A chain that ends runs `1 + repeat_count` times.
        out_of_order: Not supported, so it must be False.
        loop: Whether the last descriptor leads back to the first, if none gives `next`.
    """

    direction: DMAChannelDir
    channel: int | DmaEndpoint
    bds: Sequence[Bd]
    pad_value: int = 0
    repeat_count: int = 0
    out_of_order: bool = False
    loop: bool = True

    def _pad_word(self) -> int:
        if not self.pad_value:
            return 0
        sizes = {np.dtype(bd.buffer.dtype).itemsize for bd in self.bds if bd._padding}
        if len(sizes) != 1:
            _core.reject("a channel's pad_value needs padded descriptors, all of one element size")
        return pack_pad_value(self.pad_value, sizes.pop())

    def _on(self, tile: Tile) -> DmaEndpoint:
        given = self.channel
        if not isinstance(given, DmaEndpoint):
            return DmaEndpoint(tile, self.direction, given)
        if given.direction != self.direction or not given.tile._core.is_same(tile._core):
            _core.reject(f"this DMA needs an {self.direction.name} channel of {tile}, not {given}")
        return given


class TileDma:
    """The channels of one tile. Each starts at its first descriptor when the design is loaded.

    Attributes:
        tile: The tile whose DMA this programs.
        channels: A `DmaChannel` for each channel that is used.
    """

    def __init__(self, tile: Tile, channels: Iterable[DmaChannel]) -> None:
        self.tile, self.channels, self._where = tile, list(channels), _core.caller()

    def add_channel(self, channel: DmaChannel) -> None:
        """Adds one more `DmaChannel` to those that the tile runs."""
        self.channels.append(channel)

    def add_channels(self, channels: Iterable[DmaChannel]) -> None:
        """Adds each `DmaChannel` to those that the tile runs."""
        self.channels += channels

    def all_tiles(self) -> list[Tile]:
        """Returns a list of the one tile that these channels belong to."""
        return [self.tile]

    def all_buffers_and_locks(self) -> tuple[list[Buffer], list[Lock]]:
        """Returns the buffers and the locks that the descriptors use, each once."""
        bds = [bd for own in self.channels for bd in own.bds]
        locks = [use.lock for bd in bds for use in bd.acquires]
        locks += [use.lock for bd in bds for use in bd.releases]
        return list(dict.fromkeys(bd.buffer for bd in bds)), list(dict.fromkeys(locks))

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        """Adds the channels to the design that is being built, unless they are there already."""
        self._add_to(_building.program())

    def _add_to(self, program: _core.Program) -> None:
        if not _building.is_first_use(self):
            return
        for own in self.channels:
            _options.refuse_unbuilt({"out_of_order": own.out_of_order})
            channel, chain = own._on(self.tile)._channel(), _chain(own.bds, own.loop)
            program.dma(channel, chain, 1 + own.repeat_count, own._pad_word(), self._where)
