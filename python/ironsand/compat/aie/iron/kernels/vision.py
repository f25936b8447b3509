"""Kernels on lines of pixels, and their references for the host."""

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
    """Declares a kernel that compares each pixel with a threshold.

    It is called as `(in, out, n, threshold, maximum, mode)`, with the five modes that
    `threshold_ref` describes.
    """
    kernel = _core.kernel_threshold(line_width, dtype)
    return declare(
        kernel, (In, Out, *[Param] * 4), {2: line_width}, reference=threshold_ref, tolerance=EXACT
    )


def bitwise_or(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """Declares `a | b` of two lines of pixels, called as `(a, b, out, n)`."""
    kernel = _core.kernel_bitwise_or(line_width, dtype)
    return declare(
        kernel, (In, In, Out, Param), {3: line_width}, reference=np.bitwise_or, tolerance=EXACT
    )


def bitwise_and(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """Declares `a & b` of two lines of pixels, called as `(a, b, out, n)`."""
    kernel = _core.kernel_bitwise_and(line_width, dtype)
    return declare(
        kernel, (In, In, Out, Param), {3: line_width}, reference=np.bitwise_and, tolerance=EXACT
    )


def add_weighted(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """Declares the blend `(a * alpha + b * beta + gamma) >> 14` of two lines of pixels.

    It is called as `(a, b, out, n, alpha, beta, gamma)`.
    """
    kernel = _core.kernel_add_weighted(line_width, dtype)
    return declare(kernel, (In, In, Out, *[Param] * 4), {3: line_width})


def gray2rgba(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """Declares a kernel that turns `n` grey pixels into opaque RGBA ones: `(in, out, n)`."""
    kernel = _core.kernel_gray2rgba(line_width)
    return declare(
        kernel, (In, Out, Param), {2: line_width}, reference=gray2rgba_ref, tolerance=EXACT
    )


def rgba2gray(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """Declares a kernel that gives the brightness of `n` RGBA pixels: `(in, out, n)`."""
    kernel = _core.kernel_rgba2gray(line_width)
    return declare(kernel, (In, Out, Param), {2: line_width})


def rgba2hue(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """Declares a kernel that gives the hue of `n` RGBA pixels, called as `(in, out, n)`."""
    kernel = _core.kernel_rgba2hue(line_width)
    return declare(kernel, (In, Out, Param), {2: line_width})


def filter2d(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """Declares a 3 x 3 filter, called as `(above, line, below, out, n, weights)`.

    A weight of 4096 stands for 1.
    """
    kernel = _core.kernel_filter2d(line_width)
    return declare(kernel, (In, In, In, Out, Param, Param), {4: line_width})


def threshold_ref(x: NDArray[Any], thresh: int, maxval: int, mode: int) -> NDArray[Any]:
    """Returns each pixel, changed as `mode` says for one above `thresh` and for any other.

    Mode 0 gives `maxval` and 0, and mode 1 gives 0 and `maxval`. Mode 2 gives `thresh` and the
    pixel, mode 3 the pixel and 0, and mode 4 gives 0 and the pixel.
    """
    above, other = [(maxval, 0), (0, maxval), (thresh, x), (x, 0), (0, x)][mode]
    return np.where(x > thresh, np.asarray(above), np.asarray(other)).astype(x.dtype)


def gray2rgba_ref(x: NDArray[Any]) -> NDArray[Any]:
    """Returns four values for each grey pixel: that pixel three times, and then 255."""
    return np.stack([x, x, x, np.full_like(x, 255)], -1).reshape(*x.shape[:-1], -1)
