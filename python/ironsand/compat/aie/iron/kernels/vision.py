"""Kernels on lines of pixels. A docstring lists the arguments of the kernel's call."""

from __future__ import annotations

from typing import Any

import numpy as np

from aie.iron.kernel import ExternalFunction
from ironsand import _core


def threshold(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """`(in, out, n, threshold, maximum, mode)`, with the five modes of OpenCV."""
    return ExternalFunction._wrap(_core.kernel_threshold(line_width, dtype))


def bitwise_or(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """`(a, b, out, n)`."""
    return ExternalFunction._wrap(_core.kernel_bitwise_or(line_width, dtype))


def bitwise_and(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """`(a, b, out, n)`."""
    return ExternalFunction._wrap(_core.kernel_bitwise_and(line_width, dtype))


def add_weighted(
    line_width: int = 1920, dtype: Any = np.uint8, use_chess: bool = False
) -> ExternalFunction:
    """`(a, b, out, n, alpha, beta, gamma)`: `(a * alpha + b * beta + gamma) >> 14`."""
    return ExternalFunction._wrap(_core.kernel_add_weighted(line_width, dtype))


def gray2rgba(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """`(in, out, n)`."""
    return ExternalFunction._wrap(_core.kernel_gray2rgba(line_width))


def rgba2gray(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """`(in, out, n)`."""
    return ExternalFunction._wrap(_core.kernel_rgba2gray(line_width))


def rgba2hue(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """`(in, out, n)`."""
    return ExternalFunction._wrap(_core.kernel_rgba2hue(line_width))


def filter2d(line_width: int = 1920, use_chess: bool = False) -> ExternalFunction:
    """`(above, line, below, out, n, weights[3, 3])`, where a weight of 4096 is 1."""
    return ExternalFunction._wrap(_core.kernel_filter2d(line_width))
