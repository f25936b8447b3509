"""Summaries of the JSON file that `TraceConfig.trace_to_json` writes. Cycles are predicted."""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import Any, NoReturn

from ironsand import _core

_Path = str | os.PathLike[str]


def get_cycles_summary(trace_path: _Path) -> list[list[Any]]:
    """For each trace unit: its name, then the cycles from each `event0` to the next `event1`."""
    summaries: dict[int, list[Any]] = {}
    starts: dict[int, int] = {}
    for event in json.loads(Path(trace_path).read_text()):
        unit, what = event["pid"], (event["ph"], event["name"])
        if what == ("M", "process_name"):
            summaries[unit] = [event["args"]["name"]]
        elif what == ("B", "INSTR_EVENT_0"):
            starts.setdefault(unit, event["ts"])
        elif what == ("B", "INSTR_EVENT_1") and unit in starts:
            summaries[unit].append(event["ts"] - starts.pop(unit))
    return list(summaries.values())


def get_cycles(trace_path: _Path) -> float:
    """Those of the first kernel call, or infinity if there is none."""
    return next((unit[1] for unit in get_cycles_summary(trace_path) if unit[1:]), math.inf)


def print_cycles_summary(trace_path: _Path) -> None:
    for name, *cycles in get_cycles_summary(trace_path):
        print(f"{name}: {len(cycles)} whole kernel calls")
        if cycles:
            first, mean = cycles[0], sum(cycles) / len(cycles)
            print(f"predicted cycles: first {first}, min {min(cycles)}, ", end="")
            print(f"mean {mean:.1f}, max {max(cycles)}")


def get_vector_time(trace: _Path) -> NoReturn:
    _core.unsupported("the time of vector instructions")
