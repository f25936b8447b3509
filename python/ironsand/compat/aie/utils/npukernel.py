"""Running the files that `compile` wrote."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from aie.utils.hostruntime.hostruntime import DefaultNPURuntime, KernelHandle, KernelResult

_Path = str | os.PathLike[str]


@dataclass
class NPUKernel:
    """A design that was compiled to files.

    Call it with tensors to run it. The files must be Ironsand's own, since those built for a device
    hold its machine code.

    Attributes:
        xclbin_path: The file with the configuration of the array.
        insts_path: The file with the instructions of the sequence.
        device_index: Which NPU to use. There is only one here.
        kernel_name: The design's name inside the file.
        trace_config: A `TraceConfig`, which makes each call write its event trace.
        num_host_bos: How many host buffers the design takes. It is not needed here.
        elf_path: A full ELF, which takes the place of the first two files.
    """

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
