"""Blocks that carry a state of fixed size from each position to the next."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from ironsand import _core

from .. import functional as F
from .._arguments import integer, integers
from .._graph import Graph
from .._handle import Handle, State, param, unwrap
from ._call import Call, core_call
from .config import DecoderConfig


@dataclasses.dataclass(frozen=True)
class Checkpoints:
    """A recurrent state, kept for the end of each chunk so that a changed prompt can start there.

    Attributes:
        slots: One copy of the state for each chunk. The first stays zero, and stands for the time
            before the first token.
        chunk: How many tokens of a prompt one call takes.
    """

    slots: State
    chunk: int

    @classmethod
    def of(
        cls, shape: Sequence[int], max_seq_len: int, chunk: int, dtype: Any = bfloat16
    ) -> Checkpoints:
        """Makes room for a state of `shape`, given a config's context and `prefill_chunk`."""
        sizes = integer("max_seq_len", max_seq_len), integer("chunk", chunk)
        slots = _core.Checkpoints.shape_of(integers("shape", shape), *sizes)
        return cls(State(slots, dtype), chunk)

    def at(self, call: Call) -> tuple[Handle, Handle]:
        """Views of the state before the call, to read, and of the state after it, to write."""
        slots = _core.Checkpoints(unwrap(self.slots), self.chunk)
        return Handle(slots.before(core_call(call))), Handle(slots.after(core_call(call)))


class CausalConv1d(Graph):
    """Convolves each channel with its own `kernel_size` latest values, from call to call.

    Attributes:
        weight: The taps, of shape (channels, 1, kernel_size).
        bias: What is added to each channel, or None.
        state: The `Checkpoints` of the last rows before each call.
    """

    def __init__(
        self, c: DecoderConfig, channels: int, kernel_size: int, bias: bool = False
    ) -> None:
        kept = integer("kernel_size", kernel_size, 2) - 1
        self.weight = param(channels, 1, kernel_size)
        self.bias = param(channels) if bias else None
        self.state = Checkpoints.of((kept, channels), c.max_seq_len, c.prefill_chunk)

    def body(self, x: Handle, call: Call) -> Any:
        """Records the convolution of the rows `x`, and keeps the last of them for the next call."""
        # A graph notices a change to a weight that its body has computed something from.
        taps = np.asarray(self.weight[:, 0].T.copy())
        sums = F.causal_conv1d(x, taps, F.ConvState(*self.state.at(call)))
        return sums if self.bias is None else sums + self.bias
