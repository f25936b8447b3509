"""Scalars that the host sets through a scratchpad."""

from typing import Any

from ironsand import _core


class ScratchpadParameter:
    def __init__(self, name: str, dtype: Any) -> None:
        _core.unsupported("ScratchpadParameter (a DispatchTime parameter does the same work)")
