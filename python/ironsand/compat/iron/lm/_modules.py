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
    """A projection, `x @ weight.T + bias`, with a weight of shape (out_features, in_features).

    Attributes:
        in_features: The length of a row of the input.
        out_features: The length of a row of the result.
        weight: The matrix, which `load_state_dict` fills.
        bias: What is added to each row of the result, or None.
        precision: The least `Precision` of the product, or None for the highest.
        blocks: The 4-bit copy of the weight that `quantize` makes, or None.
    """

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
        """Records the projection of each row of `x`."""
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
    """The rows of `weight` for a handle of ids. One token gives a matrix of one row.

    Attributes:
        num_embeddings: How many rows the weight has, one for each token.
        embedding_dim: The length of a row.
    """

    def __init__(self, num_embeddings: int, embedding_dim: int) -> None:
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.weight = param(num_embeddings, embedding_dim)

    def body(self, ids: Any) -> Handle:
        """Records the lookup of a row of `weight` for each id."""
        return Handle(_core.lookup(unwrap(self.weight), core_ids(ids)))


class RMSNorm(Graph):
    """A block that applies `iron.functional.rms_norm`, with a weight of its own.

    Attributes:
        normalized_shape: The length of a row, as a tuple.
        eps: What is added to the mean square, or None for the dtype's epsilon.
        weight: The factor for each column.
    """

    def __init__(self, normalized_shape: int | Sequence[int], eps: float | None = None) -> None:
        self.normalized_shape, self.eps = tuple(integers("normalized_shape", normalized_shape)), eps
        self.weight = param(self.normalized_shape)

    def body(self, x: Handle) -> Handle:
        """Records the norm of each row of `x`."""
        return F.rms_norm(x, self.normalized_shape, self.weight, self.eps)

    @staticmethod
    def plus_one(module: Graph) -> None:
        """Adds 1 to the loaded weight of every RMSNorm in `module`, as Gemma's norms do."""
        for norm in holders_in(module, RMSNorm):
            norm.weight = param(np.asarray(norm.weight, np.float32) + 1, dtype=bfloat16)

    # Upstream has had both names.
    centered = plus_one


class LayerNorm(Graph):
    """A block that applies `iron.functional.layer_norm`, with a weight and a bias of its own.

    Attributes:
        normalized_shape: The length of a row, as a tuple.
        eps: What is added to the variance.
        weight: The factor for each column.
        bias: What is added to each column.
    """

    def __init__(self, normalized_shape: int | Sequence[int], eps: float = 1e-5) -> None:
        self.normalized_shape, self.eps = tuple(integers("normalized_shape", normalized_shape)), eps
        self.weight, self.bias = param(self.normalized_shape), param(self.normalized_shape)

    def body(self, x: Handle) -> Handle:
        """Records the norm of each row of `x`."""
        return F.layer_norm(x, self.normalized_shape, self.weight, self.bias, self.eps)
