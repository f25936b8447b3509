"""Attention, with its cache and its RoPE table."""

from __future__ import annotations

from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from ironsand import _core

from .. import functional as F
from .._arguments import integer, real, require
from .._graph import Graph
from .._handle import Handle, State, Weight, unwrap
from ..operators import CATALOG
from ._call import Call, core_call
from ._modules import Linear, RMSNorm
from .config import DecoderConfig


def _mask(causal: bool, window: int | None, scale: float | None) -> _core.AttentionMask:
    return _core.AttentionMask(
        bool(causal),
        None if window is None else integer("window", window, 0),
        None if scale is None else real("scale", scale),
    )


class Rope(Graph):
    """The table of angles for the rotary position embedding (RoPE), from `c.angles()`.

    Each call copies its rows once, for all the layers that hold it.

    With `q_scale`, which has a factor for each position, the queries have a table of their own.

    Attributes:
        table: The weight with a row of cosines and sines for each position.
        q_table: The same for the queries if `q_scale` was given, and otherwise None.
        width: How many of a head's first columns are turned.
        chunk: How many tokens of a prompt one call takes.
    """

    def __init__(self, c: DecoderConfig, q_scale: Any = None) -> None:
        angles, sizes = c.angles(), c._sizes()
        if angles is None:
            raise ValueError("a config with no rope_theta has no RoPE table")
        padding = ((0, max(sizes.table_rows() - len(angles), 0)), (0, 0))
        self.chunk, self.width = sizes.chunk(), c.rope_width
        self.table = Weight(np.pad(angles.astype(bfloat16), padding))
        self.q_table = None
        if q_scale is not None:
            scaled = angles * np.asarray(q_scale, np.float32).reshape(-1, 1)
            self.q_table = Weight(np.pad(scaled.astype(bfloat16), padding))

    def rows(self, call: Call) -> tuple[Handle, Handle]:
        """The angles of the call's positions, for the queries and for the keys."""

        def current(table: Weight) -> Any:
            return CATALOG["Copy"].step(Handle(core_call(call).current(unwrap(table))))

        of_keys = current(self.table)
        return of_keys if self.q_table is None else current(self.q_table), of_keys

    def table_start(self, n: int) -> int:
        """What is added to `call.start` to give `call.rope_start`, in a prompt of `n` tokens."""
        return 0


class KVCache(Graph):
    """A layer's keys and values. A query sees `window` positions before its own, or else all.

    Attributes:
        keys: The state that holds the key of every position so far.
        values: The state that holds the value of every position so far.
    """

    def __init__(self, c: DecoderConfig, window: int | None = None) -> None:
        shape = _core.KVCache.shape_of(c._sizes())
        self.keys, self.values, self.window = State(shape), State(shape), window

    def attend(self, call: Call, q: Any, k: Any, v: Any, scale: float | None = None) -> Handle:
        """Stores `k` and `v`, and attends to all so far. Each is (rows, heads, head size).

        `k` and `v` are None in a layer that reads the cache of an earlier one.
        """
        cache = _core.KVCache(unwrap(self.keys), unwrap(self.values))
        keys, values = (_core.Handle() if x is None else unwrap(x) for x in (k, v))
        mask = _mask(True, self.window, scale)
        return Handle(cache.attend(core_call(call), unwrap(q), keys, values, mask))


class NoCache(Graph):
    """Stands in the place of a `KVCache` where the rows of one call attend only to each other.

    Attributes:
        window: How many positions away a query can see, or None for any number.
        causal: Whether a query sees no key after its own position.
    """

    def __init__(self, window: int | None = None, causal: bool = False) -> None:
        self.window, self.causal = window, causal

    def attend(self, call: Any, q: Any, k: Any, v: Any, scale: float | None = None) -> Handle:
        """Takes operands of (rows, heads, head size), and returns (rows, heads * head size)."""
        mask = _mask(self.causal, self.window, scale)
        return Handle(_core.attend(unwrap(q), unwrap(k), unwrap(v), mask))


class Attention(Graph):
    """Self-attention. `norms` says which of q, k and v pass an RMSNorm on each head before RoPE.

    Set `scaling` for another factor on the scores than one over the root of the head size. Set
    `k_proj` and `v_proj` to None in a layer that reads another's cache.

    Attributes:
        heads: How many heads the queries have.
        groups: How many heads the keys and the values have.
        head_dim: The size of one head.
        o_proj: The projection of the joined heads.
        q_norm: The `RMSNorm` of each head of the queries, or None.
        k_norm: The `RMSNorm` of each head of the keys, or None.
        v_norm: Whether each head of the values is normed, with no weight.
        eps: The epsilon of that norm.
    """

    def __init__(self, c: DecoderConfig, i: int, norms: str = "", o_bias: bool = False) -> None:
        if not set(require("norms", norms, str, "a string")) <= set("qkv"):
            raise ValueError(f"norms may have the letters q, k and v, not {norms!r}")
        self.heads, self.groups = c.num_attention_heads, c.num_key_value_heads
        self.head_dim = integer("head_dim", c.head_dim)
        self.scaling: float | None = None
        self.projections(c)
        width = self.heads * self.head_dim
        self.o_proj = Linear(width, c.hidden_size, o_bias, precision=c.precision)
        self.q_norm, self.k_norm = (
            RMSNorm(self.head_dim, c.eps) if name in norms else None for name in "qk"
        )
        self.v_norm, self.eps = "v" in norms, c.eps

    def projections(self, c: DecoderConfig) -> None:
        """Makes the weights that `project` uses."""
        self.q_proj, self.k_proj, self.v_proj = (
            Linear(c.hidden_size, heads * self.head_dim, c.attention_bias, precision=c.precision)
            for heads in (self.heads, self.groups, self.groups)
        )

    def project(self, x: Handle, **tunables: Any) -> list[Any]:
        """The queries, keys and values of `x`, each with a row for each of its rows."""
        return [
            linear and linear.split(x, linear.weight.shape[0], **tunables)[0]
            for linear in (self.q_proj, self.k_proj, self.v_proj)
        ]

    def rotate(self, x: Handle, angles: Handle) -> Handle:
        """RoPE on as many of the first columns of each head as `angles` has."""
        return Handle(_core.rotate(unwrap(x), unwrap(angles, "angles")))

    def output(self, o: Handle, x: Handle) -> Any:
        """The block's result, from the joined heads `o` and its input `x`."""
        return self.o_proj(o)

    def body(self, x: Handle, cache: Any, call: Any, angles: Any = None) -> Any:
        """Records the attention of the rows `x`, through `cache`.

        `angles` is the pair that `Rope.rows` gives, or None for no RoPE.
        """

        def heads(projected: Any, norm: Any, turns: Any) -> Any:
            if projected is None:
                return None
            rows = projected.reshape(-1, self.head_dim)
            rows = norm(rows) if norm else rows
            rows = rows if turns is None else self.rotate(rows, turns)
            return rows.reshape(x.shape[0], -1, self.head_dim)

        def unweighted(rows: Handle) -> Handle:
            return F.rms_norm(rows, self.head_dim, eps=self.eps)

        norms = (self.q_norm, self.k_norm, self.v_norm and unweighted)
        turns = (None, None) if angles is None else angles
        q, k, v = map(heads, self.project(x), norms, (*turns, None))
        return self.output(cache.attend(call, q, k, v, scale=self.scaling), x)
