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
    """The kinds of tile in an array.

    Attributes:
        CoreTile: A tile with a core, which runs a worker, and that core's memory.
        MemTile: A tile with a large memory and no core.
        ShimNOCTile: A shim, which moves data between host memory and the array.
        ShimPLTile: A shim that faces programmable logic. An NPU has none.
    """

    CoreTile, MemTile, ShimNOCTile, ShimPLTile = range(4)


class ObjectFifoPort(_Named):
    """The end of a fifo that a core uses: `Produce` to write objects, or `Consume` to read them."""

    Produce, Consume = range(2)


class TraceMode(_Named):
    """What a trace unit records.

    Only `EventTime`, the cycle of each event, is supported. `EventPC` would record the program
    counter at each event, and `Execution` the core's branches.
    """

    EventTime, EventPC, Execution = range(3)


class TracePacketType(_Named):
    """The trace unit that sends a packet: that of a `Core`, of a core's memory (`Mem`), of a
    `ShimTile` or of a `MemTile`.
    """

    Core, Mem, ShimTile, MemTile = range(4)


class TraceShimRouting(_Named):
    """How traces leave the array. The only way is `Single`, which sends all through one shim."""

    Single = 0


class WireBundle(_Named):
    """A group of ports of a tile's stream switch.

    Attributes:
        Core: The streams that the core reads and writes itself.
        DMA: The channels of the tile's DMA.
        FIFO: The small queue inside the switch.
        South: The ports that face the tile below.
        West: The ports that face the previous column.
        North: The ports that face the tile above.
        East: The ports that face the next column.
        PLIO: The ports to programmable logic, which an NPU does not have.
        NOC: A shim's ports to the chip's network.
        Trace: The output of the tile's trace units.
        TileControl: The port that takes control packets.
        Ctrl: The older name of `TileControl`.
    """

    Core, DMA, FIFO, South, West, North, East, PLIO, NOC, Trace, TileControl = range(11)
    Ctrl = 10  # Its older name.


class AIEDevice(_Named):
    """The devices that `@device` can name.

    `npu1` is a whole NPU1, of four columns. `npu` and `npu1_4col` are its older names, and
    `npu1_1col`, `npu1_2col` and `npu1_3col` are parts of it.

    `npu2` is a whole NPU2, of eight columns. Its parts are `npu2_1col`, `npu2_2col`, `npu2_3col`,
    `npu2_4col`, `npu2_5col`, `npu2_6col` and `npu2_7col`.

    Building for `npu3`, `npu3_1col` or `npu3_2col`, or for the Versal devices `xcvc1902`,
    `xcve2302` and `xcve2802`, raises an `[unsupported]` error.
    """

    xcvc1902, xcve2302, xcve2802, npu1, npu1_1col, npu1_2col, npu1_3col = range(1, 8)
    npu2, npu2_1col, npu2_2col, npu2_3col, npu2_4col, npu2_5col, npu2_6col, npu2_7col = range(8, 16)
    npu3, npu3_1col, npu3_2col = range(16, 19)
    npu1_4col = npu = 4  # Its older names.


# Programs compare a device's architecture with these too. No device here has one of them.
for _name in ("AIE1", "AIE2ps", "AIE4"):
    setattr(AIEArch, _name, _name)
