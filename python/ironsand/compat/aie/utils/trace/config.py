"""The request for a trace."""

from __future__ import annotations

from dataclasses import dataclass

from ironsand import _core


@dataclass
class TraceConfig:
    trace_size: int
    trace_file: str = "trace.txt"
    reuse_output_buffer: bool = False
    enable_ctrl_pkts: bool = False

    def __post_init__(self) -> None:
        if self.trace_size <= 0:
            _core.reject(f"a trace's size must be positive, not {self.trace_size}")
