"""The virtual NPU as a host runtime."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, SupportsFloat
from weakref import WeakValueDictionary

import numpy as np

from aie.utils.hostruntime import _trace_arguments
from aie.utils.hostruntime._compare import bfloat16_safe_allclose
from aie.utils.hostruntime.tensor_class import NpuTensor
from ironsand import _core
from ironsand._errors import HostRuntimeError as HostRuntimeError

if TYPE_CHECKING:
    from aie.utils.trace import TraceConfig


class KernelFiles(Protocol):
    """What a runtime needs of an `NPUKernel`: its `xclbin_path` and `insts_path`, or else its
    `elf_path`, and its `trace_config`.
    """

    xclbin_path: str | os.PathLike[str] | None
    insts_path: str | os.PathLike[str] | None
    elf_path: str | os.PathLike[str] | None
    trace_config: Any


class KernelResult:
    """What one call of a design or an operator gives back, above all its predicted `npu_time`.

    Attributes:
        trace_config: The `TraceConfig` that the call was made with, or None.
    """

    def __init__(self, npu_time: SupportsFloat, trace_config: TraceConfig | None = None) -> None:
        self._prediction, self.trace_config = npu_time, trace_config

    def has_trace(self) -> bool:
        """Returns whether the call was made with a `TraceConfig`."""
        return self.trace_config is not None

    @property
    def npu_time(self) -> int:
        """The nanoseconds that the call is predicted to take on a device. It is never measured."""
        return round(float(self._prediction))

    @property
    def npu_time_is_extrapolated(self) -> bool:
        """Whether the prediction was scaled up from a part of a long call."""
        return bool(getattr(self._prediction, "is_extrapolated", False))

    def __repr__(self) -> str:
        scaled = ", npu_time_is_extrapolated=True" if self.npu_time_is_extrapolated else ""
        return f"KernelResult(npu_time={self.npu_time}{scaled})"

    def is_success(self) -> bool:
        """Returns True, since a call that fails raises an error instead."""
        return True  # A call that fails raises instead.


class KernelHandle:
    """A design that is loaded on the virtual NPU. Call it with a list of arguments to run it."""

    def __init__(self, executable: _core.Executable | _core.Design, reloads: bool = False) -> None:
        if isinstance(executable, _core.Design):
            executable = _core.ContextCache().load("", executable)
        self._executable, self._reloads = executable, reloads

    def __call__(
        self, arguments: Iterable[Any], trace_config: TraceConfig | None = None
    ) -> KernelResult:
        arguments, results = list(arguments), []
        if arguments and isinstance(arguments[-1], _trace_arguments.TraceTensor):
            trace = arguments.pop()
            trace.record(
                self._executable.design, lambda last: results.append(self(arguments + last))
            )
        elif trace_config is not None:
            trace_config._record(self._executable.design, lambda: results.append(self(arguments)))
        else:
            return self._run(arguments)
        return KernelResult(results[0]._prediction, trace_config)

    def _run(self, arguments: list[Any]) -> KernelResult:
        if self._reloads:
            self._executable.reload()
        arrays: list[Any] = []
        watched: list[NpuTensor] = []
        for argument in arguments:
            if not isinstance(argument, NpuTensor):
                arrays.append(argument)
                continue
            if argument._sent is not None:
                argument._sent.send_marked(*argument._extent)
                argument._sent.check(self._executable, len(arrays), argument._data)
            watched.append(argument)
            arrays.append(argument._data)
        try:
            return KernelResult(self._executable.call(arrays))
        finally:
            # What the design wrote is the device's own, and needs no sending.
            for tensor in watched:
                tensor._sync_to_device()


def _is_design_file(path: str) -> bool:
    """A design file can stand for a full ELF, but it does not load itself at each call."""
    magic = b"ironsand-design"
    with open(path, "rb") as file:
        return file.read(len(magic)) == magic


class HostRuntime:
    """Keeps the most recently used designs loaded, with their state, as a driver keeps contexts."""

    def __init__(self) -> None:
        self._contexts = _core.ContextCache()
        self._handles: WeakValueDictionary[int, KernelHandle] = WeakValueDictionary()

    def load(self, npu_kernel: KernelFiles, **_options: Any) -> KernelHandle:
        """Loads the files of an `NPUKernel`, if they are not loaded yet, and returns a handle."""
        files = (npu_kernel.xclbin_path, npu_kernel.insts_path)
        if npu_kernel.elf_path:
            files = (npu_kernel.elf_path, None)
        configuration, instructions = (os.fspath(path or "") for path in files)
        for path in (configuration, instructions or configuration):
            if not os.path.isfile(path):
                missing = os.path.abspath(path) if path else "the kernel's xclbin_path"
                raise HostRuntimeError(f"{missing} does not exist; compile the design first")
        name = getattr(npu_kernel, "kernel_name", None) or ""
        executable = self._contexts.load_files(configuration, instructions, name)
        handle = KernelHandle(
            executable, bool(npu_kernel.elf_path) and _is_design_file(configuration)
        )
        return self._handles.setdefault(id(executable), handle)

    def run(
        self,
        kernel_handle: KernelHandle,
        args: Iterable[Any],
        trace_config: TraceConfig | None = None,
        **_options: Any,
    ) -> KernelResult:
        """Calls a loaded design once, with the tensors and numbers in `args`."""
        return kernel_handle(args, trace_config)

    def load_and_run(
        self, npu_kernel: KernelFiles, run_args: Iterable[Any], **_options: Any
    ) -> tuple[KernelHandle, KernelResult]:
        """Loads an `NPUKernel` and calls it once. Returns the handle and the result."""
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
        errors = self.verify_results(io_args, ref) if verify else 0
        if errors:
            print(f"{errors} of {len(ref)} tensors differ from the reference")
        return int(errors > 0)

    @classmethod
    def verify_results(
        cls, io_args: list[Any], refs: Mapping[int, Any] | None = None, verbosity: int = 0
    ) -> int:
        """The number of tensors that are not close to their entry in `refs`."""
        errors = 0
        for index, values in (refs or {}).items():
            if index >= len(io_args):
                raise HostRuntimeError(f"there is no tensor {index} among {len(io_args)} to check")
            got, wanted = np.ravel(io_args[index]), np.ravel(values)
            errors += not bfloat16_safe_allclose(got.dtype, wanted, got)
        return errors

    @classmethod
    def read_insts_binary(cls, insts_path: str | os.PathLike[str]) -> np.ndarray[Any, Any]:
        """The transaction in an instruction file or ELF, as 32-bit words."""
        return np.array(_core.read_instructions(os.fspath(insts_path)), np.uint32)

    read_insts = read_insts_binary
    prepare_args_for_trace = staticmethod(_trace_arguments.prepare_args_for_trace)
    extract_trace_from_args = staticmethod(_trace_arguments.extract_trace_from_args)

    @classmethod
    def process_trace(
        cls, trace_buffer: Any, ctrl_buffer: Any, trace_config: TraceConfig, verbosity: int = 0
    ) -> None:
        """Writes the words of `trace_buffer` to the file that `trace_config` names."""
        trace_config.write_trace(trace_buffer)

    def check_device_consistency(self) -> None:
        """Raises unless designs for the current device can be loaded on the attached one."""
        current, attached = _core.current_device(), _core.attached_device()
        if current.arch != attached.arch or current.cols > attached.cols:
            raise HostRuntimeError(
                f"{current.name} is not loadable on runtime device {attached.name}"
            )

    def evict_context(self, xclbin_path: str | os.PathLike[str]) -> None:
        """Unloads the design in this file, so that it starts afresh."""
        self._contexts.unload_file(os.fspath(xclbin_path))

    @property
    def npu_str(self) -> str:
        """The attached device's generation: "npu1" or "npu2"."""
        return _core.attached_device().name.partition("_")[0]

    @property
    def _device(self) -> Any:
        """The `pyxrt.device`, which hosts borrow from upstream's runtime under this name."""
        import pyxrt

        return pyxrt.device(0)

    def device(self) -> Any:
        """Returns the virtual NPU as a `Device`, such as `NPU2()`."""
        from aie.iron.device.device import wrap_device

        return wrap_device(_core.attached_device())

    def cleanup(self) -> None:
        """Unloads every design, so that each starts afresh."""
        self._contexts.clear()


DefaultNPURuntime = HostRuntime()
"""The runtime that `@jit` functions and every `NPUKernel` are loaded on."""
cleanup_npu_runtime = DefaultNPURuntime.cleanup


def _get_default_npu_runtime() -> HostRuntime:
    return DefaultNPURuntime
