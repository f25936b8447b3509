"""Kernels without arguments that change how a core rounds."""

from __future__ import annotations

from enum import Enum

from aie.iron.kernel import ExternalFunction
from ironsand import _core

from ._declare import declare


class RoundingMode(str, Enum):
    """A core starts in `FLOOR`. All after `CEIL` round to nearest, and name the way of ties."""

    FLOOR = "floor"
    CEIL = "ceil"
    POSITIVE_INF = "positive_inf"
    NEGATIVE_INF = "negative_inf"
    SYMMETRIC_INF = "symmetric_inf"
    SYMMETRIC_ZERO = "symmetric_zero"
    CONV_EVEN = "conv_even"
    CONV_ODD = "conv_odd"


def set_rounding(mode: RoundingMode | str = RoundingMode.CONV_EVEN) -> ExternalFunction:
    """The mode lasts until something changes it again."""
    return declare(_core.kernel_set_rounding(_core.Rounding[RoundingMode(mode).value]), ())


def conv_even() -> ExternalFunction:
    """To nearest with ties to even, as NumPy rounds."""
    return set_rounding(RoundingMode.CONV_EVEN)
