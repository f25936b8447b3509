"""Rows of bfloat16 weights in about three quarters of the space, with nothing lost."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ironsand import _core

WINDOW, HEADER, ENTRY, ALIGN = 8, 4, 4, 64

__all__ = ["decode_rows", "encode_rows", "row_bytes"]


def row_bytes(K: int, capacity: int = 15) -> int:
    """Returns the size of a coded row of `K` weights, with room for `capacity` exceptions.

    An exception is a weight whose exponent is too far from the others for the short code.
    """
    return _core.coded_row_bytes(K, capacity)


def encode_rows(w: NDArray[Any], capacity: int = 15) -> NDArray[np.uint8]:
    """Turns bfloat16 of shape `(..., M, K)` into bytes of `(..., M, row_bytes(K, capacity))`."""
    return _core.encode_coded_rows(np.ascontiguousarray(w), capacity)


def decode_rows(coded: NDArray[np.uint8], K: int) -> NDArray[Any]:
    """Returns the bfloat16 rows of `K` weights that `encode_rows` was given, bit for bit."""
    return _core.decode_coded_rows(np.ascontiguousarray(coded), K)
