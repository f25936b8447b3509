"""The names of trace events, for programs that list them whether or not they trace."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


class _Events:
    def __init__(self, unit: str) -> None:
        self._unit = unit

    def __getattr__(self, name: str) -> str:
        if not name.isupper():
            raise AttributeError(name)
        return f"{self._unit}.{name}"


CoreEvent, MemEvent = _Events("CoreEvent"), _Events("MemEvent")
MemTileEvent, ShimTileEvent = _Events("MemTileEvent"), _Events("ShimTileEvent")


@dataclass
class PortEvent:
    code: str
    port: Any
    channel: int = 0
    master: bool = True


MemTilePortEvent = ShimTilePortEvent = PortEvent
