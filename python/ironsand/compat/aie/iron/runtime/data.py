"""A tensor as the sequence sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, get_args

from aie.iron._arrays import HasArrayType
from ironsand import _core


class RuntimeData(HasArrayType):
    """A tensor as the sequence sees it, which stands for whichever tensor a call passes.

    Pass it to `fill` or `drain`. Slicing it gives the access pattern of that slice.

    Attributes:
        arr_type: The type that the sequence declares for it.
        op: The traced array or number, once the sequence is being traced.
    """

    def __init__(self, arr_type: Any) -> None:
        self.arr_type = self._type = arr_type
        self.op: _core.Array | _core.Value | None = None

    @property
    def is_scalar(self) -> bool:
        """Whether a call passes a single number here, and not an array."""
        return not get_args(self.arr_type) or not self.shape

    def __getitem__(self, key: Any) -> Any:
        """The access pattern of a NumPy slice of the tensor."""
        from aie.helpers import taplib

        whole: Any = taplib.TensorAccessPattern
        return whole.full(self.shape)[key]

    def window(self, offset: int, shape: Sequence[int]) -> _core.Window:
        """The part that starts `offset` elements in, as an argument of `Runtime.call`."""
        if not isinstance(self.op, _core.Array):
            _core.reject("only a tensor of the sequence that is being traced has windows")
        return _core.Window(self.op, offset, list(shape))

    def default_tap(self) -> Any:
        """Returns the access pattern that visits the whole tensor in order."""
        from aie.helpers.taplib import TensorTiler2D

        return TensorTiler2D.simple_tiler(self.shape)[0]
