"""From a trace buffer to events. As a script, it turns a file of words into one of JSON."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ironsand import _core


def read_words(path: str | os.PathLike[str]) -> np.ndarray[Any, np.dtype[np.uint32]]:
    """A trace file has one word on each line, in hexadecimal."""
    try:
        return np.array([int(line, 16) for line in Path(path).read_text().split()], np.uint32)
    except (ValueError, OverflowError):
        _core.reject(f"{path} is not a trace: each line must be a hexadecimal word")


def parse_trace(
    trace_buffer: Iterable[Any],
    mlir_module_str: str,
    colshift: int | None = None,
    debug: bool = False,
) -> list[dict[str, Any]]:
    """Events in Chrome's trace format, with times in cycles.

    `mlir_module_str` is the design's MLIR, or the text at `TraceConfig.physical_mlir_path`. The
    virtual NPU never shifts a design's columns, so `colshift` is ignored.
    """
    words = [int(word) for word in trace_buffer]
    if not all(0 <= word < 1 << 32 for word in words):
        _core.reject("a trace buffer holds unsigned 32-bit words")
    return list(json.loads(_core.parse_event_trace(words, mlir_module_str)))


if __name__ == "__main__":
    import argparse

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", required=True, help="a hexadecimal word on each line")
    parser.add_argument("--mlir", required=True, help="the design that was traced")
    parser.add_argument("--output", required=True, help="the JSON file to write")
    parser.add_argument("--colshift", help="ignored, since no design is shifted")
    parser.add_argument("--debug", action="store_true", help="ignored")
    options = parser.parse_args()
    events = parse_trace(read_words(options.input), Path(options.mlir).read_text())
    Path(options.output).write_text(json.dumps(events, indent=1))
