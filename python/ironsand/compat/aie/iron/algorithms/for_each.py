"""A design that changes one tensor in place."""

from __future__ import annotations

from typing import Any

from aie.ir import Module
from ironsand import _core

from ._transform import _build, _by_position


def for_each(func: Any, tensor_ty: Any, *rest: Any, tile_size: int = 16) -> Module:
    """Works as `transform` does, but the design takes one tensor and changes it in place."""
    return _build(_core.for_each, func, 1, *_by_position(tensor_ty, rest, tile_size=tile_size))


for_each_typed = for_each
