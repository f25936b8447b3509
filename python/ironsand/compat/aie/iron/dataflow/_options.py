"""Upstream's spellings of fifo options, as the library's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from aie.iron.scratchpad_parameter import offset_name
from ironsand import _core

StreamDims = Sequence[Sequence[int]]
"""An access pattern as (size, stride) pairs in elements, with the outermost first."""
PadDims = Sequence[Sequence[int]]
"""For each dimension of a pattern, how much padding goes before it and after it."""


def padding(pairs: PadDims | None) -> list[_core.Pad]:
    return [_core.Pad(*pair) for pair in pairs or ()]


def packet(type_and_id: Sequence[int] | None) -> _core.Packet | None:
    return _core.Packet(type=type_and_id[0], id=type_and_id[1]) if type_and_id else None


_packet = packet


def stream_ends(end: int) -> _core.StreamEnds:
    if end not in (0, 1, 2):
        _core.reject(f"a stream's end is 0 (the producer), 1 (the consumer) or 2 (both), not {end}")
    return _core.StreamEnds(end + 1)


def stream_dims(pattern: Any, may_pad: bool = False) -> list[Sequence[int]]:
    """Pairs of size and stride, from such pairs or from a `TensorAccessPattern` of one object."""
    if not hasattr(pattern, "transformation_dims"):
        return list(pattern or ())
    if pattern.offset != 0:
        _core.reject(f"a fifo's pattern starts at offset 0 of each object, not {pattern.offset}")
    if not may_pad and getattr(pattern, "padding", None):
        _core.reject("only a pattern to the stream can pad")
    return list(pattern.transformation_dims)


_UNBUILT = {
    **dict.fromkeys(
        ("length_parameter", "length_unit", "repeat_parameter"),
        "a size from the scratchpad; a DispatchTime does the same work",
    ),
    **dict.fromkeys(("out_of_order", "out_of_order_id"), "a channel that receives out of order"),
    **dict.fromkeys(("packet", "packet_id"), "a fifo that is routed as a packet flow"),
}


def refuse_unbuilt(options: Mapping[str, Any]) -> None:
    """Upstream's options that are taken only at their defaults."""
    for name, value in options.items():
        if name not in _UNBUILT:
            raise TypeError(f"got an unexpected keyword argument '{name}'")
        if value is not None and value is not False:
            _core.unsupported(f"{name} ({_UNBUILT[name]})")


def fifo_options(
    name: str | None = None,
    to_stream: Any = None,
    from_stream: Any = None,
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
    options.to_stream, options.from_stream = stream_dims(to_stream, True), stream_dims(from_stream)
    pad_dimensions = getattr(to_stream, "padding", None) or pad_dimensions
    options.padding, options.pad_value = padding(pad_dimensions), pad_value or 0
    return options


def branches(offsets: Sequence[int], plio: bool, **lists: Any) -> list[_core.FifoBranch]:
    """`lists` are the types, depths and channels, then the arguments of `fifo_options`."""
    for name, values in lists.items():
        if values is not None and len(values) not in (0, len(offsets)):
            _core.reject(f"{name} has {len(values)} entries, and there are {len(offsets)} offsets")
    columns = (values or [None] * len(offsets) for values in lists.values())
    return [
        _core.FifoBranch(offset, obj_type, depth, fifo_options(*rest, plio=plio), channel)
        for offset, obj_type, depth, channel, *rest in zip(offsets, *columns, strict=True)
    ]


def transfer_pattern(
    tap: Any, offset: Any, sizes: Any, strides: Any, length: Any
) -> _core.TransferPattern:
    if tap is not None:
        if any(part is not None for part in (offset, sizes, strides)):
            _core.reject("give either a tap, or an offset, sizes and strides")
        if hasattr(tap, "_dma_form"):
            tap = tap._dma_form()
        offset, sizes, strides = tap.offset, tap.sizes, tap.strides
    sizes = [] if sizes is None else list(sizes)
    if strides is None:
        strides = [0] * (len(sizes) - 1) + [1] if sizes else []
    return _core.TransferPattern(0 if offset is None else offset, sizes, strides, length)


def transfer(
    host: Any,
    tap: Any = None,
    wait: bool = False,
    packet: tuple[int, int] | None = None,
    offset_parameter: Any = None,
    group: Any = None,
    sizes: Sequence[Any] | None = None,
    strides: Sequence[Any] | None = None,
    offset: Any = None,
    transfer_len: Any = None,
    managed: bool = True,
    burst_length: int = 0,
    **unbuilt: Any,
) -> tuple[_core.Array, _core.TransferOptions]:
    """The arguments of a fill or a drain."""
    refuse_unbuilt(unbuilt)
    if getattr(tap, "padding", None):
        _core.reject("only a memory tile can pad, so a fill or drain takes no padded pattern")
    parts = (tap, offset, sizes, strides, transfer_len)
    pattern = None if all(part is None for part in parts) else transfer_pattern(*parts)
    memory = getattr(host, "op", host)
    if not isinstance(memory, _core.Array):
        _core.require_sequence("a fill or drain")
        _core.reject(f"a transfer moves a tensor of the sequence, not {type(host).__name__}")
    owner, header = None if group is None else group._core, _packet(packet)
    options = _core.TransferOptions(pattern, bool(wait), owner, managed, header, burst_length)
    options.offset_parameter = offset_name(offset_parameter)
    return memory, options
