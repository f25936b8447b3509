"""Host-side utilities. Each name is imported when first used, to keep start-up short."""

from importlib import import_module
from typing import Any

_HOMES = {
    "aie.iron.device.device": "ensure_current_device get_current_device set_current_device",
    "aie.utils.callabledesign": "CallableDesign",
    "aie.utils.hostruntime.hostruntime": "DefaultNPURuntime HostRuntime _get_default_npu_runtime "
    "cleanup_npu_runtime",
    "aie.utils.hostruntime.tensor_class": "CPUOnlyTensor NpuTensor Tensor XRTTensor",
    "aie.utils.npukernel": "NPUKernel",
    "aie.utils.tensor_factory": "DEFAULT_TENSOR_CLASS arange ceildiv full ones rand randint "
    "set_tensor_class tensor zeros zeros_like",
    "aie.utils.trace": "TraceConfig",
}

_SUBMODULES = (
    "benchmark",
    "bfp",
    "coded",
    "compile",
    "config",
    "hostruntime",
    "test",
    "trace",
    "verify",
    "xrt",
)

has_xrt, has_hrx = True, False
"""`has_xrt` is True and `has_hrx` is False, as the virtual NPU stands in for the XRT backend."""


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(module), name)
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
