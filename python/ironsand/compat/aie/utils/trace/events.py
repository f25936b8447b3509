"""Trace events, by the device's names. One that the timing model cannot tell never fires."""

from __future__ import annotations

from dataclasses import dataclass

from aie.dialects._aie_enum_gen import DMAChannelDir, WireBundle


@dataclass(frozen=True)
class _Event:
    name: str


class _Events:
    def __getattr__(self, name: str) -> _Event:
        if not name.isupper():
            raise AttributeError(name)
        return _Event(name)


CoreEvent = MemEvent = MemTileEvent = ShimTileEvent = _Events()


@dataclass
class GenericEvent:
    code: _Event


@dataclass
class PortEvent(GenericEvent):
    """An event of one port of a switch. A `master` port leads into the tile."""

    port: WireBundle
    channel: int = 0
    master: bool = True

    @property
    def direction(self) -> DMAChannelDir:
        return DMAChannelDir.S2MM if self.master else DMAChannelDir.MM2S


MemTilePortEvent = ShimTilePortEvent = PortEvent
