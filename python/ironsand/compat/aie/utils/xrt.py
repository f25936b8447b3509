"""The host helpers of revisions up to January 2026, which number buffers as XRT does."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.utils.hostruntime.hostruntime import HostRuntime, KernelResult
from aie.utils.npukernel import NPUKernel
from ironsand import _core

_Path = str | os.PathLike[str]
_Shape = int | Sequence[int]

# The opcode and the instructions come before the design's own arguments.
_FIRST_GROUP, _TRACE_GROUP = 3, 7

read_insts = read_insts_binary = HostRuntime.read_insts_binary


class AIE_Application_Error(Exception):
    """The buffers do not suit the design."""


def _bytes_of(array: Any) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _size_in_bytes(parameter: Any) -> int:
    shape, dtype = parameter.__args__
    return int(math.prod(shape) * np.dtype(dtype.__args__[0]).itemsize)


class AIE_Buffer:
    """Host memory for one argument. `read` and `write` copy.

    Attributes:
        application: The `AIE_Application` that it was registered with.
        dtype: The element type that `read` returns.
        shape: The shape that `read` returns.
        len_bytes: Its size in bytes.
    """

    def __init__(
        self, application: AIE_Application, group_id: int, dtype: Any, shape: _Shape, flags: Any = 0
    ) -> None:
        self.application, self.dtype, self.shape = application, dtype, shape
        self._array = _core.zeros(np.atleast_1d(shape).tolist(), dtype)
        self.len_bytes = self._array.nbytes

    def read(self) -> NDArray[Any]:
        """Returns a copy of the contents, in the buffer's shape and dtype."""
        return self._array.copy()

    def write(self, v: NDArray[Any], offset: int = 0) -> None:
        """Copies the bytes of `v` into the buffer, from the byte `offset` on."""
        values = _bytes_of(v)
        if not 0 <= offset <= self.len_bytes - len(values):
            _core.reject(f"{len(values)} bytes at {offset} do not fit a buffer of {self.len_bytes}")
        _bytes_of(self._array)[offset : offset + len(values)] = values

    def sync_to_device(self) -> None:
        """Does nothing, since `write` has sent its bytes already."""

    def sync_from_device(self) -> None:
        """Does nothing, since `read` fetches its bytes itself."""


class AIE_Application:
    """A design, loaded on its own, and the buffers that each run passes to it.

    Attributes:
        buffers: The `AIE_Buffer` for each group id, or None where none is registered.
    """

    def __init__(
        self, xclbin_path: _Path, insts_path: _Path, kernel_name: str = "PP_FD_PRE"
    ) -> None:
        self._handle = HostRuntime().load(NPUKernel(xclbin_path, insts_path, 0, kernel_name))
        self._design = self._handle._executable.design
        self.buffers: list[Any] = [None] * 8
        # The buffer that takes the trace, the byte at which that starts, and its size.
        self._trace_place: tuple[AIE_Buffer, int, int] | None = None
        self._result: KernelResult | None = None

    def register_buffer(self, group_id: int, *args: Any, **kwargs: Any) -> None:
        """Makes `buffers[group_id]` from a dtype and a shape. The design's first argument is 3."""
        self.buffers[group_id] = AIE_Buffer(self, group_id, *args, **kwargs)

    def run(self) -> None:
        """Calls the design once, with the registered buffers in order."""
        if self._trace_place is None or not _core.has_event_trace(self._design):
            return self._call()
        buffer, offset, size = self._trace_place
        words = _core.capture_event_trace(self._call)[0][: size // 4]
        buffer.write(np.array(words, np.uint32), offset)

    def _call(self) -> None:
        # A device takes buffers that are larger than the design needs, and ignores spare ones.
        buffers = [buffer for buffer in self.buffers if buffer is not None]
        sizes = [_size_in_bytes(parameter) for parameter in self._design.parameters]
        if len(buffers) < len(sizes):
            raise AIE_Application_Error(
                f"the design takes {len(sizes)} buffers, and {len(buffers)} are registered"
            )
        self._result = self._handle(
            each._array if each.len_bytes <= size else _bytes_of(each._array)[:size]
            for each, size in zip(buffers, sizes, strict=False)
        )


def setup_aie(
    xclbin_path: _Path,
    insts_path: _Path,
    in_0_shape: _Shape | None,
    in_0_dtype: Any,
    in_1_shape: _Shape | None,
    in_1_dtype: Any,
    out_buf_shape: _Shape,
    out_buf_dtype: Any,
    enable_trace: bool = False,
    kernel_name: str = "MLIR_AIE",
    trace_size: int = 16384,
    verbosity: int = 0,
    trace_after_output: bool = False,
) -> AIE_Application:
    """Loads a design, and registers buffers for up to two inputs and then the output."""
    app = AIE_Application(xclbin_path, insts_path, kernel_name)
    for group, (shape, dtype) in enumerate(((in_0_shape, in_0_dtype), (in_1_shape, in_1_dtype))):
        if shape and dtype:
            app.register_buffer(_FIRST_GROUP + group, dtype, shape)
    output = 4 if app.buffers[4] is None else 5
    app.register_buffer(output, out_buf_dtype, out_buf_shape)
    # Designs of that time declare a third tensor even if they use two.
    if output == 4 and len(parameters := app._design.parameters) == 3:
        app.register_buffer(5, np.uint8, _size_in_bytes(parameters[2]))
    if enable_trace and trace_after_output:
        size = app.buffers[output].len_bytes
        app.register_buffer(output, np.uint8, size + trace_size)
        app._trace_place = app.buffers[output], size, trace_size
    elif enable_trace:
        app.register_buffer(_TRACE_GROUP, np.uint8, trace_size)
        app._trace_place = app.buffers[_TRACE_GROUP], 0, trace_size
    return app


def execute(
    app: AIE_Application,
    input_one: NDArray[Any] | None = None,
    input_two: NDArray[Any] | None = None,
    enable_trace: bool = False,
    enable_ctrl_pkts: bool = False,
    trace_after_output: bool = False,
    verbosity: int = 0,
) -> Any:
    """Writes the inputs, runs once and returns the output.

    If the trace has a buffer of its own, it returns the output and the trace.
    """
    if enable_ctrl_pkts:
        _core.unsupported("control packets")
    for group, values in enumerate((input_one, input_two), _FIRST_GROUP):
        if values is not None:
            app.buffers[group].write(values)
    app.run()
    output = app.buffers[4 if input_two is None else 5].read()
    has_own_buffer = enable_trace and not trace_after_output
    return (output, app.buffers[_TRACE_GROUP].read()) if has_own_buffer else output


def execute_timed(app: AIE_Application, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
    """Returns a tuple of what `execute` does, followed by the predicted nanoseconds."""
    results = execute(app, *args, **kwargs)
    assert app._result is not None
    return *(results if isinstance(results, tuple) else (results,)), app._result.npu_time


def extract_trace(
    out_buf: NDArray[Any], out_buf_shape: _Shape, out_buf_dtype: Any, trace_size: int
) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """Parts an output from the trace that follows it."""
    output, trace = np.split(_bytes_of(out_buf), [out_buf.nbytes - trace_size])
    return output.view(out_buf_dtype).reshape(out_buf_shape), trace.view(np.uint32)


def write_out_trace(trace: Iterable[int], file_name: _Path) -> None:
    """Saves each word of a trace that is not zero, in hexadecimal on a line of its own."""
    Path(file_name).write_text("\n".join(f"{word:08x}" for word in trace if word))


def setup_and_run_aie(
    in1_dtype: Any,
    in2_dtype: Any,
    out_dtype: Any,
    in1_data: NDArray[Any] | None,
    in2_data: NDArray[Any] | None,
    out_data: NDArray[Any],
    in1_volume: int | None,
    in2_volume: int | None,
    out_volume: int,
    ref: Any,
    opts: Any,
    trace_after_output: bool = False,
    enable_ctrl_pkts: bool = False,
) -> int:
    """Runs the design that `opts` names, and returns 1 if its output is not `ref`, else 0."""
    is_traced = opts.trace_size > 0
    app = setup_aie(
        *(opts.xclbin, opts.instr, in1_volume, in1_dtype, in2_volume, in2_dtype),
        *(out_volume, out_dtype, is_traced),
        trace_size=opts.trace_size,
        trace_after_output=trace_after_output,
    )
    output, *trace, nanoseconds = execute_timed(
        app, in1_data, in2_data, is_traced, enable_ctrl_pkts, trace_after_output
    )
    print(f"npu_time: {nanoseconds / 1000} us (predicted)")
    if is_traced and trace_after_output:
        output, *trace = extract_trace(output, out_volume, out_dtype, opts.trace_size)
    if is_traced:
        write_out_trace(trace[0].view(np.uint32), opts.trace_file)
    errors = np.count_nonzero(output != ref) if opts.verify else 0
    print(f"{errors} elements differ from the reference\nFailed." if errors else "PASS!")
    return int(errors > 0)
