"""The virtual NPU as a host runtime."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, SupportsFloat

import numpy as np

from aie.utils.hostruntime.tensor_class import NpuTensor
from ironsand import _core
from ironsand._errors import HostRuntimeError as HostRuntimeError

if TYPE_CHECKING:
    from aie.utils.trace import TraceConfig


class KernelFiles(Protocol):
    """What a runtime needs of an `NPUKernel`."""

    xclbin_path: str | os.PathLike[str] | None
    insts_path: str | os.PathLike[str] | None
    elf_path: str | os.PathLike[str] | None
    trace_config: Any


class KernelResult:
    def __init__(self, npu_time: SupportsFloat, trace_config: TraceConfig | None = None) -> None:
        self._prediction, self.trace_config = npu_time, trace_config

    def has_trace(self) -> bool:
        return self.trace_config is not None

    @property
    def npu_time(self) -> int:
        """A prediction, in nanoseconds, and never the host's time."""
        return round(float(self._prediction))

    def __repr__(self) -> str:
        return f"KernelResult(npu_time={self.npu_time})"

    def is_success(self) -> bool:
        return True  # A call that fails raises instead.


class KernelHandle:
    """A loaded design."""

    def __init__(self, design: _core.Design, reloads: bool = False) -> None:
        _core.check_loadable(design)
        self._executable, self._reloads = _core.Executable(design), reloads

    def __call__(
        self, arguments: Iterable[Any], trace_config: TraceConfig | None = None
    ) -> KernelResult:
        if trace_config is not None:
            results = []
            trace_config._record(self._executable.design, lambda: results.append(self(arguments)))
            return KernelResult(results[0]._prediction, trace_config)
        if self._reloads:
            self._executable.reload()
        arrays = [arg.data if isinstance(arg, NpuTensor) else arg for arg in arguments]
        return KernelResult(self._executable.call(arrays))


class HostRuntime:
    """Keeps the most recently used designs loaded, with their state, as a driver keeps contexts."""

    def __init__(self) -> None:
        self._loaded: OrderedDict[object, Any] = OrderedDict()

    def _find(self, key: object) -> Any:
        if key in self._loaded:
            self._loaded.move_to_end(key)
        return self._loaded.get(key)

    def _keep(self, key: object, entry: Any) -> None:
        self._loaded[key] = entry
        usual = 6 if _core.attached_device().arch == _core.Architecture.AIE2 else 32
        while len(self._loaded) > int(os.environ.get("XRT_CONTEXT_CACHE_SIZE", usual)):
            self._loaded.popitem(last=False)

    def load(self, npu_kernel: KernelFiles, **_options: Any) -> KernelHandle:
        path = os.path.abspath(npu_kernel.elf_path or npu_kernel.xclbin_path or "")
        if not os.path.isfile(path):
            raise HostRuntimeError(f"{path} does not exist; compile the design first")
        key = (path, os.stat(path).st_mtime_ns)
        handle = self._find(key) or KernelHandle(_core.load_design(path), bool(npu_kernel.elf_path))
        self._keep(key, handle)
        return handle

    def run(
        self, kernel_handle: KernelHandle, args: Iterable[Any], **_options: Any
    ) -> KernelResult:
        return kernel_handle(args)

    def load_and_run(
        self, npu_kernel: KernelFiles, run_args: Iterable[Any], **_options: Any
    ) -> tuple[KernelHandle, KernelResult]:
        handle = self.load(npu_kernel)
        return handle, handle(run_args, npu_kernel.trace_config)

    def run_test(
        self,
        npu_kernel: KernelFiles,
        io_args: list[Any],
        ref: Mapping[int, Any],
        verify: bool = True,
        verbosity: int = 0,
    ) -> int:
        """Runs once, and returns 1 if a tensor differs from its entry in `ref`, else 0."""
        self.load_and_run(npu_kernel, io_args)
        pairs = ((np.ravel(io_args[index]), np.ravel(values)) for index, values in ref.items())
        errors = sum(np.count_nonzero(got != wanted) for got, wanted in pairs) if verify else 0
        if errors:
            print(f"{errors} elements differ from the reference")
        return int(errors > 0)

    @property
    def npu_str(self) -> str:
        """The attached device's generation: "npu1" or "npu2"."""
        return _core.attached_device().name.partition("_")[0]

    def device(self) -> Any:
        from aie.iron.device.device import wrap_device

        return wrap_device(_core.attached_device())

    def cleanup(self) -> None:
        """Unloads every design, so that each starts afresh."""
        self._loaded.clear()


DefaultNPURuntime = HostRuntime()
cleanup_npu_runtime = DefaultNPURuntime.cleanup


def _get_default_npu_runtime() -> HostRuntime:
    return DefaultNPURuntime
