"""Upstream's spellings of fifo options, as the library's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ironsand import _core

StreamDims = Sequence[Sequence[int]]
PadDims = Sequence[Sequence[int]]


def padding(pairs: PadDims | None) -> list[_core.Pad]:
    return [_core.Pad(*pair) for pair in pairs or ()]


def packet(type_and_id: Sequence[int] | None) -> _core.Packet | None:
    return _core.Packet(type=type_and_id[0], id=type_and_id[1]) if type_and_id else None


def fifo_options(
    name: str | None = None,
    to_stream: StreamDims | None = None,
    from_stream: StreamDims | None = None,
    repeat_count: int | None = None,
    pad_dimensions: PadDims | None = None,
    pad_value: int | None = None,
    *,
    plio: bool = False,
) -> _core.FifoOptions:
    if plio:
        _core.unsupported("plio, which connects to programmable logic,")
    options = _core.FifoOptions()
    options.name, options.repeat_count = name or "", repeat_count
    options.to_stream, options.from_stream = list(to_stream or ()), list(from_stream or ())
    options.padding, options.pad_value = padding(pad_dimensions), pad_value or 0
    return options


def branches(offsets: Sequence[int], plio: bool, **lists: Any) -> list[_core.FifoBranch]:
    """`lists` are the types, the depths, then the arguments of `fifo_options`, each for all."""
    for name, values in lists.items():
        if values is not None and len(values) not in (0, len(offsets)):
            _core.reject(f"{name} has {len(values)} entries, and there are {len(offsets)} offsets")
    columns = (values or [None] * len(offsets) for values in lists.values())
    return [
        _core.FifoBranch(offset, obj_type, depth, fifo_options(*rest, plio=plio))
        for offset, obj_type, depth, *rest in zip(offsets, *columns, strict=True)
    ]


def transfer_pattern(
    tap: Any, offset: Any, sizes: Any, strides: Any, length: Any
) -> _core.TransferPattern:
    if tap is not None:
        if any(part is not None for part in (offset, sizes, strides)):
            _core.reject("give either a tap, or an offset, sizes and strides")
        offset, sizes, strides = tap.offset, tap.sizes, tap.strides
    sizes = [] if sizes is None else list(sizes)
    if strides is None:
        strides = [0] * (len(sizes) - 1) + [1] if sizes else []
    return _core.TransferPattern(0 if offset is None else offset, sizes, strides, length)
