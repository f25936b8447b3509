"""Sets a design's scratchpad parameters from a `pyxrt` host."""

from __future__ import annotations

import os
import struct
from typing import Any

import numpy as np
import pyxrt

from ironsand import _core


def _bytes_of(name: str, value: Any) -> bytes:
    if isinstance(value, float):
        return struct.pack("<f", value)
    if isinstance(value, int):
        if not -(2**31) <= value < 2**32:
            _core.reject(f"parameter {name!r} has 32 bits, which cannot hold {value}")
        return struct.pack("<I", value % 2**32)
    if not isinstance(value, np.generic | np.ndarray) or value.size != 1:
        raise TypeError(f"parameter {name!r} takes one number, not {value!r}")
    return _bytes_of(name, value.item()) if value.nbytes > 4 else value.tobytes()


class ParameterScratchpad:
    """The parameters of a `pyxrt.run`, by their names in aiecc's params.txt. All start at 0."""

    def __init__(self, run: Any, params_path: str | os.PathLike[str]) -> None:
        self._table = pyxrt._ParameterScratchpad(run, os.fspath(params_path))

    def write(self, name: str, value: Any) -> None:
        """Python's numbers are stored as int32 and float32, and NumPy's as their own bits."""
        self._table.write(name, _bytes_of(name, value))

    def read(self, name: str) -> int:
        """The word as it is stored, in which a core's value is shifted left by two bits."""
        return int(self._table.read(name))

    def sync(self) -> None:
        """Sends the written values to the device. Call it before the run starts."""
        self._table.sync()
