"""Descriptor chains written as numbered blocks: `with block[1]: use_lock(...); dma_bd(...)`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from dataclasses import dataclass

from aie import _building
from ironsand import _core

_BLOCK: ContextVar[Block] = ContextVar("block")
_REGION: ContextVar[Region] = ContextVar("region")


class Block:
    """A new block of a region. Inside `with`, the builders add to it."""

    def __init__(self, region: _core.DmaRegion) -> None:
        self.region, self.position = region, region.add_block()
        self._entries: list[Token[Block]] = []

    def __enter__(self) -> Block:
        self._entries.append(_BLOCK.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        _BLOCK.reset(self._entries.pop())

    def lead_to(self, other: Block | None) -> None:
        """Makes `other` the block that runs after this one. None ends the chain here."""
        if other is not None and other.region is not self.region:
            _core.reject("the next block must belong to the same DMA or task")
        self.region.set_next(self.position, None if other is None else other.position)

    def chain(self) -> list[_core.Descriptor]:
        """Returns the descriptors that run when a channel starts at this block."""
        return self.region.chain(self.position)


@dataclass
class Start:
    direction: _core.DMAChannelDir
    channel: int
    first: Block
    runs: int
    pad_word: int
    where: _core.Location


class Region:
    """The numbered blocks of one DMA or task. Indexing it makes a block when first asked."""

    def __init__(self) -> None:
        self._core = _core.DmaRegion()
        self._blocks: defaultdict[int, Block] = defaultdict(self.new_block)
        self.starts: list[Start] = []

    def new_block(self) -> Block:
        """Returns a new block that has no number."""
        return Block(self._core)

    def __getitem__(self, number: int) -> Block:
        return self._blocks[number]


@contextmanager
def new_region() -> Iterator[Region]:
    with _building.setting(_REGION, Region()) as blocks, blocks[0]:
        yield blocks


def region() -> Region:
    return _building.current(_REGION, "a tile's DMA")


def open_block() -> Block | None:
    return _BLOCK.get(None)


def block() -> Block:
    return _building.current(_BLOCK, "a tile's DMA or a task's bds")
