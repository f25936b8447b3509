"""A tensor as the sequence sees it."""

from __future__ import annotations

from typing import Any

from aie.iron._arrays import HasArrayType
from ironsand import _core


class RuntimeData(HasArrayType):
    """Stands for whichever tensor a call passes."""

    def __init__(self, arr_type: Any) -> None:
        self.arr_type = self._type = arr_type
        self.op: _core.Array | _core.Value | None = None

    def default_tap(self) -> Any:
        from aie.helpers.taplib import TensorTiler2D

        return TensorTiler2D.simple_tiler(self.shape)[0]
