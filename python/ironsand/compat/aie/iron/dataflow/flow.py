"""Streams between ports, below fifos."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from aie.dialects._aie_enum_gen import DMAChannelDir, WireBundle
from aie.iron.device.tile import Tile
from ironsand import _core


@dataclass
class PacketDest:
    tile: Tile
    port: WireBundle = WireBundle.DMA
    channel: int = 0

    def _port(self) -> _core.Port:
        if self.port not in (WireBundle.DMA, WireBundle.Core):
            _core.unsupported(f"a flow that ends at a {self.port} port")
        return _core.Port(self.tile._core, self.channel, self.port == WireBundle.Core)


class Flow:
    """A stream between two ports. `shim_symbol` names its shim end, for the sequence's tasks."""

    def __init__(
        self,
        src: Tile,
        dst: Tile,
        *,
        src_port: WireBundle = WireBundle.DMA,
        src_channel: int = 0,
        dst_port: WireBundle = WireBundle.DMA,
        dst_channel: int = 0,
        shim_symbol: str | None = None,
    ) -> None:
        self.src, self.dst, self._where = src, dst, _core.caller()
        self._source = PacketDest(src, src_port, src_channel)._port()
        self._targets = [PacketDest(dst, dst_port, dst_channel)._port()]
        self._shim_symbol = shim_symbol
        if src._core.kind == _core.TileKind.shim:
            self._shim = _core.Channel(src._core, DMAChannelDir.MM2S, src_channel)
        else:
            self._shim = _core.Channel(dst._core, DMAChannelDir.S2MM, dst_channel)

    def _connect(self, program: _core.Program) -> None:
        program.flow(self._source, self._targets[0], self._where)

    def _add_to(self, program: _core.Program) -> None:
        self._connect(program)
        if self._shim_symbol is not None:
            program.shim_port(self._shim_symbol, self._shim, self._where)


class PacketFlow(Flow):
    """Delivers the packets with one id to every destination."""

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
        super().__init__(src, dst, **ports)
        self.pkt_id, self._keep_header = pkt_id, bool(keep_pkt_header)
        self._targets += [dest._port() for dest in extra_dsts]

    def _connect(self, program: _core.Program) -> None:
        program.packet_flow(
            self.pkt_id, self._source, self._targets, self._keep_header, self._where
        )
