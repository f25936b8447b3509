"""Trace events, by the device's names. One that the timing model cannot tell never fires."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from enum import IntEnum
from types import ModuleType

from aie.dialects._aie_enum_gen import DMAChannelDir, WireBundle
from aie.dialects._target_model import switch_ports
from ironsand import _core

# Upstream's is a package, with a module for each architecture. Their events have the same names.
__path__: list[str] = []


class PacketType(IntEnum):
    """The trace unit that sent a packet: that of a `CORE`, of a core's memory (`MEM`), of a
    `SHIMTILE` or of a `MEMTILE`.
    """

    CORE, MEM, SHIMTILE, MEMTILE = range(4)


NUM_TRACE_TYPES = len(PacketType)
"""How many kinds of trace unit there are."""


@dataclass(frozen=True)
class _Event:
    name: str


class _Events:
    def __getattr__(self, name: str) -> _Event:
        if not name.isupper():
            raise AttributeError(name)
        return _Event(name)

    def __call__(self, number: int) -> _Event:
        _core.unsupported("a trace event given by its number, and not by its name,")


CoreEvent = MemEvent = MemTileEvent = ShimTileEvent = _Events()
"""Gives each event by its name on the device, such as `CoreEvent.LOCK_STALL`."""


def get_events_for_device(device: str) -> ModuleType:
    """Returns this module, since the events have the same names on every NPU."""
    return sys.modules[__name__]


@dataclass
class GenericEvent:
    """A trace event that needs no settings. Its `code` is one such as `CoreEvent.LOCK_STALL`."""

    code: _Event


class PortEvent(GenericEvent):
    """An event of one port of a switch. A `master` port leads into the tile.

    The older form is `(code, port_number, master)`, which counts all the ports of the switch.

    Attributes:
        port: The `WireBundle` that the port belongs to.
        channel: Its number within that bundle.
    """

    _kind = _core.TileKind.core

    def __init__(
        self,
        code: _Event,
        port: WireBundle | int | None = None,
        channel: int | None = None,
        master: bool = True,
        *,
        port_number: int | None = None,
    ) -> None:
        if not isinstance(port, WireBundle):
            number = port if port_number is None else port_number
            master = master if channel is None else bool(channel)
            ports = switch_ports(self._kind, master)
            if number is None or not 0 <= number < len(ports):
                _core.reject(f"this switch has ports 0 to {len(ports) - 1}, not {number}")
            port, channel = ports[number]
        super().__init__(code)
        self.port, self.channel, self.master = port, channel or 0, master

    @property
    def direction(self) -> DMAChannelDir:
        """`S2MM` for a port that leads into the tile, and `MM2S` for one that leads out."""
        return DMAChannelDir.S2MM if self.master else DMAChannelDir.MM2S

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PortEvent) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"PortEvent({self.code.name}, {self.port}, {self.channel}, master={self.master})"


class MemTilePortEvent(PortEvent):
    """A `PortEvent` for the switch of a memory tile, which numbers its ports differently."""

    _kind = _core.TileKind.memory


class ShimTilePortEvent(PortEvent):
    """A `PortEvent` for the switch of a shim, which numbers its ports differently."""

    _kind = _core.TileKind.shim


BasePortEvent = PortEvent
