"""The blocks that hold a few weights and have PyTorch's names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from ironsand import _core

from .. import functional as F
from .._arguments import integers
from .._fields import Precision
from .._graph import Graph
from .._handle import Handle, param, unwrap
from .._held import holders_in
from ._call import core_ids


class Linear(Graph):
    """`x @ weight.T + bias`, for a weight of (out_features, in_features)."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        *,
        precision: Precision | None = None,
    ) -> None:
        self.in_features, self.out_features, self.precision = in_features, out_features, precision
        self.weight = param(out_features, in_features)
        self.bias = param(out_features) if bias else None
        self.blocks: Any = None

    def quantize(self) -> None:
        """Makes `blocks`, a 4-bit copy of the loaded weight, which the products then read."""
        self.blocks = param(F.quantize_q4(self.weight))

    def body(self, x: Handle) -> Handle:
        return self.split(x, self.weight.shape[0])[0]

    def split(self, x: Handle, *rows: int, **tunables: Any) -> list[Handle]:
        """The projections of `x` through consecutive runs of the weight's rows."""
        counts = integers("rows", rows)
        weight = unwrap(self.weight if self.blocks is None else self.blocks)
        bias = _core.Handle() if self.bias is None else unwrap(self.bias)
        parts = _core.split_linear(weight, bias, self.weight.shape[0], counts)
        results = []
        for count, (rows_of_weight, rows_of_bias) in zip(counts, parts, strict=True):
            matrix = Handle(rows_of_weight)
            shift = None if self.bias is None else Handle(rows_of_bias)
            if self.blocks is None:
                results.append(F.linear(x, matrix, shift, precision=self.precision, **tunables))
            else:
                results.append(F.linear_q4(x, matrix, count, shift, **tunables))
        return results


class Embedding(Graph):
    """The rows of `weight` for a handle of ids. One token gives a matrix of one row."""

    def __init__(self, num_embeddings: int, embedding_dim: int) -> None:
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.weight = param(num_embeddings, embedding_dim)

    def body(self, ids: Any) -> Handle:
        return Handle(_core.lookup(unwrap(self.weight), core_ids(ids)))


class RMSNorm(Graph):
    """`iron.functional.rms_norm` over the last axis, with a weight of its own."""

    def __init__(self, normalized_shape: int | Sequence[int], eps: float | None = None) -> None:
        self.normalized_shape, self.eps = tuple(integers("normalized_shape", normalized_shape)), eps
        self.weight = param(self.normalized_shape)

    def body(self, x: Handle) -> Handle:
        return F.rms_norm(x, self.normalized_shape, self.weight, self.eps)

    @staticmethod
    def plus_one(module: Graph) -> None:
        """Adds 1 to the loaded weight of every RMSNorm in `module`, as Gemma's norms do."""
        for norm in holders_in(module, RMSNorm):
            norm.weight = param(np.asarray(norm.weight, np.float32) + 1, dtype=bfloat16)

    # Upstream has had both names.
    centered = plus_one


class LayerNorm(Graph):
    """`iron.functional.layer_norm` over the last axis, with a weight and a bias of its own."""

    def __init__(self, normalized_shape: int | Sequence[int], eps: float = 1e-5) -> None:
        self.normalized_shape, self.eps = tuple(integers("normalized_shape", normalized_shape)), eps
        self.weight, self.bias = param(self.normalized_shape), param(self.normalized_shape)

    def body(self, x: Handle) -> Handle:
        return F.layer_norm(x, self.normalized_shape, self.weight, self.bias, self.eps)
