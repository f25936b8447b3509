"""The devices, and the one that designs are built for."""

from __future__ import annotations

from typing import ClassVar

from aie.dialects._aie_enum_gen import AIEDevice, AIETileType
from aie.iron.device.tile import TILE_TYPES, Tile
from ironsand import _core

_CLASSES: dict[str, type[Device]] = {}


class Device(_core.Device):
    _name: ClassVar[str]

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name:
            cls._name = name
            _CLASSES[name] = cls

    def __init__(self) -> None:
        if not self._name.startswith("npu"):
            _core.unsupported(f"the Versal device {self._name}")
        super().__init__(self._name)

    def resolve(self) -> AIEDevice:
        return AIEDevice[self.name]

    def get_tile_type(self, col: int, row: int) -> AIETileType:
        if not self.contains(col, row):
            _core.reject(f"tile ({col}, {row}) is not on {self.name}")
        return TILE_TYPES[self.kind_of_row(row)]

    def _tiles(self, tile_type: AIETileType) -> list[Tile]:
        positions = ((col, row) for col in range(self.cols) for row in range(self.rows))
        return [Tile(*at) for at in positions if self.get_tile_type(*at) == tile_type]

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
class XCVC1902(Device, name="xcvc1902"): ...
class XCVE2302(Device, name="xcve2302"): ...
class XCVE2802(Device, name="xcve2802"): ...
# fmt: on


def wrap_device(device: _core.Device | AIEDevice) -> Device:
    return _CLASSES[device.name]()


def from_name(name: str, *, n_cols: int | None = 1) -> Device:
    """`npu`, `npu1` or `npu2` with `n_cols` columns; None is all of them."""
    if name.startswith("xc") and name in _CLASSES:
        return _CLASSES[name]()
    whole = _core.Device(name)
    return wrap_device(whole if n_cols is None else _core.Device(whole.arch, n_cols))


def get_current_device(*, probe_runtime: bool = True) -> Device | None:
    """The device that was set, else the attached one."""
    device = _core.current_device() if probe_runtime else _core.selected_device()
    return None if device is None else wrap_device(device)


class set_current_device:
    """Sets the current device at once. In a `with`, the former one comes back at the end."""

    def __init__(self, device: Device | None) -> None:
        self._device, self._former = device, _core.selected_device()
        _core.select_device(device)

    def __enter__(self) -> Device | None:
        return self._device

    def __exit__(self, *_: object) -> None:
        _core.select_device(self._former)


def ensure_current_device(*, probe_runtime: bool = True) -> Device | None:
    device = get_current_device(probe_runtime=probe_runtime)
    _core.select_device(device)
    return device
