"""Streams between ports, below fifos."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from aie import _building
from aie.dialects._aie_enum_gen import DMAChannelDir, WireBundle
from aie.iron.dataflow import _options
from aie.iron.dataflow.tile_dma import DmaEndpoint
from aie.iron.device.tile import Tile
from ironsand import _core


@dataclass
class PacketDest:
    """One more destination of a `PacketFlow`: a `tile`, its `port` and that port's `channel`."""

    tile: Tile
    port: WireBundle = WireBundle.DMA
    channel: int = 0

    def _port(self) -> _core.Port:
        return _core.Port(self.tile._core, self.channel, self.port == WireBundle.Core)

    def _switch_port(self) -> _core.SwitchPort:
        return _core.SwitchPort(self.tile._core, WireBundle(self.port).name, self.channel)


class FlowEndpoint(DmaEndpoint):
    """An end of a flow, whose channel may be chosen only when the program is resolved."""

    def __init__(self, flow: Flow, position: int) -> None:
        self._flow, self._position = flow, position
        self.tile = flow._ends[position].tile
        self.direction = DMAChannelDir.S2MM if position else DMAChannelDir.MM2S

    @property
    def channel(self) -> int:  # type: ignore[override]
        """The number of the DMA channel. Reading it settles one that the flow had left open."""
        if self._position in self._flow._open:
            self._flow._choose_channels()
        return self._flow._ends[self._position].channel

    def __repr__(self) -> str:
        return f"the {self.direction.name} end of a flow on {self.tile}"


class Flow:
    """A stream from one port to one or more. `shim_symbol` names its shim end, for tasks.

    A channel that is left out is 0, unless the flow is used through `endpoint`, `fill` or `drain`.
    It is then the lowest that no other flow has. Another flow's `endpoint` shares its channel.

    Attributes:
        src: The tile that sends.
        dst: The tile or tiles that receive.
        name: A label for the program's own use.
    """

    _packet_id: int | None = None
    _keep_header = False

    def __init__(
        self,
        src: Tile,
        dst: Tile | Sequence[Tile],
        *,
        src_port: WireBundle = WireBundle.DMA,
        src_channel: int | DmaEndpoint | None = None,
        dst_port: WireBundle = WireBundle.DMA,
        dst_channel: int | DmaEndpoint | None = None,
        shim_symbol: str | None = None,
        name: str | None = None,
    ) -> None:
        self.src, self.dst, self.name, self._where = src, dst, name, _core.caller()
        targets = list(_building.flatten([dst]))
        if not targets:
            _core.reject("a flow needs a destination")
        self._ends = [PacketDest(src, src_port), *(PacketDest(tile, dst_port) for tile in targets)]
        # By position: each end whose channel is still open, and the channel that it shares.
        self._open: dict[int, DmaEndpoint | None] = {}
        for position, channel in enumerate([src_channel, *[dst_channel] * len(targets)]):
            if channel is None or isinstance(channel, DmaEndpoint):
                self._open[position] = channel
            else:
                self._ends[position].channel = channel
        self._shim_symbol = shim_symbol
        # Asked for now, so that a message about a tile names this line.
        self._kinds = [end.tile._core.kind for end in self._ends]

    def all_tiles(self) -> list[Tile]:
        """Returns the tile of the source, and then that of each destination."""
        return [end.tile for end in self._ends]

    def endpoint(self, tile: Tile) -> FlowEndpoint:
        """Returns the flow's end on `tile`, which a `DmaChannel` can take as its channel."""
        found = [i for i, end in enumerate(self._ends) if end.tile._core.is_same(tile._core)]
        if len(found) != 1:
            _core.reject(f"{tile} has {len(found)} ends of this flow, and not one")
        return FlowEndpoint(self, found[0])

    def _shim_end(self, position: int, attempt: str) -> FlowEndpoint:
        if self._kinds[position] != _core.TileKind.shim:
            side = "destination" if position else "source"
            _core.reject(f"{attempt} needs a flow whose {side} is a shim tile")
        return FlowEndpoint(self, position)

    def _transfer(self, end: FlowEndpoint, *args: Any, **options: Any) -> _core.Task:
        arguments, channel = _options.transfer(*args, **options), end._channel()
        self.resolve()
        return _core.queue_transfer(channel, *arguments)

    def fill(self, source: Any, *args: Any, **options: Any) -> _core.Task:
        """In the sequence: queues a transfer from host memory into a flow that starts at a shim.

        The options are those of `ObjectFifoHandle.drain`. A packet flow's transfers carry its id
        unless they give another.
        """
        if self._packet_id is not None:
            options.setdefault("packet", (0, self._packet_id))
        return self._transfer(self._shim_end(0, "fill"), source, *args, **options)

    def drain(self, dest: Any, *args: Any, **options: Any) -> _core.Task:
        """In the sequence: queues a transfer to host memory from a flow that ends at a shim.

        The options are those of `ObjectFifoHandle.drain`.
        """
        return self._transfer(self._shim_end(1, "drain"), dest, *args, **options)

    def _choose_channels(self) -> None:
        program = _building.program()
        if self in _building.symbols():
            return
        for position, shared in self._open.items():
            own = FlowEndpoint(self, position)
            if shared is None:
                channel = program.free_channel(own.tile._core, own.direction)
            elif shared.direction == own.direction and shared.tile._core.is_same(own.tile._core):
                channel = shared.channel
            else:
                _core.reject(f"{own} cannot share {shared}")
            self._ends[position].channel = channel
        self._add_to(program)

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        """Adds the flow to the design that is being built, unless it is there already."""
        if any(self._open.values()) or self._packet_id is not None:
            self._choose_channels()
        self._add_to(_building.program())

    def _add_to(self, program: _core.Program) -> None:
        if not _building.is_first_use(self):
            return
        source, *targets = self._ends
        packets = (self._packet_id, self._keep_header, self._where)
        if any(end.port not in (WireBundle.DMA, WireBundle.Core) for end in self._ends):
            ports = [end._switch_port() for end in targets]
            program.control_flow(source._switch_port(), ports, *packets)
        elif self._packet_id is None:
            for target in targets:
                program.flow(source._port(), target._port(), self._where)
        else:
            ends = [end._port() for end in targets]
            program.packet_flow(self._packet_id, source._port(), ends, *packets[1:])
        if self._shim_symbol is not None:
            shim = FlowEndpoint(self, 0 if self._kinds[0] == _core.TileKind.shim else 1)
            program.shim_port(self._shim_symbol, shim._channel(), self._where)


class PacketFlow(Flow):
    """Delivers the packets with one id to every destination. Its channels are 0 by default.

    Attributes:
        pkt_id: The id in the header of the packets that it delivers.
    """

    def __init__(
        self,
        pkt_id: int,
        src: Tile,
        dst: Tile,
        *,
        extra_dsts: Iterable[PacketDest] = (),
        keep_pkt_header: bool = False,
        **ports: Any,
    ) -> None:
        ports = {"src_channel": 0, "dst_channel": 0} | ports
        super().__init__(src, dst, **ports)
        self.pkt_id = self._packet_id = pkt_id
        self._keep_header = bool(keep_pkt_header)
        self._ends += extra_dsts
