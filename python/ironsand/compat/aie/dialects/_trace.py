"""The `aie` operations that set up one trace unit: `@trace(tile, name)` and its body."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from aie import _building
from aie.dialects._aie_enum_gen import (
    DMAChannelDir,
    TraceMode,
    TracePacketType,
    TraceShimRouting,
    WireBundle,
)
from aie.iron.device.tile import Tile
from ironsand import _core

__all__ = [
    "trace", "trace_event", "trace_host_config", "trace_mode", "trace_packet", "trace_port",
    "trace_start", "trace_start_config", "trace_stop",
]  # fmt: skip


@dataclass
class _Unit:
    tile: Tile
    of_memory: bool = False
    events: list[str] = field(default_factory=list)
    ports: dict[str, tuple[str, int, DMAChannelDir]] = field(default_factory=dict)


_UNIT: ContextVar[_Unit] = ContextVar("trace unit")


def _unit() -> _Unit:
    return _building.current(_UNIT, "@trace")


def _event_name(event: Any) -> str:
    return event if isinstance(event, str) else str(getattr(event, "code", event).name)


def trace(tile: Tile, sym_name: str) -> Callable[[Callable[[], Any]], str]:
    """Decorates a function that sets up one trace unit of `tile`, with `trace_event` and the like.

    The sequence starts the unit with `trace_start_config(sym_name)`.
    """

    def build(body: Callable[[], Any]) -> str:
        with _building.setting(_UNIT, _Unit(tile)) as unit:
            body()
        _building.symbols()[sym_name] = unit
        return sym_name

    return build


def trace_mode(mode: TraceMode) -> None:
    """Inside `@trace`: chooses what the unit records. Only `TraceMode.EventTime` is supported."""
    if mode != TraceMode.EventTime:
        _core.unsupported(f"the trace mode {mode}")


def trace_event(event: Any, *, label: str | None = None) -> None:
    """Inside `@trace`: adds an event, or the name of one, to those that the unit records."""
    _unit().events.append(_event_name(event))


def trace_packet(id: int | None = None, type: TracePacketType | None = None) -> None:
    """Inside `@trace`: `type` chooses between a core's unit and its memory's.

    The id only matters to routing.
    """
    _unit().of_memory = type == TracePacketType.Mem


def trace_port(slot: int, port: WireBundle, channel: int, direction: DMAChannelDir) -> None:
    """Inside `@trace`: chooses the switch port that the `PORT_` events numbered `slot` watch."""
    _unit().ports[str(slot)] = (str(port), channel, direction)


def trace_start(*, broadcast: int | None = None, event: Any = None) -> None:
    """Inside `@trace`: names what starts or stops the unit.

    A trace here always covers the whole call, so an event that would cut it short is unsupported.
    """
    name = "TRUE" if event is None else _event_name(event)
    if name not in ("TRUE", "NONE") and not name.startswith(("BROADCAST_", "USER_EVENT_")):
        _core.unsupported(f"a trace that starts or stops at {name}")


trace_stop = trace_start


def trace_start_config(name: str) -> None:
    """In the sequence: turns on the unit that `@trace` set up under this name."""
    unit = _building.symbol(name, _Unit, "trace")
    ports = [
        unit.ports.get(event[-1]) if event.startswith("PORT_") else None for event in unit.events
    ]
    events = [
        _core.TraceEvent(event) if port is None else _core.TraceEvent(event, *port)
        for event, port in zip(unit.events, ports, strict=True)
    ]
    _core.start_trace_unit(unit.tile._core, unit.of_memory, events)


def trace_host_config(
    buffer_size: int,
    *,
    reuse_output_buffer: bool = False,
    routing: TraceShimRouting | str = TraceShimRouting.Single,
    egress_shim_col: int = 0,
    arg_idx: int | None = None,
) -> None:
    """In the sequence: sets aside `buffer_size` bytes of host memory for the trace.

    With `reuse_output_buffer`, or the older `arg_idx=-1`, the trace follows the last tensor's data.
    It leaves the array through the shim of column `egress_shim_col`.
    """
    if routing not in (TraceShimRouting.Single, "single"):
        _core.reject(f"the only trace routing is 'single', not {routing!r}")
    _core.set_trace_buffer(buffer_size, egress_shim_col, reuse_output_buffer or arg_idx == -1)
