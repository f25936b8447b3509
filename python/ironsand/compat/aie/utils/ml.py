"""Host-side layout changes for convolution designs."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_AXIS = re.compile(r"([A-Za-z])(\d*)")


def _split(shape: tuple[int, ...], order: str, letters: str) -> tuple[list[list[int]], list[int]]:
    """The factors of each axis, outermost first, and the factors' order in the new layout."""
    if _AXIS.sub("", order):
        raise NotImplementedError(f"layout '{order}': only letters and block sizes are supported")
    parts = _AXIS.findall(order)
    if len(letters) != len(shape) or {letter for letter, _ in parts} != set(letters):
        raise ValueError(f"layout '{order}' does not fit axes '{letters}' of shape {shape}")
    factors, origins = [], []
    for letter, extent in zip(letters, shape, strict=True):
        positions = [i for i, part in enumerate(parts) if part[0] == letter]
        sizes: list[int] = []
        for position in reversed(positions):
            sizes.insert(0, int(parts[position][1] or -(-extent // math.prod(sizes))))
            if sizes[0] == 0:
                raise ValueError(f"layout '{order}' has an empty block for shape {shape}")
        if math.prod(sizes) < extent:
            raise ValueError(f"layout '{order}' has no room for the {extent} of axis {letter}")
        factors.append(sizes)
        origins += positions
    return factors, [origins.index(position) for position in range(len(parts))]


class DataShaper:
    """Rearranges an array whose axes are named by letters."""

    def __init__(self, defOrder: str = "RC", print_info: bool = False) -> None:
        self.defOrder = defOrder
        self.print_info = print_info
        self.log_msg: list[str] = []

    def reorder_mat(
        self, mat: NDArray[Any], order: str, defOrder: str | None = None, inverse: bool = False
    ) -> NDArray[Any]:
        """`mat`, whose axes are `defOrder`, flat in the layout `order`; or back, with `inverse`.

        A number makes a block: "YCXC8" of "CYX" is `[Y][C / 8][X][8]`, padded with zeros.
        """
        factors, permutation = _split(mat.shape, order, defOrder or self.defOrder)
        sizes = [size for axis in factors for size in axis]
        padding = [(0, math.prod(axis) - n) for axis, n in zip(factors, mat.shape, strict=True)]
        if self.print_info:
            self.log_msg.append(f"{mat.shape} as {order}: {sizes}, ordered {permutation}")
        if not inverse:
            return np.pad(mat, padding).reshape(sizes).transpose(permutation).reshape(-1)
        if math.prod(sizes) != mat.size:
            raise ValueError(f"layout '{order}' pads shape {mat.shape}, which cannot be undone")
        blocked = mat.reshape([sizes[i] for i in permutation])
        return blocked.transpose(np.argsort(permutation)).reshape(-1)
