"""The `aie` operations that make and link fifos between named tiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from aie import _building
from aie.dialects._aie_enum_gen import ObjectFifoPort
from aie.iron import ObjectFifo
from aie.iron.dataflow import ObjectFifoEndpoint, _options
from aie.iron.device import Tile
from ironsand import _core

__all__ = ["object_fifo", "object_fifo_link", "objectfifo_release"]


class object_fifo(ObjectFifo):
    """A fifo whose ends are all given at once, by their tiles.

    `depth` is one number of objects for all ends, or a list for the producer and then each
    consumer. The other options are those of `aie.iron.ObjectFifo`, in the dialect's spelling.

    Attributes:
        datatype: The type of one object.
    """

    def __init__(
        self,
        name: str,
        producerTile: Tile,
        consumerTiles: Tile | Sequence[Tile],
        depth: int | Sequence[int],
        datatype: Any,
        dimensionsToStream: _options.StreamDims | None = None,
        dimensionsFromStreamPerConsumer: Sequence[_options.StreamDims] | None = None,
        initValues: Sequence[Any] | None = None,
        via_DMA: bool | None = None,
        plio: bool | None = None,
        padDimensions: _options.PadDims | None = None,
        padValue: int | None = None,
        disable_synchronization: bool | None = None,
        iter_count: int | None = None,
        consumer_datatype: Any = None,
        **unbuilt: Any,
    ) -> None:
        _options.refuse_unbuilt(unbuilt)
        # Until spring 2026, `disable_synchronization` came where `padValue` is.
        if isinstance(padValue, bool):
            padValue, disable_synchronization, iter_count = None, padValue, disable_synchronization
        consumers = list(_building.flatten([consumerTiles]))
        is_list = np.ndim(depth) > 0
        depths = [*(np.ravel(depth) if is_list else np.broadcast_to(depth, 1 + len(consumers)))]
        patterns = dimensionsFromStreamPerConsumer or [()] * len(consumers)
        if len(depths) != 1 + len(consumers) or len(patterns) != len(consumers):
            _core.reject(f"'{name}' needs a depth for each end, and a pattern for each consumer")
        options = _options.fifo_options(
            name, dimensionsToStream, None, None, padDimensions, plio=bool(plio)
        )
        options.depth, options.exact_depths = depths[0], is_list
        options.via_dma, options.synchronized = bool(via_DMA), not disable_synchronization
        options.initial_values = [*map(np.ascontiguousarray, initValues or ())]
        options.consumer_type = consumer_datatype
        self._adopt(_core.ObjectFifo(datatype, options))
        _core.let_grow(self._core)
        self.datatype = datatype
        if padValue:
            _core.set_pad_word(self._core, padValue % (1 << 32))
        if iter_count is not None:
            self.set_iter_count(iter_count)
        self.prod().endpoint = ObjectFifoEndpoint(producerTile)
        for consumer, own_depth, pattern in zip(consumers, depths[1:], patterns, strict=True):
            self.cons(own_depth, pattern).endpoint = ObjectFifoEndpoint(consumer)
        _building.program().add(self.prod()._core)
        _building.symbols()[name] = self

    def set_aie_stream(self, stream_end: int, stream_port: int) -> None:
        """Makes a core use its own stream port `stream_port` in place of buffers.

        `stream_end` is 0 for the producer, 1 for the consumer and 2 for both.
        """
        _core.set_stream_ends(self._core, _options.stream_ends(stream_end), stream_port)

    def allocate(self, tile: Tile) -> None:
        """Keeps the shared buffers in this tile's memory."""
        _core.set_delegate(self._core, tile._core)

    def set_via_shared_mem(self, port: ObjectFifoPort | int) -> None:
        """The older `allocate`, which names the end whose tile holds the buffers."""
        tile = self._core.ends[port].tile
        assert tile is not None
        _core.set_delegate(self._core, tile)

    def set_prod_dma_channel(self, channel: int) -> None:
        """Chooses the number of the DMA channel that the producer sends on."""
        _core.set_channel(self._core.ends[0], channel)

    def set_cons_dma_channels(self, channels: Sequence[int]) -> None:
        """Chooses the DMA channel of each consumer, in order. For -1, the compiler chooses."""
        consumers = self._core.ends[1:]
        if len(channels) != len(consumers):
            _core.reject(f"'{self.name}' has {len(consumers)} consumers, not {len(channels)}")
        for end, channel in zip(consumers, channels, strict=True):
            if channel >= 0:
                _core.set_channel(end, channel)

    def set_repeat_count(self, num: int) -> None:
        """Makes the fifo send each object `num` times in a row."""
        self._core.set_repeat_count(num)


def _fifo(given: ObjectFifo | str) -> ObjectFifo:
    return _building.symbol(given, ObjectFifo, "fifo") if isinstance(given, str) else given


def objectfifo_release(port: ObjectFifoPort, obj_fifo_name: str, size: int) -> None:
    """In a core: releases the `size` oldest objects that it holds of the fifo with that name."""
    _fifo(obj_fifo_name).release(port, size)


def object_fifo_link(
    fifoIns: ObjectFifo | str | Sequence[ObjectFifo | str],
    fifoOuts: ObjectFifo | str | Sequence[ObjectFifo | str],
    srcOffsets: Sequence[int] = (),
    dstOffsets: Sequence[int] = (),
) -> None:
    """Makes a tile's DMA pass the objects of `fifoIns` on to `fifoOuts`.

    A fifo may be given by its name.

    With several inputs, `srcOffsets` says where each goes in the joined object. With several
    outputs, `dstOffsets` says where each starts in the object that is split. Both count elements.
    """
    targets = [_fifo(fifo).prod()._core for fifo in _building.flatten([fifoOuts])]
    home = targets[0].tile if targets else None
    if home is None:
        _core.reject("a link needs a target, whose producer is on the link's tile")
    sources = [_fifo(fifo)._end_on(home, False)._core for fifo in _building.flatten([fifoIns])]
    _core.link(sources, targets, list(srcOffsets if len(sources) > 1 else dstOffsets), home)
