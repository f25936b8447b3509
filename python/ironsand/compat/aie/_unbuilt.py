"""What each of upstream's names is, for those that Ironsand does not have."""

from __future__ import annotations

import re

# The first pattern that is found in the dotted name describes it.
_DESCRIPTIONS = {
    r"\.(wire|WireOp)$": "a wire between two switches; those of neighbours are always joined",
    r"[Ee]xternal_?[Bb]uffer|plio|PLIO": "a part of Versal devices, which NPUs lack",
    r"\.(get|put)_(stream|cascade)$|\.event$": "a core instruction that a C++ kernel can use",
    r"\.trace_(combo|edge)_event$": "a trace event that is made of other events",
    r"ctrl_pkt|ctrl_flow": "reading registers through control packets",
    r"\.dma_channel_reset_for$": "resetting a fifo; use dma_channel_reset and set_lock",
    r"\.(multicast|multi_dest|broadcast_packet|bp_id|bp_dest|token|use_?[tT]oken|memcpy)$"
    r"|\.(TileArray|broadcast_flow|\w+_bd|hold_lock)$": "an experimental builder of upstream's",
    r"\.(aievec|vector|affine|linalg|tosa|tensor|llvm|emitc|transform|cf)(\.|$)": (
        "an MLIR dialect whose work a C++ kernel does here"
    ),
    r"^aie\.(passmanager|execution_engine|runtime|extras\.runtime)": (
        "MLIR's passes and its execution engine"
    ),
    r"^aie\.(compiler|tools)|compile_(mlir|cxx|external)|merge_object|^aie\.utils\.configure"
    r"|\.(generate|translate)_\w+$|llvm_link|transaction_binary": (
        "a part of AMD's compiler; `ironsand export` makes a project for it"
    ),
    r"Flow\.(task|chain)$|tile_dma_chain": "a passing form of flow.endpoint(tile).task",
    r"ObjectFifoPool|objectfifopool": "a fifo over buffers and locks of your own; use a TileDma",
    r"\.kernels\.": "a part of upstream's kernel library",
    r"\.instructions$": "a device's instruction stream",
    r"^aie\.helpers\.(util|dialects|astloc|sourceloc|errors)|create_class|from_module$"
    r"|\.(op|operation|emit|can_used_shared_mem)$": "a part of how upstream builds MLIR",
    r"\.find_\w+$|Neighbors|Tile\.(flows|locks)$": "a search of an MLIR module",
    r"^aie\.(ir|_mlir_libs|extras)\b|^aie\.dialects\..*(Op|Attr|Type|_builder|\.Core|\.Device)$": (
        "a part of MLIR's general Python bindings; use the builder functions"
    ),
    r"^aie\.dialects\.": "an MLIR operation or dialect",
    r"hrx|HRX|hsa|HSA": "a host runtime for another driver; DefaultNPURuntime is the virtual NPU's",
    r"^aie\.utils\.(regdb|txn_trace)": "a decoder of a device's registers or instructions",
    r"^aie\.utils\.(parse_\w+|get_trace_summary|trace\.(parse|utils|event_ir|get_trace_summary))"
    r"|^aie\.utils\.trace_utils": "a step of decoding a device's trace; parse_trace does all of it",
    r"^aie\.utils\.trace\b": "setting up a trace register by register; use configure_trace",
    r"dma_bd_fits": "a test of one pattern against a descriptor's limits; compiling makes it",
    r"\.(PerCall|Affine)$": "a part of an access pattern that changes from call to call",
    r"taplib\.(symbolic|Layout|TileGrid)": "a passing form of TensorAccessPattern's operations",
    r"^aie\.utils\.ml\.": "a helper for upstream's own examples",
    r"^aie\.iron\.experimental": "an experiment that upstream has removed",
    r"^aie\.(util|xrt|aiert|ILP_solution)\b": "a tool that upstream has removed",
    r"^aie\.iron\.runtime\.|^aie\.iron\.placeable|resolve_tile|\.(place|resolve)$|make_placement": (
        "a part of how upstream turns a Program into MLIR"
    ),
    r"^aie\.utils\.(compile|jit)\b": "a part of upstream's build cache",
    r"^aie\.utils\.hostruntime\b|folds_ddr": "a part of upstream's layer over the driver",
    r"\._[^.]*$": "private to upstream",
}

# By module and class, the members that upstream's classes have and ours have not.
MEMBERS = {
    "aie.dialects._fifos": {"object_fifo": "register_external_buffers"},
    "aie.ir": {"Module": "attributes body context regions walk"},
    "aie.iron.configuration": {"DeviceConfiguration": "from_module resolve"},
    "aie.iron.dataflow.flow": {"Flow": "op task chain"},
    "aie.iron.dataflow.objectfifo": {
        "ObjectFifo": "can_used_shared_mem", "ObjectFifoLink": "resolve"
    },
    "aie.iron.dataflow.tile_dma": {"Acquire": "emit", "Release": "emit"},
    "aie.iron.device.device": {"Device": "dma_bd_fits resolve_tile"},
    "aie.iron.device.tile": {"Tile": "flows locks operation"},
    "aie.iron.placers": {"Placer": "make_placement"},
    "aie.iron.runtime.runtime": {"Runtime": "get_first_cons_shimtile resolve"},
    "aie.iron.worker": {"Worker": "place resolve"},
    "aie.utils.compile.jit.compilabledesign": {
        "CompilableDesign": "artifact_hash chain from_json get_cache_entry get_dispatch_lib_path "
        "recipe_hash split_runtime_args to_json validate_tensor_args"
    },
    "aie.utils.callabledesign": {"CallableDesign": "instructions"},
    "aie.utils.hostruntime.hostruntime": {"HostRuntime": "other_processes"},
    "aie.utils.ml": {"DataShaper": "get_dim_steps"},
    "aie.utils.trace.events": {"GenericEvent": "get_register_writes"},
    "aie.utils.xrt": {"AIE_Application": "call"},
}  # fmt: skip


def description(path: str) -> str | None:
    return next((what for pattern, what in _DESCRIPTIONS.items() if re.search(pattern, path)), None)
