"""From a trace buffer to events."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from ironsand import _core


def parse_trace(
    trace_buffer: Iterable[Any],
    mlir_module_str: str,
    colshift: int | None = None,
    debug: bool = False,
) -> list[dict[str, Any]]:
    """Events in Chrome's trace format, with times in cycles.

    `mlir_module_str` is the text at `TraceConfig.physical_mlir_path`. The virtual NPU never shifts
    a design's columns, so `colshift` is ignored.
    """
    words = [int(word) for word in trace_buffer]
    if not all(0 <= word < 1 << 32 for word in words):
        _core.reject("a trace buffer holds unsigned 32-bit words")
    return list(json.loads(_core.parse_event_trace(words, mlir_module_str)))
