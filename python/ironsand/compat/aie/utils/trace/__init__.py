"""Tracing. Programs can name these, and asking for a trace raises `[unsupported]`."""

from typing import Any, NoReturn

from aie.utils.trace.config import TraceConfig as TraceConfig
from ironsand import _core


def parse_trace(*_args: Any, **_options: Any) -> NoReturn:
    _core.unsupported("tracing")


configure_trace = start_trace = parse_trace
