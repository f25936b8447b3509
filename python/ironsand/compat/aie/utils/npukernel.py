"""Running the files that `compile` wrote."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from aie.utils.hostruntime.hostruntime import DefaultNPURuntime, KernelHandle, KernelResult

_Path = str | os.PathLike[str]


@dataclass
class NPUKernel:
    """The files must be Ironsand's own; those built for a device hold its machine code."""

    xclbin_path: _Path | None = None
    insts_path: _Path | None = None
    device_index: int = 0
    kernel_name: str = "MLIR_AIE"
    trace_config: Any = None
    num_host_bos: int | None = None
    elf_path: _Path | None = None

    def __call__(self, *args: Any, retry: bool = True) -> tuple[KernelHandle, KernelResult]:
        """`retry` is for a driver that has run out of contexts, which cannot happen here."""
        return DefaultNPURuntime.load_and_run(self, args)
