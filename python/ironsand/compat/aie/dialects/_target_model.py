"""What a device has at each position, under the names of upstream's target model."""

from __future__ import annotations

from aie.dialects._aie_enum_gen import AIEArch, AIEDevice, AIETileType, WireBundle
from ironsand import _core
from ironsand._core import TileKind

TILE_TYPES = {
    TileKind.core: AIETileType.CoreTile,
    TileKind.memory: AIETileType.MemTile,
    TileKind.shim: AIETileType.ShimNOCTile,
}
"""The `AIETileType` for each of the library's kinds of tile."""

# A switch's ports in the order of their numbers: each bundle, and how many ports of it lead out of
# the switch and into it.
_SWITCH_PORTS = {
    TileKind.core: "Core 1 1, DMA 2 2, TileControl 1 1, FIFO 1 1, South 4 6, West 4 4, North 6 4, "
    "East 4 4, Trace 0 2",
    TileKind.memory: "DMA 6 6, TileControl 1 1, South 4 6, North 6 4, Trace 0 1",
    TileKind.shim: "TileControl 1 1, FIFO 1 1, South 6 8, West 4 4, North 6 4, East 4 4, Trace 0 1",
}


def switch_ports(kind: TileKind, master: bool) -> list[tuple[WireBundle, int]]:
    """The bundle and channel of each port, by its number. A master port leads out of the switch."""
    rows = (entry.split() for entry in _SWITCH_PORTS[kind].split(","))
    return [
        (WireBundle[bundle], channel)
        for bundle, masters, slaves in rows
        for channel in range(int(masters if master else slaves))
    ]


def device_named(name: str) -> _core.Device:
    """Returns the device with a name such as "npu2_4col". NPU3 and Versal are unsupported."""
    if name.startswith("npu3"):
        _core.unsupported("NPU3 (AIE4)")
    if name.startswith("xc"):
        _core.unsupported(f"the Versal device {name}")
    return _core.Device(name)


class AIETargetModel:
    """Answers questions about a device's tiles, such as their memory, locks and ports."""

    def __init__(self, device: _core.Device) -> None:
        self._device = device

    def columns(self) -> int:
        """Returns how many columns of tiles a design can use."""
        return self._device.cols

    def rows(self) -> int:
        """Returns how many tiles a column has, counting its shim and its memory tile."""
        return self._device.rows

    def is_npu(self) -> bool:
        """Returns True, since every supported device is an NPU."""
        return True

    def get_target_arch(self) -> AIEArch:
        """Returns the generation of the device's cores."""
        return self._device.arch

    def get_column_shift(self) -> int:
        """Returns the bit at which a tile's column starts in a register's full address."""
        return 25

    def get_row_shift(self) -> int:
        """Returns the bit at which a tile's row starts in a register's full address."""
        return 20

    def get_num_mem_tile_rows(self) -> int:
        """Returns how many memory tiles each column has, which is one."""
        return 1

    def get_local_memory_size(self) -> int:
        """Returns the bytes of data memory on one core's tile."""
        return _core.limits_of(TileKind.core).memory_bytes

    def get_mem_tile_size(self) -> int:
        """Returns the bytes of memory on one memory tile."""
        return _core.limits_of(TileKind.memory).memory_bytes

    def _kind(self, col: int, row: int) -> TileKind:
        if not self._device.contains(col, row):
            _core.reject(f"tile ({col}, {row}) is not on {self._device.name}")
        return self._device.kind_of_row(row)

    def is_valid_tile(self, col: int, row: int) -> bool:
        """Returns whether the device has a tile at that position."""
        return self._device.contains(col, row)

    def get_tile_type(self, col: int, row: int) -> AIETileType:
        """Returns the kind of the tile at that position, which must be on the device."""
        return TILE_TYPES[self._kind(col, row)]

    def is_core_tile(self, col: int, row: int) -> bool:
        """Returns whether the tiles of that row have cores."""
        return self._device.kind_of_row(row) == TileKind.core

    def is_mem_tile(self, col: int, row: int) -> bool:
        """Returns whether that row holds the memory tiles."""
        return self._device.kind_of_row(row) == TileKind.memory

    def is_shim_noc_tile(self, col: int, row: int) -> bool:
        """Returns whether that row holds the shims, which reach host memory."""
        return self._device.kind_of_row(row) == TileKind.shim

    is_shim_noc_or_pl_tile = is_shim_noc_tile

    def is_shim_pl_tile(self, col: int, row: int) -> bool:
        """Returns False, since an NPU has no shim that faces programmable logic."""
        return False

    def get_num_locks(self, col: int, row: int) -> int:
        """Returns how many hardware locks the tile at that position has."""
        return _core.limits_of(self._kind(col, row)).locks

    def get_num_bds(self, col: int, row: int) -> int:
        """Returns how many buffer descriptors the DMA of that tile has."""
        return _core.limits_of(self._kind(col, row)).descriptors

    def get_num_banks(self, col: int, row: int) -> int:
        """Returns how many banks the memory of that tile is divided into."""
        return 8 if self._kind(col, row) == TileKind.memory else 4

    def is_legal_mem_affinity(self, col: int, row: int, mem_col: int, mem_row: int) -> bool:
        """Returns whether the first tile can reach the memory of the second directly."""
        return _core.can_reach(col, row, mem_col, mem_row)

    def _ports(self, col: int, row: int, bundle: WireBundle, master: bool) -> int:
        edges = {
            WireBundle.West: col == 0,
            WireBundle.East: col == self.columns() - 1,
            WireBundle.North: row == self.rows() - 1,
        }
        ports = switch_ports(self._kind(col, row), master)
        return 0 if edges.get(bundle) else sum(own == bundle for own, _ in ports)

    def get_num_dest_switchbox_connections(self, col: int, row: int, bundle: WireBundle) -> int:
        """Returns how many ports of `bundle` lead out of that tile's stream switch."""
        return self._ports(col, row, bundle, True)

    def get_num_source_switchbox_connections(self, col: int, row: int, bundle: WireBundle) -> int:
        """Returns how many ports of `bundle` lead into that tile's stream switch."""
        return self._ports(col, row, bundle, False)

    def get_num_dest_shim_mux_connections(self, col: int, row: int, bundle: WireBundle) -> int:
        """Returns a shim's DMA channels in one direction, or 0 for another tile.

        Only the bundle `DMA` is supported.
        """
        if bundle != WireBundle.DMA:
            _core.unsupported(f"a shim's connections to its {bundle} port")
        kind = self._kind(col, row)
        return _core.limits_of(kind).dma_channels if kind == TileKind.shim else 0

    get_num_source_shim_mux_connections = get_num_dest_shim_mux_connections


def get_target_model(device: AIEDevice | int) -> AIETargetModel:
    """Returns the `AIETargetModel` that describes the tiles of `device`."""
    return AIETargetModel(device_named(AIEDevice(device).name))
