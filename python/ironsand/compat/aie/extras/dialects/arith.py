"""`aie.dialects.arith`, with a `constant` and an `index_cast` that take the value first."""

from __future__ import annotations

from typing import Any

import numpy as np

from aie.dialects.arith import *  # noqa: F403
from ironsand import _core, _dtypes

Scalar = ScalarValue = _core.Value


def constant(value: Any, type: Any = None, index: bool | None = None) -> _core.Value:  # type: ignore[no-redef]
    """Returns a number as a traced value of `type`, or with `index` of the type of loop variables.

    By default an int becomes int32 if it fits, a float becomes float32, and a NumPy number keeps
    its type.
    """
    if index:
        type = _dtypes.index
    elif type is None and isinstance(value, np.generic | bool):
        type = np.result_type(value)
    elif type is None and isinstance(value, int):
        type = np.int32 if -(2**31) <= value < 2**31 else np.int64
    return _core.cast(value, np.float32 if type is None else type)


def index_cast(value: Any, to: Any = None) -> _core.Value:  # type: ignore[no-redef]
    """Converts a traced integer to the type `to`, by default that of loop variables."""
    return _core.cast(value, _dtypes.index if to is None else to)
