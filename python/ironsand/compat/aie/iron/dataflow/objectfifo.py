"""Fifos, their ends, and the links between them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from aie._building import either, flatten, program
from aie.dialects._aie_enum_gen import ObjectFifoPort
from aie.iron._arrays import HasArrayType
from aie.iron.dataflow import _options
from aie.iron.dataflow._options import PadDims as PadDims
from aie.iron.dataflow._options import StreamDims as StreamDims
from aie.iron.dataflow.endpoint import ObjectFifoEndpoint
from aie.iron.device.tile import AnyMemTile, AnyShimTile, Tile
from ironsand import _core as core


def _link_tile(tile: Tile | None, placement: Tile | None) -> core.Tile:
    return (either(tile, placement) or AnyMemTile)._request(core.TileKind.memory)


class ObjectFifo(HasArrayType):
    """A queue of equal objects from one producer to one or more consumers."""

    to_stream: Any = None
    from_stream_per_cons: Any = None

    def __init__(
        self,
        obj_type: Any,
        depth: int | None = 2,
        name: str | None = None,
        dims_to_stream: StreamDims | None = None,
        dims_from_stream_per_cons: StreamDims | None = None,
        plio: bool = False,
        pad_dimensions: PadDims | None = None,
        *,
        pad_value: int = 0,
        disable_synchronization: bool = False,
        repeat_count: int | None = None,
        delegate_tile: Tile | None = None,
        via_DMA: bool = False,
        init_values: Sequence[Any] | None = None,
        consumer_obj_type: Any = None,
        aie_stream: tuple[int, int] | None = None,
        to_stream: Any = None,
        from_stream_per_cons: Any = None,
        default_depth: int | None = None,
        default_dims_from_stream_per_cons: StreamDims | None = None,
        **unbuilt: Any,
    ) -> None:
        """`to_stream` and `from_stream_per_cons` are the `dims_` lists as access patterns."""
        _options.refuse_unbuilt(unbuilt)
        inward = either(dims_from_stream_per_cons, default_dims_from_stream_per_cons)
        patterns = (either(dims_to_stream, to_stream), either(inward, from_stream_per_cons))
        options = _options.fifo_options(
            name, *patterns, repeat_count, pad_dimensions, pad_value, plio=plio
        )
        options.depth = either(2, either(depth, default_depth))
        options.synchronized, options.via_dma = not disable_synchronization, bool(via_DMA)
        options.delegate_tile = None if delegate_tile is None else delegate_tile._core
        options.initial_values = [*map(np.ascontiguousarray, either((), init_values))]
        options.consumer_type = consumer_obj_type
        if aie_stream is not None:
            options.stream_ends = _options.stream_ends(aie_stream[0])
            options.stream_port = aie_stream[1]
        self._adopt(core.ObjectFifo(obj_type, options))
        self.to_stream, self.from_stream_per_cons = to_stream, from_stream_per_cons

    def _adopt(self, fifo: core.ObjectFifo) -> None:
        self._core, self._type, options = fifo, fifo.type, fifo.options
        self.depth = self.default_depth = options.depth
        self.consumer_obj_type = options.consumer_type or fifo.type
        self.dims_to_stream = options.to_stream or None
        self.dims_from_stream_per_cons = options.from_stream or None
        self._prod: ObjectFifoHandle | None = None

    @classmethod
    def _wrap(cls, fifo: core.ObjectFifo) -> ObjectFifo:
        wrapped = cls.__new__(cls)
        wrapped._adopt(fifo)
        return wrapped

    @property
    def name(self) -> str:
        return self._core.name

    @property
    def obj_type(self) -> Any:
        return self._type

    @property
    def op(self) -> ObjectFifo:
        return self

    def prod(
        self, depth: int | None = None, channel: int | None = None, tile: Tile | None = None
    ) -> ObjectFifoHandle:
        """The producer: the same handle every time. `tile` pins the shim that fills it."""
        end = self._core.prod(core.EndOptions(depth, [], channel, _shim_request(tile)))
        self._prod = self._prod or ObjectFifoHandle(self, end)
        return self._prod

    def cons(
        self,
        depth: int | None = None,
        dims_from_stream: StreamDims | None = None,
        channel: int | None = None,
        tile: Tile | None = None,
        *,
        from_stream: Any = None,
    ) -> ObjectFifoHandle:
        """A new consumer every time. Each gets every object."""
        dims = _options.stream_dims(either(dims_from_stream, from_stream))
        options = core.EndOptions(depth, dims, channel, _shim_request(tile))
        return ObjectFifoHandle(self, self._core.cons(options))

    def tiles(self, cons_only: bool = False) -> list[Tile]:
        """Where the ends are, once each has an owner."""
        tiles = [end.tile for end in self._core.ends if not (cons_only and end.is_producer)]
        if None in tiles:
            core.reject(f"an end of '{self.name}' has no owner yet, and so no tile")
        return [Tile._wrap(tile) for tile in tiles if tile is not None]

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        for end in self._core.ends:
            program().add(end)

    def set_iter_count(self, iter_count: int) -> None:
        self._core.set_iteration_count(iter_count)

    def set_repeat_count(self, count: int) -> None:
        self._core.set_repeat_count(count)

    def _end_on(self, tile: core.Tile | None, is_producer: bool) -> ObjectFifoHandle:
        for end in self._core.ends:
            if tile and end.tile and end.tile.is_same(tile) and end.is_producer == is_producer:
                return ObjectFifoHandle(self, end)
        core.reject(
            f"'{self.name}' has no {'producer' if is_producer else 'consumer'} on this tile"
        )

    def _end_here(self, port: ObjectFifoPort) -> ObjectFifoHandle:
        return self._end_on(core.traced_worker(), port == ObjectFifoPort.Produce)

    def acquire(self, port: ObjectFifoPort, num_elem: int) -> Any:
        """The dialect's form, which finds the end by the core that is being traced."""
        return self._end_here(port).acquire(num_elem)

    def release(self, port: ObjectFifoPort, num_elem: int) -> None:
        self._end_here(port).release(num_elem)

    def __repr__(self) -> str:
        return f"ObjectFifo({self._type}, depth={self.depth}, name={self.name!r})"


def _shim_request(tile: Tile | None) -> core.Tile | None:
    return None if tile is None else tile._request(core.TileKind.shim)


class ObjectFifoHandle(HasArrayType):
    """One end of a fifo. It belongs to one worker, one link or the sequence."""

    def __init__(self, fifo: ObjectFifo, end: core.FifoEnd) -> None:
        self._core, self._type, self._object_fifo = end, fifo.obj_type, fifo
        self._is_prod = end.is_producer
        self.obj_type, self.depth = fifo.obj_type, end.depth
        self.handle_type = "prod" if end.is_producer else "cons"
        self._endpoint: ObjectFifoEndpoint | None = None

    @property
    def name(self) -> str:
        return self._core.fifo.name

    @property
    def op(self) -> ObjectFifo:
        return self._object_fifo

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        program().add(self._core)

    @property
    def channel(self) -> int | None:
        return self._core.options.channel

    @property
    def dims_from_stream(self) -> StreamDims | None:
        return self._core.options.from_stream or None

    @property
    def endpoint(self) -> ObjectFifoEndpoint | None:
        if self._endpoint is None and self._core.tile is not None:
            self._endpoint = ObjectFifoEndpoint(Tile._wrap(self._core.tile))
        return self._endpoint

    @endpoint.setter
    def endpoint(self, endpoint: ObjectFifoEndpoint) -> None:
        self._core.attach(endpoint._home)
        self._endpoint = endpoint

    def all_of_endpoints(self) -> list[ObjectFifoEndpoint | None]:
        fifo = self.op
        return [ObjectFifoHandle(fifo, end).endpoint for end in fifo._core.ends]

    def _give_to_sequence(self, tile: Tile | None = None) -> None:
        if self._core.tile is None:
            request = _shim_request(tile) or self._core.options.tile
            self._core.attach(request or AnyShimTile._request(core.TileKind.shim))

    def acquire(self, num_elem: int) -> Any:
        """Waits until this end holds `num_elem` objects in all, and gives them oldest first."""
        objects = self._core.acquire(num_elem)
        return objects[0] if num_elem == 1 else objects

    def release(self, num_elem: int) -> None:
        self._core.release(num_elem)

    def fill(self, source: Any, *args: Any, **options: Any) -> core.Task:
        """Queues a transfer from host memory; the options are those of `drain`."""
        return self._core.fill(*_options.transfer(source, *args, **options))

    def drain(self, dest: Any, *args: Any, **options: Any) -> core.Task:
        """Queues a transfer to host memory, and returns at once.

        The options are `tap`, `wait`, `packet`, `offset_parameter`, `group`, `sizes`, `strides`,
        `offset`, `transfer_len`, `managed` and `burst_length`. With `wait`, finishing the group
        waits for it.
        """
        return self._core.drain(*_options.transfer(dest, *args, **options))

    def split(
        self,
        offsets: Sequence[int],
        tile: Tile | None = AnyMemTile,
        depths: Sequence[int] | None = None,
        obj_types: Sequence[Any] | None = None,
        names: Sequence[str] | None = None,
        dims_to_stream: Sequence[StreamDims | None] | None = None,
        dims_from_stream: Sequence[StreamDims | None] | None = None,
        plio: bool = False,
        repeat_counts: Sequence[int | None] | None = None,
        pad_dimensions: Sequence[PadDims | None] | None = None,
        pad_value: Sequence[int] | None = None,
        *,
        to_stream: Sequence[Any] | None = None,
        from_stream: Sequence[Any] | None = None,
        channels: Sequence[int | None] | None = None,
        placement: Tile | None = None,
        _joins: bool = False,
    ) -> list[ObjectFifo]:
        """Deals each object out to new fifos; a share runs from its offset to the next."""
        branches = _options.branches(
            offsets, plio, obj_types=obj_types, depths=depths, channels=channels, names=names,
            dims_to_stream=either(dims_to_stream, to_stream),
            dims_from_stream=either(dims_from_stream, from_stream),
            repeat_counts=repeat_counts, pad_dimensions=pad_dimensions, pad_value=pad_value,
        )  # fmt: skip
        link = self._core.join if _joins else self._core.split
        return [*map(ObjectFifo._wrap, link(branches, _link_tile(tile, placement)))]

    def join(self, offsets: Sequence[int], *args: Any, **options: Any) -> list[ObjectFifo]:
        """Gathers each object from new fifos. The options are those of `split`."""
        return self.split(offsets, *args, **options, _joins=True)

    def forward(
        self,
        tile: Tile | None = AnyMemTile,
        obj_type: Any = None,
        depth: int | None = None,
        name: str | None = None,
        dims_to_stream: StreamDims | None = None,
        dims_from_stream: StreamDims | None = None,
        plio: bool = False,
        repeat_count: int | None = None,
        pad_dimensions: PadDims | None = None,
        pad_value: int = 0,
        *,
        to_stream: Any = None,
        from_stream: Any = None,
        channel: int | None = None,
        placement: Tile | None = None,
    ) -> ObjectFifo:
        """Passes each object on to a new fifo, through a memory tile."""
        options = _options.fifo_options(
            name,
            either(dims_to_stream, to_stream),
            either(dims_from_stream, from_stream),
            repeat_count,
            pad_dimensions,
            pad_value,
            plio=plio,
        )
        branch = core.FifoBranch(0, obj_type, depth, options, channel)
        return ObjectFifo._wrap(self._core.forward(branch, _link_tile(tile, placement)))

    def __repr__(self) -> str:
        return f"<{self.handle_type} of {self.name!r}>"


class ObjectFifoLink(ObjectFifoEndpoint):
    """Connects existing consumers to existing producers. Making it is enough."""

    def __init__(
        self,
        srcs: ObjectFifoHandle | Sequence[ObjectFifoHandle],
        dsts: ObjectFifoHandle | Sequence[ObjectFifoHandle],
        tile: Tile | None = AnyMemTile,
        src_offsets: Sequence[int] | None = None,
        dst_offsets: Sequence[int] | None = None,
        *,
        placement: Tile | None = None,
    ) -> None:
        super().__init__(Tile._wrap(_link_tile(tile, placement)))
        sources, targets = ([end._core for end in flatten([ends])] for ends in (srcs, dsts))
        offsets = src_offsets if len(sources) > 1 else dst_offsets
        core.link(sources, targets, list(either((), offsets)), self._home)
