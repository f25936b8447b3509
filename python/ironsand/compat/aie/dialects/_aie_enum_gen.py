"""The enumerations of the `aie` dialect."""

from enum import IntEnum

from ironsand._core import Architecture as AIEArch
from ironsand._core import DMAChannelDir, LockAction

__all__ = [
    "AIEArch", "AIEDevice", "AIETileType", "DMAChannelDir", "LockAction", "ObjectFifoPort",
    "TraceMode", "TracePacketType", "TraceShimRouting", "WireBundle",
]  # fmt: skip


class _Named(IntEnum):
    def __str__(self) -> str:
        return self.name


class AIETileType(_Named):
    CoreTile, MemTile, ShimNOCTile, ShimPLTile = range(4)


class ObjectFifoPort(_Named):
    Produce, Consume = range(2)


class TraceMode(_Named):
    EventTime, EventPC, Execution = range(3)


class TracePacketType(_Named):
    Core, Mem, ShimTile, MemTile = range(4)


class TraceShimRouting(_Named):
    Single = 0


class WireBundle(_Named):
    Core, DMA, FIFO, South, West, North, East, PLIO, NOC, Trace, TileControl = range(11)
    Ctrl = 10  # Its older name.


class AIEDevice(_Named):
    xcvc1902, xcve2302, xcve2802, npu1, npu1_1col, npu1_2col, npu1_3col = range(1, 8)
    npu2, npu2_1col, npu2_2col, npu2_3col, npu2_4col, npu2_5col, npu2_6col, npu2_7col = range(8, 16)
    npu3, npu3_1col, npu3_2col = range(16, 19)
    npu1_4col = npu = 4  # Its older names.


# Programs compare a device's architecture with these too. No device here has one of them.
for _name in ("AIE1", "AIE2ps", "AIE4"):
    setattr(AIEArch, _name, _name)
