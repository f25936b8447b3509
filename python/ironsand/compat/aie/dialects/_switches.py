"""The `aie` operations that set a tile's stream switch by hand, in place of flows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from aie import _building
from aie.dialects._aie_enum_gen import WireBundle
from aie.ir import Block, Region
from aie.iron.device.tile import Tile
from ironsand import _core

__all__ = ["amsel", "connect", "masterset", "packet_rules", "rule", "shim_mux", "switchbox"]

_Decorator = Callable[[Callable[[], Any]], None]
_SWITCH: ContextVar[_core.SwitchSettings] = ContextVar("switch")
_RULED_PORT: ContextVar[_core.SwitchSide] = ContextVar("ruled_port")


def _setting(tile: Tile, is_multiplexer: bool) -> _Decorator:
    def build(body: Callable[[], Any]) -> None:
        with _building.setting(_SWITCH, _core.SwitchSettings(is_multiplexer)) as settings:
            body()
        settings.apply(_building.program(), tile._core)

    return build


def _switch() -> _core.SwitchSettings:
    return _building.current(_SWITCH, "@switchbox or @shim_mux")


def _port(bundle: WireBundle, channel: int) -> _core.SwitchSide:
    return _core.SwitchSide(WireBundle(bundle).name, channel)


def switchbox(tile: Tile) -> _Decorator:
    """The body sets the tile's switch, with `connect`, `masterset` and `packet_rules`."""
    return _setting(tile, False)


def shim_mux(tile: Tile) -> _Decorator:
    """The body connects a shim's DMA to North, which is the South of the shim's switch."""
    return _setting(tile, True)


def connect(
    source_bundle: WireBundle, source_channel: int, dest_bundle: WireBundle, dest_channel: int
) -> None:
    """Sends all that enters the switch by one port out by another."""
    _switch().connect(_port(source_bundle, source_channel), _port(dest_bundle, dest_channel))


def amsel(arbiter_id: int, msel: int) -> _core.SwitchChoice:
    """An arbiter and one of its selections, by which a `rule` leads packets to a `masterset`."""
    return _core.SwitchChoice(arbiter_id, msel)


def masterset(
    dest_bundle: WireBundle,
    dest_channel: int,
    amsels: Sequence[_core.SwitchChoice],
    *,
    keep_pkt_header: bool | None = None,
) -> None:
    """Makes an output take the packets that rules give any of `amsels`."""
    _switch().add_output(_port(dest_bundle, dest_channel), list(amsels), bool(keep_pkt_header))


class packet_rules:
    """The rules of one input. Call `rule` inside the block of `rules`."""

    def __init__(self, source_bundle: WireBundle, source_channel: int) -> None:
        @contextmanager
        def block() -> Iterator[None]:
            with _building.setting(_RULED_PORT, _port(source_bundle, source_channel)):
                yield

        self.rules = Region(Block(block))


def rule(mask: int, value: int, amsel: _core.SwitchChoice) -> None:
    """Takes the packets whose id equals `value` under `mask`, unless an earlier rule has."""
    port = _building.current(_RULED_PORT, "the block of a packet_rules")
    _switch().add_rule(port, mask, value, amsel)
