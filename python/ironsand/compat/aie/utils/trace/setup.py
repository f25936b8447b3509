"""Choosing the tiles and events to trace."""

from __future__ import annotations

from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any

from aie import _building
from aie.dialects._aie_enum_gen import TraceMode
from aie.utils.trace.events import PortEvent
from ironsand import _core

_Events = Iterable[Any] | None

_CHOSEN: ContextVar[tuple[_core.Program, list[_core.Tile], list[Any]]] = ContextVar("traced")


def _event(event: Any) -> _core.TraceEvent:
    code = getattr(event, "code", event)
    if not isinstance(getattr(code, "name", None), str):
        raise TypeError(f"expected a trace event such as CoreEvent.LOCK_STALL, not {event!r}")
    if isinstance(event, PortEvent):
        return _core.TraceEvent(code.name, str(event.port), event.channel, event.direction)
    return _core.TraceEvent(code.name)


def configure_trace(
    tiles_to_trace: Iterable[Any],
    start_broadcast: int = 15,
    stop_broadcast: int = 14,
    coretile_events: _Events = None,
    coremem_events: _Events = None,
    memtile_events: _Events = None,
    shimtile_events: _Events = None,
    core_trace_mode: TraceMode = TraceMode.EventTime,
) -> None:
    """Chooses what `start_trace` traces: up to eight events for each kind of tile."""
    if core_trace_mode != TraceMode.EventTime:
        _core.unsupported(f"the trace mode {core_trace_mode}")
    lists = (coretile_events, coremem_events, memtile_events, shimtile_events)
    events = [None if own is None else [*map(_event, own)] for own in lists]
    _CHOSEN.set((_building.program(), [tile._core for tile in tiles_to_trace], events))


def start_trace(
    trace_size: int = 8192,
    reuse_output_buffer: bool = False,
    routing: str = "single",
    egress_shim_col: int = 0,
    *,
    ddr_id: int | None = None,
) -> None:
    """Turns on the trace that `configure_trace` chose, with a buffer of `trace_size` bytes.

    With `reuse_output_buffer`, or the older `ddr_id=-1`, the trace follows the last tensor's data.
    """
    chosen = _CHOSEN.get(None)
    if chosen is None or chosen[0] is not _building.program():
        _core.reject("call configure_trace before start_trace")
    if routing != "single":
        _core.unsupported(f"the trace routing {routing!r}")
    program, tiles, events = chosen
    options = (egress_shim_col, bool(reuse_output_buffer) or ddr_id == -1)
    _core.enable_trace(program, trace_size, tiles, events, *options)
