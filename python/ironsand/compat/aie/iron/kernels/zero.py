"""The kernel that fills a tile with zeros."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import NDArray

from aie.helpers.util import v8bfp16ebs8
from aie.iron.kernel import ExternalFunction
from aie.utils.compile.jit.markers import Out
from ironsand import _core

from ._common import dtypes
from ._contract import TensorLayout
from ._declare import EXACT, declare

_INTEGERS = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32)


def _values_of_blocks(stored: NDArray[np.uint8]) -> NDArray[Any]:
    blocks = stored.reshape(len(stored), -1, 9)
    mantissas = blocks[..., 1:].view(np.int8).astype(np.float32)
    return np.reshape(
        np.ldexp(mantissas, blocks[..., :1].astype(np.int32) - 133), (len(stored), -1)
    )


@dtypes({"dtype": each} for each in (*_INTEGERS, np.float32, bfloat16, v8bfp16ebs8))
def zero(
    tile_size: int | tuple[int, ...] = 1024,
    dtype: Any = np.int32,
    *,
    vectorized: bool = True,
    use_chess: bool = False,
) -> ExternalFunction:
    """Declares a kernel that fills a tile with zeros, called as `(out)`.

    `tile_size` is a count or a shape. For `v8bfp16ebs8`, it counts whole blocks.
    """
    if np.size(tile_size) == 0 or np.asarray(tile_size).dtype.kind not in "iu":
        _core.reject(f"zero(): tile_size must be a positive integer or shape, not {tile_size!r}")
    shape = tuple(np.ravel(tile_size).tolist())
    kernel = _core.kernel_zero(shape, dtype, bool(vectorized))
    layout = TensorLayout(shape)
    if dtype is v8bfp16ebs8:
        layout, dtype = TensorLayout((8 * math.prod(shape),), unpack=_values_of_blocks), np.float32
    return declare(
        kernel,
        (Out,),
        layouts=(layout,),
        reference=lambda: np.zeros((1, *layout.shape), dtype),
        tolerance=EXACT,
        ops_per_call=0,
    )
