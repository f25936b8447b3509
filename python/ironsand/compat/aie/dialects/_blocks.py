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
REGION: ContextVar[Region] = ContextVar("region")


class Block:
    def __init__(self) -> None:
        self.descriptor: _core.Descriptor | None = None
        self.acquire: _core.LockUse | None = None
        self.release: _core.LockUse | None = None
        self.packet: _core.Packet | None = None
        self.next: Block | None = None
        self._entries: list[Token[Block]] = []

    def __enter__(self) -> Block:
        self._entries.append(_BLOCK.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        _BLOCK.reset(self._entries.pop())

    def use_lock(self, lock: _core.Lock, action: _core.LockAction, value: int) -> None:
        side = "release" if action == _core.LockAction.Release else "acquire"
        if getattr(self, side) is not None:
            _core.reject(f"a descriptor has at most one {side}")
        setattr(self, side, _core.LockUse(lock, value, action == _core.LockAction.Acquire))

    def chain(self) -> list[_core.Descriptor]:
        """The descriptors from this block on, until they end or come round."""
        blocks: list[Block] = []
        descriptors = []
        block: Block | None = self
        while block is not None and block.descriptor is not None and block not in blocks:
            blocks.append(block)
            descriptors.append(block.descriptor)
            block = block.next
        for block, descriptor in zip(blocks, descriptors, strict=True):
            descriptor.acquire, descriptor.release = block.acquire, block.release
            descriptor.packet = block.packet or descriptor.packet
            descriptor.next = blocks.index(block.next) if block.next in blocks else None
        return descriptors


@dataclass
class Start:
    direction: _core.DMAChannelDir
    channel: int
    first: Block
    runs: int
    pad_word: int
    where: _core.Location


class Region:
    def __init__(self) -> None:
        self._blocks: defaultdict[int, Block] = defaultdict(Block)
        self.starts: list[Start] = []

    def __getitem__(self, number: int) -> Block:
        return self._blocks[number]


@contextmanager
def region() -> Iterator[Region]:
    with _building.setting(REGION, Region()) as blocks, blocks[0]:
        yield blocks


def open_block() -> Block | None:
    return _BLOCK.get(None)


def block() -> Block:
    return _building.current(_BLOCK, "a tile's DMA or a task's bds")
