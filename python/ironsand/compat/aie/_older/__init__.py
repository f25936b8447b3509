"""Spellings from upstream's earlier revisions, and other paths to what Ironsand has.

`aie._missing` looks here when a module lacks a name, so none of this clouds today's modules.
"""

from __future__ import annotations

_EVENTS = "aie.utils.trace.events"
_EVENT_NAMES = "CoreEvent MemEvent MemTileEvent ShimTileEvent"

# Each module's home. None is a module with nothing of its own, which programs import all the same.
MODULES: dict[str, str | None] = {
    "aie._mlir_libs": None,
    "aie._mlir_libs._aie": "aie.dialects._target_model",
    "aie.dialects._aie_ops_gen": "aie.dialects.aie",
    "aie.dialects._aiex_ops_gen": "aie.dialects.aiex",
    "aie.dialects.func": "aie.helpers.dialects.func",
    "aie.dialects.vector": None,
    "aie.extras.dialects.ext": None,
    "aie.extras.dialects.ext.arith": "aie.extras.dialects.arith",
    "aie.extras.dialects.ext.func": "aie.helpers.dialects.func",
    "aie.extras.dialects.ext.memref": "aie.extras.dialects.memref",
    "aie.extras.dialects.ext.scf": "aie.helpers.dialects.scf",
    "aie.extras.dialects.func": "aie.helpers.dialects.func",
    "aie.extras.dialects.scf": "aie.helpers.dialects.scf",
    "aie.extras.util": None,
    "aie.helpers.dialects.ext": None,
    "aie.helpers.dialects.ext.func": "aie.helpers.dialects.func",
    "aie.helpers.dialects.ext.scf": "aie.helpers.dialects.scf",
    "aie.helpers.npdtypes": "aie.helpers.util",
    "aie.iron.compile": None,
    "aie.iron.config": "aie.iron.device.device",
    "aie.iron.hostruntime": None,
    "aie.iron.hostruntime.config": "aie.iron.device.device",
    "aie.iron.hostruntime.tensor": "aie.utils.tensor_factory",
    "aie.iron.jit": "aie.utils.jit",
    "aie.iron.tensor": "aie.utils.tensor_factory",
    "aie.utils.trace_events": _EVENTS,
    "aie.utils.trace_events_enum": _EVENTS,
    f"{_EVENTS}.aie2": _EVENTS,
    f"{_EVENTS}.aie2p": _EVENTS,
}

_TRACE_CALLS = """configure_packet_tracing_aie2 configure_packet_tracing_flow
    configure_simple_tracing_aie2 gen_trace_done_aie2 isCoreTile isMemTile isShimTile"""

# For each module, its other names by their homes. "old=new" is a name that has changed.
_NAMES: dict[str, dict[str, str]] = {
    "aie.helpers.taplib.utils": {"aie.iron": "ceildiv"},
    "aie.iron": {"aie._older.tile_task": "tile_dma_task", "aie.iron": "Compile=CompileTime"},
    "aie.iron.compile": {
        "aie.iron": "CompilableDesign CompileTime In InOut Out compile_context compileconfig "
        "get_compile_arg"
    },
    "aie.iron.device": {"aie.iron.device.device": "NPU1Col4=NPU1 NPU2Col8=NPU2 NPUBase=Device",
                        "aie.iron.device.tile": "PlacementTile=Tile"},
    "aie.iron.device.device": {"aie.iron.device.device": "NPU1Col4=NPU1 NPUBase=Device "
                               "detect_npu_device=get_current_device"},
    "aie.iron.hostruntime": {"aie.iron": "CallableDesign jit"},
    "aie.utils.compile.jit": {"aie.iron.kernels": "Param"},
    "aie.utils.test": {"aie._older.xrt_kernel": "init_xrt_load_kernel"},
    "aie.utils.tensor_factory": {"aie.utils": "Tensor"},
    "aie.utils.trace": {
        "aie._older.trace": _TRACE_CALLS,
        "aie.utils.xrt": "extract_trace write_out_trace",
        _EVENTS: f"{_EVENT_NAMES} GenericEvent MemTilePortEvent PacketType PortEvent "
        "ShimTilePortEvent PLEvent=ShimTileEvent",
    },
    "aie.utils.trace.setup": {"aie._older.trace": _TRACE_CALLS, _EVENTS: "PacketType"},
    _EVENTS: {_EVENTS: "PLEvent=ShimTileEvent"},
}  # fmt: skip


def home_of_name(module: str, name: str) -> tuple[str, str] | None:
    for home, names in _NAMES.get(module, {}).items():
        for entry in names.split():
            old, _, new = entry.partition("=")
            if old == name:
                return home, new or old
    return None
