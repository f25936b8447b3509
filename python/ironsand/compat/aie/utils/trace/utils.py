"""Summaries of the JSON file that `TraceConfig.trace_to_json` writes. Cycles are predicted."""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import Any, NoReturn

from ironsand import _core

_Path = str | os.PathLike[str]


def parity(x: int) -> int:
    """Returns 1 if `x` has an odd number of bits set, and otherwise 0."""
    return int(x).bit_count() % 2


def pack4bytes(b3: int, b2: int, b1: int, b0: int) -> int:
    """Joins four bytes into a 32-bit word, with `b3` as the most significant."""
    return int.from_bytes([byte % 256 for byte in (b3, b2, b1, b0)], "big")


def extract_tile(data: int) -> tuple[int, int, int, int]:
    """The column, row, type and id in a packet's header."""
    column, row, kind, packet = (
        (int(data) >> shift) % (1 << bits) for shift, bits in ((21, 7), (16, 5), (12, 2), (0, 5))
    )
    return column, row, kind, packet


def create_ctrl_pkt(operation: int, beats: int, addr: int, ctrl_pkt_read_id: int = 28) -> int:
    """A control packet's header, whose top bit makes the count of ones odd."""
    fields = addr | beats << 20 | operation << 22 | ctrl_pkt_read_id << 24
    return fields if parity(fields) else fields | 1 << 31


def get_cycles_summary(trace_path: _Path) -> list[list[Any]]:
    """Returns a list for each trace unit.

    It has the unit's name, and then the predicted cycles from each `event0` to the next `event1`.
    """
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
    """Returns the predicted cycles of the first kernel call, or infinity if the trace has none."""
    return next((unit[1] for unit in get_cycles_summary(trace_path) if unit[1:]), math.inf)


def print_cycles_summary(trace_path: _Path) -> None:
    """Prints, for each trace unit, how many kernel calls it saw and their predicted cycles."""
    for name, *cycles in get_cycles_summary(trace_path):
        print(f"{name}: {len(cycles)} whole kernel calls")
        if cycles:
            first, mean = cycles[0], sum(cycles) / len(cycles)
            print(f"predicted cycles: first {first}, min {min(cycles)}, ", end="")
            print(f"mean {mean:.1f}, max {max(cycles)}")


def get_vector_time(trace: _Path) -> NoReturn:
    """Raises an `[unsupported]` error, since single vector instructions are not timed."""
    _core.unsupported("the time of vector instructions")
