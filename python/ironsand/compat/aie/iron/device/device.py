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
        return AIEDevice[self.name]

    @property
    def core_memory_bytes(self) -> int:
        return self._tm.get_local_memory_size()

    @property
    def core_memory_banks(self) -> int:
        return self._tm.get_num_banks(0, self.rows - 1)

    @property
    def core_memory_bank_bytes(self) -> int:
        return self.core_memory_bytes // self.core_memory_banks

    @property
    def can_dispatch_full_elf(self) -> bool:
        return self.arch == _core.Architecture.AIE2p

    def get_tile_type(self, col: int, row: int) -> AIETileType:
        return self._tm.get_tile_type(col, row)

    def get_num_connections(self, tile: Tile, output: bool) -> int:
        """How many DMA channels the tile has in one direction."""
        return _core.limits_of(self.kind_of_row(_position(tile)[1])).dma_channels

    def get_num_source_switchbox_connections(self, t: Tile) -> int:
        return self._tm.get_num_source_switchbox_connections(*_position(t), WireBundle.DMA)

    def get_num_source_shim_mux_connections(self, t: Tile) -> int:
        return self._tm.get_num_source_shim_mux_connections(*_position(t), WireBundle.DMA)

    get_num_dest_switchbox_connections = get_num_source_switchbox_connections
    get_num_dest_shim_mux_connections = get_num_source_shim_mux_connections

    def is_mem_accessible(self, source_tile: Tile, tiles: Sequence[Tile]) -> bool:
        """Whether `source_tile` can reach the memory of all of `tiles`."""
        return all(_core.can_reach(*_position(source_tile), *_position(tile)) for tile in tiles)

    def tile_iterator(self) -> Iterator[Tile]:
        for col in range(self.cols):
            for row in range(self.rows):
                yield Tile(col, row, tile_type=self.get_tile_type(col, row))

    def _tiles(self, tile_type: AIETileType) -> list[Tile]:
        return [Tile(t.col, t.row) for t in self.tile_iterator() if t.tile_type == tile_type]

    def get_shim_tiles(self) -> list[Tile]:
        return self._tiles(AIETileType.ShimNOCTile)

    def get_mem_tiles(self) -> list[Tile]:
        return self._tiles(AIETileType.MemTile)

    def get_compute_tiles(self) -> list[Tile]:
        return self._tiles(AIETileType.CoreTile)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[type[Device], tuple[()]]:
        return type(self), ()

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


# fmt: off
class NPU1(Device, name="npu1"): ...
class NPU1Col1(Device, name="npu1_1col"): ...
class NPU1Col2(Device, name="npu1_2col"): ...
class NPU1Col3(Device, name="npu1_3col"): ...
class NPU2(Device, name="npu2"): ...
class NPU2Col1(Device, name="npu2_1col"): ...
class NPU2Col2(Device, name="npu2_2col"): ...
class NPU2Col3(Device, name="npu2_3col"): ...
class NPU2Col4(Device, name="npu2_4col"): ...
class NPU2Col5(Device, name="npu2_5col"): ...
class NPU2Col6(Device, name="npu2_6col"): ...
class NPU2Col7(Device, name="npu2_7col"): ...
class NPU3(Device, name="npu3"): ...
class NPU3Col1(Device, name="npu3_1col"): ...
class NPU3Col2(Device, name="npu3_2col"): ...
class XCVC1902(Device, name="xcvc1902"): ...
class XCVE2302(Device, name="xcve2302"): ...
class XCVE2802(Device, name="xcve2802"): ...
# fmt: on


def wrap_device(device: _core.Device | AIEDevice) -> Device:
    return _CLASSES[device.name]()


def from_name(name: str, *, n_cols: int | None = 1) -> Device:
    """`npu`, `npu1` or `npu2` with `n_cols` columns; None is all of them."""
    whole = device_named(name.lower())
    return wrap_device(whole if n_cols is None else _core.Device(whole.arch, n_cols))


def get_current_device(*, probe_runtime: bool = True) -> Device | None:
    """The device that was set, else the attached one."""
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
    device = get_current_device(probe_runtime=probe_runtime)
    _core.select_device(device)
    return device
