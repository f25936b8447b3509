"""The sequence as the owner of a fifo's end."""

from aie.dialects._aie_enum_gen import AIETileType
from aie.iron.dataflow.endpoint import ObjectFifoEndpoint
from aie.iron.device.tile import AnyShimTile, Tile


class RuntimeEndpoint(ObjectFifoEndpoint):
    """Stands for the sequence as the owner of a fifo's end, on a shim tile."""

    def __init__(self, tile: Tile = AnyShimTile, *, placement: Tile | None = None) -> None:
        super().__init__((placement or tile).with_type(AIETileType.ShimNOCTile))
