"""Building designs and kernels."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from ironsand import _core

NPU_CACHE_HOME = Path(os.environ.get("NPU_CACHE_HOME") or Path.home() / ".npu" / "cache").resolve()
"""The folder for compiled files: the variable of this name, or else `~/.npu/cache`."""
_BUILDERS = (
    "compile_cxx_core_function",
    "compile_external_kernel",
    "compile_external_kernels",
    "compile_mlir_module",
)


def __getattr__(name: str) -> Any:
    if name in _BUILDERS:
        return getattr(import_module(f"{__name__}.utils"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def resolve_target_arch(device: _core.Device | None = None) -> str:
    """The kernel architecture of a device: "aie2" or "aie2p"."""
    return (device or _core.current_device()).arch.name.lower()
