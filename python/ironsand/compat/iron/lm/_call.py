"""One call of a decoder, as its layers see it."""

from __future__ import annotations

from typing import Any

from ironsand import _core

from .._arguments import require
from .._handle import Handle, unwrap


class Call:
    """The per-call values of a decoder's body, and what has been recorded for all its layers.

    If `prompt`, it runs `rows` tokens from `start` up to `position`, and `ids` is a handle of them.
    Otherwise it runs one token at `position`, and `ids` is that token. `embeddings` is what the
    first layer is given, and `ropes` has the call's angles for each `Rope` that a layer holds.

    Attributes:
        token: The id that a decode step runs.
        rope_start: The row of the RoPE table for `start`; see `Rope.table_start`.
    """

    def __init__(
        self, ids: Any, token: Any, position: Any, start: Any, rows: Any, rope_start: Any
    ) -> None:
        handle = _core.Handle() if ids is None else unwrap(ids, "ids")
        self._call = _core.DecoderCall.of(handle, token, position, start, rows)
        self.prompt = self._call.is_prompt
        self.start, self.position, self.rows = self._call.start, position, rows
        self.token, self.rope_start = token, rope_start
        used = self._call.ids
        self.ids = Handle(used) if isinstance(used, _core.Handle) else token
        self.embeddings: Handle | None = None
        self.ropes: dict[Any, tuple[Handle, Handle]] = {}


def core_call(call: Any) -> _core.DecoderCall:
    given: Call = require("call", call, Call, "the call that a layer's body is given")
    return given._call


def core_ids(ids: Any) -> _core.Handle | _core.Expression:
    """For a handle of token ids, or for one token."""
    if isinstance(ids, int):
        return _core.Expression(ids)
    return ids if isinstance(ids, _core.Expression) else unwrap(ids, "ids")
