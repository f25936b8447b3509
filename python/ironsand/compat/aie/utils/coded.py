"""Rows of bfloat16 weights in about three quarters of the space, with nothing lost."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ironsand import _core

WINDOW, HEADER, ENTRY, ALIGN = 8, 4, 4, 64

__all__ = ["decode_rows", "encode_rows", "row_bytes"]


def row_bytes(K: int, capacity: int = 15) -> int:
    """The size of a row of `K` weights that has room for `capacity` exceptions."""
    return _core.coded_row_bytes(K, capacity)


def encode_rows(w: NDArray[Any], capacity: int = 15) -> NDArray[np.uint8]:
    """bfloat16 `(..., M, K)` as bytes `(..., M, row_bytes(K, capacity))`."""
    return _core.encode_coded_rows(np.ascontiguousarray(w), capacity)


def decode_rows(coded: NDArray[np.uint8], K: int) -> NDArray[Any]:
    return _core.decode_coded_rows(np.ascontiguousarray(coded), K)
