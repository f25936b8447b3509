"""The `aie` dialect: tiles and what is on them. A decorator here runs its function at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np  # noqa: F401

from aie import _building, _missing
from aie._types import *  # noqa: F403
from aie.dialects._aie_enum_gen import *  # noqa: F403
from aie.dialects._aie_enum_gen import AIEDevice, AIETileType, DMAChannelDir, WireBundle
from aie.dialects._dma import *  # noqa: F403
from aie.dialects._fifos import *  # noqa: F403
from aie.dialects._registers import npu_write_rtp as npu_write_rtp
from aie.dialects._switches import *  # noqa: F403
from aie.dialects._target_model import device_named as _device_named
from aie.dialects._target_model import get_target_model as get_target_model
from aie.dialects._trace import *  # noqa: F403
from aie.extras import types as T  # noqa: F401
from aie.extras.dialects.arith import ScalarValue as ScalarValue
from aie.extras.dialects.arith import constant as constant
from aie.extras.dialects.memref import load as memref_load  # noqa: F401
from aie.extras.dialects.memref import store as memref_store  # noqa: F401
from aie.helpers.util import try_convert_np_type_to_mlir_type as try_convert_np_type_to_mlir_type
from aie.ir import InsertionPoint as InsertionPoint
from aie.iron import BdIteration as BdIteration
from aie.iron import Buffer, Flow, Kernel, Lock, PacketDest, PacketFlow
from aie.iron import ObjectFifo as ObjectFifo
from aie.iron.device import Tile
from ironsand import _core as _library

_Decorator = Callable[[Callable[..., Any]], Any]
_CORE_OBJECT: ContextVar[str | None] = ContextVar("link_with", default=None)


def device(dev: AIEDevice, sym_name: str = "main") -> _Decorator:
    """Decorates a function that builds the design for `dev`, and runs it at once.

    Use it inside `mlir_mod_ctx()` or a `@jit` function. `sym_name` tells several devices of one
    module apart.
    """

    def build(body: Callable[[], Any]) -> None:
        module = _building.current(_building.MODULE, "mlir_mod_ctx() or a @jit function")
        with _building.setting(
            _building.PROGRAM, _library.Program(_device_named(dev.name))
        ) as program:
            body()
        module._add(built := program.finish_module(sym_name))
        if len(built.sequences()) < 2:
            _building.finished(built.design())

    return build


def logical_tile(
    tile_type: AIETileType | None,
    *,
    col: int | None = None,
    row: int | None = None,
    allocation_scheme: str | None = None,
) -> Tile:
    """Adds a tile of that type. The placer chooses a `col` or `row` that is left out."""
    result = Tile(col, row, tile_type=tile_type, allocation_scheme=allocation_scheme)
    _building.program().add(result._core)
    return result


def tile(col: int, row: int, *, allocation_scheme: str | None = None) -> Tile:
    """Adds the tile at that position to the device, and returns it.

    Row 0 holds the shims, row 1 the memory tiles, and the rows above them the cores.
    """
    return logical_tile(None, col=col, row=row, allocation_scheme=allocation_scheme)


def core(
    tile: Tile,
    link_with: str | None = None,
    dynamic_objfifo_lowering: bool | None = None,
    stack_size: int | None = None,
) -> _Decorator:
    """Decorates the function that the core of `tile` runs.

    It runs once, so write its loop yourself. `link_with` is the object file of its kernels, and
    `stack_size` is in bytes.
    """

    def build(body: Callable[[], Any]) -> None:
        with _building.setting(_CORE_OBJECT, link_with):
            _building.program().worker(
                body, body.__name__, tile._core, False, stack_size, _library.caller()
            )

    return build


def buffer(
    tile: Tile,
    datatype: Any,
    name: str | None = None,
    address: int | None = None,
    initial_value: Any = None,
    use_write_rtp: bool = False,
    mem_bank: int | None = None,
) -> Buffer:
    """Adds an array of `datatype` to the memory of `tile`. The options are those of `Buffer`."""
    result = Buffer(datatype, initial_value, name, tile, use_write_rtp, address, mem_bank=mem_bank)
    _building.program().add(result._core)
    return result


def lock(
    tile: Tile,
    lock_id: int | None = None,
    init: int | None = None,
    sym_name: str | None = None,
    annot: str | None = None,
) -> Lock:
    """Adds a lock to `tile`, whose count starts at `init`.

    Without `lock_id`, the compiler numbers it.
    """
    result = Lock(tile, lock_id, init or 0, sym_name)
    _building.program().add(result._core)
    return result


class external_func:
    """Declares a kernel by its symbol and the types of its `inputs`.

    A core calls it like a function. It is found in the object file `link_with`, or else in that of
    the calling core.
    """

    def __init__(
        self,
        name: str,
        inputs: Sequence[Any],
        outputs: Sequence[Any] | None = None,
        visibility: str = "private",
        link_with: str | None = None,
        link_with_mode: str | None = None,
        stack_size_override: int | None = None,
    ) -> None:
        if outputs:
            _library.unsupported("a kernel that returns a value")
        self._declaration, self._object, self._where = (name, inputs), link_with, _library.caller()

    def __call__(self, *args: Any) -> None:
        (name, inputs), object_file = self._declaration, self._object or _CORE_OBJECT.get()
        _library.call_at(self._where, Kernel, name, object_file or "", inputs)(*args)


def call(callee: Callable[..., Any], arguments: Sequence[Any]) -> None:
    """Calls a kernel with a list of arguments. It is the same as `callee(*arguments)`."""
    callee(*arguments)


def flow(
    source: Tile,
    source_bundle: WireBundle | None = None,
    source_channel: int | None = None,
    dest: Tile | None = None,
    dest_bundle: WireBundle | None = None,
    dest_channel: int | None = None,
) -> None:
    """Connects a port of one tile to a port of another with a stream.

    A bundle that is left out is `DMA`, and a channel that is left out is 0.
    """
    if dest is None:
        _library.reject("a flow needs a destination")
    own = Flow(
        source,
        dest,
        src_port=_building.either(WireBundle.DMA, source_bundle),
        src_channel=source_channel or 0,
        dst_port=_building.either(WireBundle.DMA, dest_bundle),
        dst_channel=dest_channel or 0,
    )
    own._add_to(_building.program())


def packetflow(
    pkt_id: int,
    source: Tile,
    source_port: WireBundle,
    source_channel: int,
    dests: Mapping[str, Any] | Sequence[Mapping[str, Any]] | Tile | None = None,
    *rest: Any,
    keep_pkt_header: bool | None = None,
    **older: Any,
) -> None:
    """Routes the packets with the id `pkt_id` from a port of `source` to each of `dests`.

    Each of those is a dict with a `dest`, a `port` and a `channel`.

    The older form gives one destination in place of `dests`, as `dest`, `dest_port` and
    `dest_channel`.
    """
    if dests is None or isinstance(dests, Tile):
        given = dict(zip(("dest", "dest_port", "dest_channel"), (dests, *rest), strict=False))
        given, rest = given | older, rest[2:]
        dests = {
            "dest": given["dest"],
            "port": given["dest_port"],
            "channel": given["dest_channel"],
        }
    elif older:
        raise TypeError(f"packetflow() got unexpected arguments: {', '.join(older)}")
    first, *others = (
        PacketDest(d["dest"], d["port"], d["channel"]) for d in _building.flatten([dests])
    )
    PacketFlow(
        pkt_id,
        source,
        first.tile,
        src_port=source_port,
        src_channel=source_channel,
        dst_port=first.port,
        dst_channel=first.channel,
        extra_dsts=others,
        keep_pkt_header=bool(rest[0] if rest else keep_pkt_header),
    )._add_to(_building.program())


def cascade_flow(source: Tile, dest: Tile) -> None:
    """Lets the core of `source` send cascade words to that of its neighbour `dest`."""
    _building.program().cascade(source._core, dest._core, _library.caller())


def shim_dma_allocation(name: str, tile: Any, direction: Any, channel: int) -> None:
    """Gives a shim's DMA channel a name, by which the sequence's tasks can refer to it.

    After the name, the older form takes the direction, the channel and the column.
    """
    if isinstance(tile, DMAChannelDir | int):
        tile, direction, channel = Tile(channel, 0), DMAChannelDir(tile), direction
    _building.program().shim_port(
        name, _library.Channel(tile._core, direction, channel), _library.caller()
    )


TileOp = LogicalTileOp = Tile

globals().update(
    _missing.refusing(
        __name__,
        """Core CoreOp Device DeviceOp FlowOp MemOp event external_buffer
        find_matching_buffers find_matching_flows find_matching_locks find_neighbors get_cascade
        get_stream plio put_cascade put_stream
        trace_combo_event trace_edge_event wire""",
    )
)
