"""Kernels without arguments that change how a core rounds."""

from __future__ import annotations

from enum import Enum

from aie.iron.kernel import ExternalFunction
from ironsand import _core

from ._declare import declare


class RoundingMode(str, Enum):
    """How a core rounds when it narrows a number. Every core starts in `FLOOR`.

    Attributes:
        FLOOR: Always down.
        CEIL: Always up.
        POSITIVE_INF: To the nearest, and a tie goes up.
        NEGATIVE_INF: To the nearest, and a tie goes down.
        SYMMETRIC_INF: To the nearest, and a tie goes away from zero.
        SYMMETRIC_ZERO: To the nearest, and a tie goes towards zero.
        CONV_EVEN: To the nearest, and a tie goes to the even neighbour, as in NumPy.
        CONV_ODD: To the nearest, and a tie goes to the odd neighbour.
    """

    FLOOR = "floor"
    CEIL = "ceil"
    POSITIVE_INF = "positive_inf"
    NEGATIVE_INF = "negative_inf"
    SYMMETRIC_INF = "symmetric_inf"
    SYMMETRIC_ZERO = "symmetric_zero"
    CONV_EVEN = "conv_even"
    CONV_ODD = "conv_odd"


def set_rounding(mode: RoundingMode | str = RoundingMode.CONV_EVEN) -> ExternalFunction:
    """Declares a kernel with no arguments that sets the core's rounding until it is set again."""
    return declare(_core.kernel_set_rounding(_core.Rounding[RoundingMode(mode).value]), ())


def conv_even() -> ExternalFunction:
    """Declares the kernel that makes a core round to nearest with ties to even, as NumPy does."""
    return set_rounding(RoundingMode.CONV_EVEN)
