"""The devices, and the one that designs are built for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

from aie.dialects._aie_enum_gen import AIEDevice, AIETileType, WireBundle
from aie.dialects._target_model import AIETargetModel, device_named
from aie.iron.device.tile import Tile
from ironsand import _core

_CLASSES: dict[str, type[Device]] = {}


def _position(tile: Tile) -> tuple[int, int]:
    if tile.col is None or tile.row is None:
        _core.reject(f"this needs a tile with a column and a row, not {tile}")
    return tile.col, tile.row


class Device(_core.Device):
    """The base of the devices that a design can be built for, such as `NPU1` and `NPU2`."""

    _name: ClassVar[str]

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name:
            cls._name = name
            _CLASSES[name] = cls

    def __init__(self) -> None:
        super().__init__(device_named(self._name).name)

    @property
    def _tm(self) -> AIETargetModel:
        return AIETargetModel(self)

    def resolve(self) -> AIEDevice:
        """Returns the member of `AIEDevice` by which the dialect names this device."""
        return AIEDevice[self.name]

    @property
    def core_memory_bytes(self) -> int:
        """The size of one core's data memory, which holds its buffers and its stack."""
        return self._tm.get_local_memory_size()

    @property
    def core_memory_banks(self) -> int:
        """How many equal banks one core's data memory is divided into."""
        return self._tm.get_num_banks(0, self.rows - 1)

    @property
    def core_memory_bank_bytes(self) -> int:
        """The size of one of the equal banks of a core's data memory."""
        return self.core_memory_bytes // self.core_memory_banks

    @property
    def can_dispatch_full_elf(self) -> bool:
        """Whether a whole design can be loaded from one ELF file, which only NPU2 allows."""
        return self.arch == _core.Architecture.AIE2p

    def get_tile_type(self, col: int, row: int) -> AIETileType:
        """Returns the kind of the tile at that position, which must be on the device."""
        return self._tm.get_tile_type(col, row)

    def get_num_connections(self, tile: Tile, output: bool) -> int:
        """How many DMA channels the tile has in one direction."""
        return _core.limits_of(self.kind_of_row(_position(tile)[1])).dma_channels

    def get_num_source_switchbox_connections(self, t: Tile) -> int:
        """Returns how many DMA channels, in one direction, join the stream switch of tile `t`."""
        return self._tm.get_num_source_switchbox_connections(*_position(t), WireBundle.DMA)

    def get_num_source_shim_mux_connections(self, t: Tile) -> int:
        """Returns the DMA channels in one direction if `t` is a shim, and otherwise 0."""
        return self._tm.get_num_source_shim_mux_connections(*_position(t), WireBundle.DMA)

    get_num_dest_switchbox_connections = get_num_source_switchbox_connections
    get_num_dest_shim_mux_connections = get_num_source_shim_mux_connections

    def is_mem_accessible(self, source_tile: Tile, tiles: Sequence[Tile]) -> bool:
        """Whether `source_tile` can reach the memory of all of `tiles`."""
        return all(_core.can_reach(*_position(source_tile), *_position(tile)) for tile in tiles)

    def tile_iterator(self) -> Iterator[Tile]:
        """Yields every tile, column by column and from the shim upwards."""
        for col in range(self.cols):
            for row in range(self.rows):
                yield Tile(col, row, tile_type=self.get_tile_type(col, row))

    def _tiles(self, tile_type: AIETileType) -> list[Tile]:
        return [Tile(t.col, t.row) for t in self.tile_iterator() if t.tile_type == tile_type]

    def get_shim_tiles(self) -> list[Tile]:
        """Returns the tiles of row 0, which move data to and from host memory."""
        return self._tiles(AIETileType.ShimNOCTile)

    def get_mem_tiles(self) -> list[Tile]:
        """Returns the tiles of row 1, which have a large memory and no core."""
        return self._tiles(AIETileType.MemTile)

    def get_compute_tiles(self) -> list[Tile]:
        """Returns the tiles that have a core, column by column."""
        return self._tiles(AIETileType.CoreTile)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[type[Device], tuple[()]]:
        return type(self), ()

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class NPU1(Device, name="npu1"):
    """The NPU of Phoenix and Hawk Point: four columns, each with four AIE2 cores."""


class NPU1Col1(Device, name="npu1_1col"):
    """One column of an NPU1, with four cores."""


class NPU1Col2(Device, name="npu1_2col"):
    """Two columns of an NPU1, with eight cores."""


class NPU1Col3(Device, name="npu1_3col"):
    """Three columns of an NPU1, with 12 cores."""


class NPU2(Device, name="npu2"):
    """The NPU of Strix and Krackan: eight columns, each with four AIE2P cores."""


class NPU2Col1(Device, name="npu2_1col"):
    """One column of an NPU2, with four cores."""


class NPU2Col2(Device, name="npu2_2col"):
    """Two columns of an NPU2, with eight cores."""


class NPU2Col3(Device, name="npu2_3col"):
    """Three columns of an NPU2, with 12 cores."""


class NPU2Col4(Device, name="npu2_4col"):
    """Four columns of an NPU2, with 16 cores."""


class NPU2Col5(Device, name="npu2_5col"):
    """Five columns of an NPU2, with 20 cores."""


class NPU2Col6(Device, name="npu2_6col"):
    """Six columns of an NPU2, with 24 cores."""


class NPU2Col7(Device, name="npu2_7col"):
    """Seven columns of an NPU2, with 28 cores."""


class NPU3(Device, name="npu3"):
    """An NPU with AIE4 cores. Making one raises an `[unsupported]` error."""


class NPU3Col1(Device, name="npu3_1col"):
    """One column of an NPU3. Making it raises an `[unsupported]` error."""


class NPU3Col2(Device, name="npu3_2col"):
    """Two columns of an NPU3. Making it raises an `[unsupported]` error."""


class XCVC1902(Device, name="xcvc1902"):
    """A Versal device, which is not an NPU. Making one raises an `[unsupported]` error."""


class XCVE2302(Device, name="xcve2302"):
    """A Versal device, which is not an NPU. Making one raises an `[unsupported]` error."""


class XCVE2802(Device, name="xcve2802"):
    """A Versal device, which is not an NPU. Making one raises an `[unsupported]` error."""


def wrap_device(device: _core.Device | AIEDevice) -> Device:
    """Returns the `Device`, such as `NPU2()`, that has the same name as `device`."""
    return _CLASSES[device.name]()


def from_name(name: str, *, n_cols: int | None = 1) -> Device:
    """Returns the device "npu", "npu1" or "npu2" with `n_cols` columns. None means all of them."""
    whole = device_named(name.lower())
    return wrap_device(whole if n_cols is None else _core.Device(whole.arch, n_cols))


def get_current_device(*, probe_runtime: bool = True) -> Device | None:
    """Returns the device that designs are built for.

    That is the one given to `set_current_device`, or else the virtual NPU that `IRONSAND_DEVICE`
    names. With `probe_runtime=False`, it is None unless one was set.
    """
    device = _core.current_device() if probe_runtime else _core.selected_device()
    return None if device is None else wrap_device(device)


class set_current_device:
    """Sets the current device at once. In a `with`, the former one comes back at the end."""

    def __init__(self, device: Device | AIEDevice | None) -> None:
        self._device = wrap_device(device) if isinstance(device, AIEDevice) else device
        self._former = _core.selected_device()
        _core.select_device(self._device)

    def __enter__(self) -> Device | None:
        return self._device

    def __exit__(self, *_: object) -> None:
        _core.select_device(self._former)


def ensure_current_device(*, probe_runtime: bool = True) -> Device | None:
    """Returns what `get_current_device` does, and also sets that as the current device."""
    device = get_current_device(probe_runtime=probe_runtime)
    _core.select_device(device)
    return device
