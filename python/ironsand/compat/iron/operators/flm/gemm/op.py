"""A matrix product with packed weights and an activation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from iron._arguments import array_of, items
from iron._catalog import builtin_class
from iron._operator import Operator
from ironsand import _core

from .design import Epilogue, Gelu, Rounding


class _Projection(Operator, abstract=True):
    _enums = {"epilogue": Epilogue, "rounding": Rounding, "gelu": Gelu}

    @classmethod
    def _encode(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        # C++ holds the modes as one string.
        if fields.get("epilogue_modes") is not None:
            modes = items("epilogue_modes", fields["epilogue_modes"], "a tuple of Epilogue")
            fields = {**fields, "epilogue_modes": ",".join(Epilogue(x).value for x in modes)}
        return super()._encode(fields)

    @classmethod
    def _decode(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        decoded = super()._decode(fields)
        if (modes := decoded.get("epilogue_modes")) is not None:
            decoded["epilogue_modes"] = tuple(Epilogue(x) for x in modes.split(",") if x)
        return decoded

    def pack_b(self, B: Any) -> Any:
        """A matrix of (K, N) as the flat operand that a call passes, unless `b_col_maj` is set."""
        return _core.pack_b(self._op, array_of("B", B))

    def reference(self, /, *inputs: Any, **values: Any) -> Any:
        """`epilogue(A @ B)` on the host. A `B` of two dimensions is one that is not packed yet."""
        if len(inputs) == 2 and np.ndim(inputs[1]) == 2 and not self._fields["b_col_maj"]:
            stored = self.replace(b_col_maj=True, bfp16_b=False)
            return stored.reference(inputs[0], np.ascontiguousarray(inputs[1].T), **values)
        return super().reference(*inputs, **values)


ProjectionGEMM = builtin_class("flm.ProjectionGEMM", __name__, _Projection)
