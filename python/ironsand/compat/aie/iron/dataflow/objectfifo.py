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
    """A queue of equal objects from one producer to one or more consumers.

    Give `prod()` and `cons()` to the workers or the sequence that use it.

    Args:
        obj_type: The type of one object, such as `np.ndarray[(64,), np.dtype[np.int32]]`.
        depth: How many objects each end has room for. With 2, one moves while another is used.
        name: What messages, reports and MLIR call the fifo.
        dims_to_stream: The order in which the producer's DMA reads each object, as (size, stride)
            pairs in elements.
        dims_from_stream_per_cons: The order in which each consumer's DMA writes an object.
        pad_dimensions: The (before, after) padding that a memory tile adds to each dimension of
            `dims_to_stream`.
        pad_value: The number that padding is made of.
        disable_synchronization: Leaves out the locks, so that `acquire` never waits.
        repeat_count: Sends each object this many times in a row.
        delegate_tile: The tile whose memory holds the objects when the two ends share them.
        via_DMA: Uses a stream even between neighbours that could share memory.
        init_values: An array for each of the producer's objects. The fifo then starts full.
        consumer_obj_type: A smaller type of object, in which consumers receive the stream.
        aie_stream: An (end, port) pair that makes a core use its own stream port in place of
            buffers. The end is 0 for the producer, 1 for the consumer and 2 for both.
        to_stream: `dims_to_stream`, given as a `TensorAccessPattern`.
        from_stream_per_cons: `dims_from_stream_per_cons`, given as a `TensorAccessPattern`.
    """

    to_stream: Any = None
    """The pattern in which the producer reads each object, if it was given under this name."""
    from_stream_per_cons: Any = None
    """The pattern in which consumers write each object, if it was given under this name."""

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
        """What messages, reports and MLIR call this fifo."""
        return self._core.name

    @property
    def obj_type(self) -> Any:
        """The `np.ndarray[...]` type of one of the producer's objects."""
        return self._type

    @property
    def op(self) -> ObjectFifo:
        """The fifo itself, which the dialect's builders take as it is."""
        return self

    def prod(
        self, depth: int | None = None, channel: int | None = None, tile: Tile | None = None
    ) -> ObjectFifoHandle:
        """Returns the producer's end, which is the same handle every time.

        `depth` replaces the fifo's for this end, `channel` chooses its DMA channel, and `tile`
        chooses the shim that fills it.
        """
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
        """Returns a new consumer's end at every call.

        Each consumer gets every object. `dims_from_stream` is the order in which its DMA writes an
        object, and the other options are those of `prod`.
        """
        dims = _options.stream_dims(either(dims_from_stream, from_stream))
        options = core.EndOptions(depth, dims, channel, _shim_request(tile))
        return ObjectFifoHandle(self, self._core.cons(options))

    def tiles(self, cons_only: bool = False) -> list[Tile]:
        """Returns the tile of each end, or of each consumer. Each must have an owner by now."""
        tiles = [end.tile for end in self._core.ends if not (cons_only and end.is_producer)]
        if None in tiles:
            core.reject(f"an end of '{self.name}' has no owner yet, and so no tile")
        return [Tile._wrap(tile) for tile in tiles if tile is not None]

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        """Adds every end of the fifo to the design that is being built."""
        for end in self._core.ends:
            program().add(end)

    def set_iter_count(self, iter_count: int) -> None:
        """Makes a memory tile go round the fifo's buffers that many times, and then stop."""
        self._core.set_iteration_count(iter_count)

    def set_repeat_count(self, count: int) -> None:
        """Makes the fifo send each object `count` times in a row."""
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
        """In a `@core` of the dialect: works as `ObjectFifoHandle.acquire`, on this core's end."""
        return self._end_here(port).acquire(num_elem)

    def release(self, port: ObjectFifoPort, num_elem: int) -> None:
        """In a `@core` of the dialect: works as `ObjectFifoHandle.release`, on this core's end."""
        self._end_here(port).release(num_elem)

    def __repr__(self) -> str:
        return f"ObjectFifo({self._type}, depth={self.depth}, name={self.name!r})"


def _shim_request(tile: Tile | None) -> core.Tile | None:
    return None if tile is None else tile._request(core.TileKind.shim)


class ObjectFifoHandle(HasArrayType):
    """One end of a fifo. It belongs to one worker, one link or the sequence.

    Attributes:
        obj_type: The type of one of the fifo's objects.
        depth: How many objects this end has room for.
        handle_type: "prod" for the producer, and "cons" for a consumer.
    """

    def __init__(self, fifo: ObjectFifo, end: core.FifoEnd) -> None:
        self._core, self._type, self._object_fifo = end, fifo.obj_type, fifo
        self._is_prod = end.is_producer
        self.obj_type, self.depth = fifo.obj_type, end.depth
        self.handle_type = "prod" if end.is_producer else "cons"
        self._endpoint: ObjectFifoEndpoint | None = None

    @property
    def name(self) -> str:
        """The name of the fifo that this is an end of."""
        return self._core.fifo.name

    @property
    def op(self) -> ObjectFifo:
        """The `ObjectFifo` that this is an end of."""
        return self._object_fifo

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        """Adds this end to the design that is being built."""
        program().add(self._core)

    @property
    def channel(self) -> int | None:
        """The DMA channel that was asked for, or None if the compiler chooses."""
        return self._core.options.channel

    @property
    def dims_from_stream(self) -> StreamDims | None:
        """The (size, stride) pairs by which this consumer's DMA writes an object, or None."""
        return self._core.options.from_stream or None

    @property
    def endpoint(self) -> ObjectFifoEndpoint | None:
        """The owner of this end, or None until it has one. Setting it puts the end on that tile."""
        if self._endpoint is None and self._core.tile is not None:
            self._endpoint = ObjectFifoEndpoint(Tile._wrap(self._core.tile))
        return self._endpoint

    @endpoint.setter
    def endpoint(self, endpoint: ObjectFifoEndpoint) -> None:
        self._core.attach(endpoint._home)
        self._endpoint = endpoint

    def all_of_endpoints(self) -> list[ObjectFifoEndpoint | None]:
        """Returns the owner of each end of the fifo, with None for one that has no owner yet."""
        fifo = self.op
        return [ObjectFifoHandle(fifo, end).endpoint for end in fifo._core.ends]

    def _give_to_sequence(self, tile: Tile | None = None) -> None:
        if self._core.tile is None:
            request = _shim_request(tile) or self._core.options.tile
            self._core.attach(request or AnyShimTile._request(core.TileKind.shim))

    def acquire(self, num_elem: int) -> Any:
        """In a worker: waits until this end holds `num_elem` objects in all.

        Objects that it has not released yet count towards that.

        Returns the object itself for 1, and otherwise a list with the oldest first.
        """
        objects = self._core.acquire(num_elem)
        return objects[0] if num_elem == 1 else objects

    def release(self, num_elem: int) -> None:
        """In a worker: lets go of the `num_elem` oldest objects that this end holds.

        A producer's go on to the consumers, and a consumer's make room for new ones.
        """
        self._core.release(num_elem)

    def fill(self, source: Any, *args: Any, **options: Any) -> core.Task:
        """In the sequence: queues a transfer from the tensor `source`, and returns its task at
        once.

        The options are those of `drain`.
        """
        return self._core.fill(*_options.transfer(source, *args, **options))

    def drain(self, dest: Any, *args: Any, **options: Any) -> core.Task:
        """In the sequence: queues a transfer into the tensor `dest`, and returns its task at once.

        By default the whole tensor moves, in order. For a part or another order, give a
        `TensorAccessPattern` as `tap`, or give `offset`, `sizes`, `strides` and `transfer_len` in
        elements. `offset_parameter` adds a `ScratchpadParameter` to the offset.

        The task joins the `TaskGroup` given as `group`, or else one that is finished when the
        sequence ends. With `wait=True`, finishing the group waits for the transfer. With
        `managed=False` it joins no group, and you await and free it yourself.

        `packet` is the (type, id) of a packet header, and `burst_length` is how many bytes the shim
        asks of host memory at a time.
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
        """Cuts each object of this consumer into parts, and returns a new fifo for each part.

        A part runs from its entry in `offsets`, in elements, to the next.

        The DMA of `tile`, by default a memory tile, does the work. The other options are lists with
        an entry for each new fifo, and mean what those of `ObjectFifo` do.
        """
        branches = _options.branches(
            offsets, plio, obj_types=obj_types, depths=depths, channels=channels, names=names,
            dims_to_stream=either(dims_to_stream, to_stream),
            dims_from_stream=either(dims_from_stream, from_stream),
            repeat_counts=repeat_counts, pad_dimensions=pad_dimensions, pad_value=pad_value,
        )  # fmt: skip
        link = self._core.join if _joins else self._core.split
        return [*map(ObjectFifo._wrap, link(branches, _link_tile(tile, placement)))]

    def join(self, offsets: Sequence[int], *args: Any, **options: Any) -> list[ObjectFifo]:
        """Gathers each object of this producer from parts, and returns a new fifo for each part.

        The options are those of `split`.
        """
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
        """Returns a new fifo to which a tile, by default a memory tile, passes each object on.

        The options are those of `ObjectFifo`, for the new fifo.
        """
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
    """Makes a tile's DMA pass objects from the consumers `srcs` to the producers `dsts`.

    It joins the design as soon as it is made.

    With several sources, `src_offsets` says where each goes in the joined object. With several
    targets, `dst_offsets` says where each starts. Both count elements.
    """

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
