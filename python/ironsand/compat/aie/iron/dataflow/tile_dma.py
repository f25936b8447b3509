"""Chains of buffer descriptors, written out by hand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from aie.dialects._aie_enum_gen import DMAChannelDir
from aie.helpers.util import pack_pad_value
from aie.iron.buffer import Buffer
from aie.iron.dataflow import _options
from aie.iron.device.tile import Tile
from aie.iron.lock import Lock
from ironsand import _core


@dataclass
class Acquire:
    lock: Lock
    value: int = 1
    greater_equal: bool = True


@dataclass
class Release:
    lock: Lock
    value: int = 1


@dataclass
class BdIteration:
    """Run k of the descriptor starts `((current + k) % size) * stride` elements further on."""

    size: int
    stride: int
    current: int = 0


@dataclass
class Bd:
    """Acquires, moves `length` elements, releases, and goes on to `next`: itself by default, a
    position in the chain, or None to stop."""

    buffer: Buffer
    offset: int = 0
    length: int | None = None
    acquires: Sequence[Acquire] = ()
    releases: Sequence[Release] = ()
    next: int | str | None = "self"
    packet: tuple[int, int] | None = None
    sizes: Sequence[int] = ()
    strides: Sequence[int] = ()
    pad_dimensions: _options.PadDims | None = None
    iteration: BdIteration | None = None
    _where: _core.Location = field(default_factory=_core.caller, repr=False, compare=False)

    def _descriptor(self, position: int) -> _core.Descriptor:
        if len(self.acquires) > 1 or len(self.releases) > 1:
            _core.reject("a descriptor has at most one acquire and one release")
        if isinstance(self.next, str) and self.next != "self":
            _core.reject(f"the next descriptor is 'self', a number or None, not '{self.next}'")
        pattern = _core.TransferPattern(self.offset, self.sizes, self.strides, self.length)
        result = _core.Descriptor(self.buffer._core, pattern)
        for use in self.acquires:
            result.acquire = _core.LockUse(use.lock._core, use.value, not use.greater_equal)
        for given in self.releases:
            result.release = _core.LockUse(given.lock._core, given.value, False)
        if steps := self.iteration:
            result.iteration = _core.Iteration(steps.size, steps.stride, steps.current)
        result.next = position if isinstance(self.next, str) else self.next
        result.packet = _options.packet(self.packet)
        result.padding = _options.padding(self.pad_dimensions)
        return result


@dataclass
class DmaChannel:
    direction: DMAChannelDir
    channel: int
    bds: Sequence[Bd]
    pad_value: int = 0

    def _pad_word(self) -> int:
        if not self.pad_value:
            return 0
        sizes = {np.dtype(bd.buffer.dtype).itemsize for bd in self.bds if bd.pad_dimensions}
        if len(sizes) != 1:
            _core.reject("a channel's pad_value needs padded descriptors, all of one element size")
        return pack_pad_value(self.pad_value, sizes.pop())


class TileDma:
    """The channels of one tile. Each starts at its first descriptor when the design is loaded."""

    def __init__(self, tile: Tile, channels: Sequence[DmaChannel]) -> None:
        self.tile, self.channels, self._where = tile, list(channels), _core.caller()

    def _add_to(self, program: _core.Program) -> None:
        for own in self.channels:
            chain = [_core.call_at(bd._where, bd._descriptor, i) for i, bd in enumerate(own.bds)]
            channel = _core.Channel(self.tile._core, own.direction, own.channel)
            program.dma(channel, chain, 1, own._pad_word(), self._where)
