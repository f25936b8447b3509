"""The device's event trace, as the timing model predicts it."""

from aie.utils.trace.config import TraceConfig
from aie.utils.trace.parse import parse_trace
from aie.utils.trace.setup import configure_trace, start_trace
from aie.utils.trace.utils import (
    create_ctrl_pkt,
    extract_tile,
    get_cycles,
    get_cycles_summary,
    get_vector_time,
    pack4bytes,
    parity,
    print_cycles_summary,
)

__all__ = [
    "TraceConfig", "configure_trace", "get_cycles", "get_cycles_summary", "get_vector_time",
    "parse_trace", "print_cycles_summary", "start_trace", "create_ctrl_pkt", "extract_tile",
    "pack4bytes", "parity",
]  # fmt: skip
