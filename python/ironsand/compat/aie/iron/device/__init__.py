"""The devices that a design can be built for, and the tiles that its parts can ask for."""

from aie.dialects._aie_enum_gen import AIEArch as AIEArch
from aie.iron.device.device import *  # noqa: F403
from aie.iron.device.tile import AnyComputeTile as AnyComputeTile
from aie.iron.device.tile import AnyMemTile as AnyMemTile
from aie.iron.device.tile import AnyShimTile as AnyShimTile
from aie.iron.device.tile import Tile as Tile
