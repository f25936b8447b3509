"""Kernels on lines of pixels. A docstring lists the arguments of the kernel's call."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.iron.kernel import ExternalFunction
from aie.utils.compile.jit.markers import In, Out
from ironsand import _core

from ._contract import Param
from ._declare import EXACT, declare


def threshold(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """`(in, out, n, threshold, maximum, mode)`, with the five modes of OpenCV."""
    kernel = _core.kernel_threshold(line_width, dtype)
    return declare(
        kernel, (In, Out, *[Param] * 4), {2: line_width}, reference=threshold_ref, tolerance=EXACT
    )


def bitwise_or(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """`(a, b, out, n)`."""
    kernel = _core.kernel_bitwise_or(line_width, dtype)
    return declare(
        kernel, (In, In, Out, Param), {3: line_width}, reference=np.bitwise_or, tolerance=EXACT
    )


def bitwise_and(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """`(a, b, out, n)`."""
    kernel = _core.kernel_bitwise_and(line_width, dtype)
    return declare(
        kernel, (In, In, Out, Param), {3: line_width}, reference=np.bitwise_and, tolerance=EXACT
    )


def add_weighted(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """`(a, b, out, n, alpha, beta, gamma)`: `(a * alpha + b * beta + gamma) >> 14`."""
    kernel = _core.kernel_add_weighted(line_width, dtype)
    return declare(kernel, (In, In, Out, *[Param] * 4), {3: line_width})


def gray2rgba(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """`(in, out, n)`."""
    kernel = _core.kernel_gray2rgba(line_width)
    return declare(
        kernel, (In, Out, Param), {2: line_width}, reference=gray2rgba_ref, tolerance=EXACT
    )


def rgba2gray(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """`(in, out, n)`."""
    kernel = _core.kernel_rgba2gray(line_width)
    return declare(kernel, (In, Out, Param), {2: line_width})


def rgba2hue(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """`(in, out, n)`."""
    kernel = _core.kernel_rgba2hue(line_width)
    return declare(kernel, (In, Out, Param), {2: line_width})


def filter2d(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """`(above, line, below, out, n, weights[3, 3])`, where a weight of 4096 is 1."""
    kernel = _core.kernel_filter2d(line_width)
    return declare(kernel, (In, In, In, Out, Param, Param), {4: line_width})


def threshold_ref(x: NDArray[Any], thresh: int, maxval: int, mode: int) -> NDArray[Any]:
    above, other = [(maxval, 0), (0, maxval), (thresh, x), (x, 0), (0, x)][mode]
    return np.where(x > thresh, np.asarray(above), np.asarray(other)).astype(x.dtype)


def gray2rgba_ref(x: NDArray[Any]) -> NDArray[Any]:
    return np.stack([x, x, x, np.full_like(x, 255)], -1).reshape(*x.shape[:-1], -1)
