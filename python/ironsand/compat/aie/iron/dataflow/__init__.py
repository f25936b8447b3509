"""Ways to move data between tiles: fifos, and the flows and DMA channels below them."""

from aie.iron.dataflow.cascadeflow import CascadeFlow
from aie.iron.dataflow.endpoint import ObjectFifoEndpoint
from aie.iron.dataflow.flow import Flow, FlowEndpoint, PacketDest, PacketFlow
from aie.iron.dataflow.objectfifo import (
    ObjectFifo,
    ObjectFifoHandle,
    ObjectFifoLink,
    PadDims,
    StreamDims,
)
from aie.iron.dataflow.tile_dma import (
    Acquire,
    Bd,
    BdIteration,
    DmaChannel,
    DmaEndpoint,
    Release,
    TileDma,
)

__all__ = [
    "Acquire", "Bd", "BdIteration", "CascadeFlow", "DmaChannel", "DmaEndpoint", "Flow",
    "FlowEndpoint", "ObjectFifo",
    "ObjectFifoEndpoint", "ObjectFifoHandle", "ObjectFifoLink", "PacketDest", "PacketFlow",
    "PadDims", "Release", "StreamDims", "TileDma",
]  # fmt: skip
