"""Workers on a grid of cores, joined by fifos."""

from importlib import import_module
from types import ModuleType

from aie.iron.buffer import Buffer
from aie.iron.configuration import DeviceConfiguration
from aie.iron.controlflow import require
from aie.iron.dataflow import (
    Acquire,
    Bd,
    BdIteration,
    CascadeFlow,
    DmaChannel,
    DmaEndpoint,
    Flow,
    FlowEndpoint,
    ObjectFifo,
    ObjectFifoLink,
    PacketDest,
    PacketFlow,
    PadDims,
    Release,
    StreamDims,
    TileDma,
)  # fmt: skip
from aie.iron.device.device import ensure_current_device, get_current_device, set_current_device
from aie.iron.dtype import dtype_to_str, str_to_dtype
from aie.iron.globalbuffer import GlobalBuffer
from aie.iron.kernel import ExternalFunction, Kernel, ObjectFile
from aie.iron.localbuffer import LocalBuffer
from aie.iron.lock import Lock
from aie.iron.program import Program
from aie.iron.runtime import Runtime, RuntimeData, Task, TaskGroup, sync_parameters
from aie.iron.scratchpad_parameter import ScratchpadParameter
from aie.iron.worker import Worker, WorkerRuntimeBarrier
from aie.utils.callabledesign import CallableDesign
from aie.utils.compile.jit.compilabledesign import CompilableDesign, compileconfig
from aie.utils.compile.jit.context import compile_context, get_compile_arg
from aie.utils.compile.jit.markers import CompileTime, DispatchTime, In, InOut, Out
from aie.utils.jit import jit
from aie.utils.tensor_factory import (
    arange,
    ceildiv,
    full,
    ones,
    rand,
    randint,
    set_tensor_class,
    tensor,
    zeros,
    zeros_like,
)  # fmt: skip

__all__ = [
    "Acquire", "Bd", "BdIteration", "Buffer", "CallableDesign", "CascadeFlow", "CompilableDesign",
    "CompileTime", "DispatchTime", "DmaChannel", "ExternalFunction", "Flow", "GlobalBuffer", "In",
    "InOut", "Kernel", "LocalBuffer", "Lock", "ObjectFifo", "ObjectFifoLink", "Out", "PacketDest",
    "PacketFlow", "PadDims", "Program", "Release", "Runtime", "RuntimeData", "ScratchpadParameter",
    "StreamDims", "Task", "TaskGroup", "TileDma", "Worker", "WorkerRuntimeBarrier", "arange",
    "ceildiv", "compile_context", "compileconfig", "dtype_to_str", "ensure_current_device", "full",
    "get_compile_arg", "get_current_device", "jit", "ones", "rand", "randint", "set_current_device",
    "set_tensor_class", "str_to_dtype", "sync_parameters", "tensor", "zeros", "zeros_like",
    "DmaEndpoint", "FlowEndpoint", "ObjectFile", "TileDmaTask", "DeviceConfiguration", "require",
]  # fmt: skip

TileDmaTask = Task


def __getattr__(name: str) -> ModuleType:
    if name not in ("algorithms", "kernels", "controlflow"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
