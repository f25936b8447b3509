"""For host programs that add the trace's buffer to a call's arguments themselves."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.utils.hostruntime.tensor_class import NpuTensor
from ironsand import _core
from ironsand._errors import HostRuntimeError


class TraceTensor(NpuTensor):
    """The last argument of a call: the output's bytes if it shares the buffer, and the trace."""

    output_bytes = 0

    def record(self, design: _core.Design, call: Callable[[list[Any]], Any]) -> None:
        """Has `call` run the design with what stands for this tensor, and keeps the trace."""
        if not _core.has_event_trace(design):
            raise HostRuntimeError("the design has no trace for this buffer; call enable_trace")
        output, trace = np.split(self._data, [self.output_bytes])
        words = _core.capture_event_trace(lambda: call([output] if len(output) else []))[0]
        written = np.array(words, np.uint32).view(np.uint8)[: len(trace)]
        trace[: len(written)], trace[len(written) :] = written, 0


def prepare_args_for_trace(args: list[Any], trace_config: Any) -> list[Any]:
    """Adds a buffer for the trace to `args`, or room for it to the last of them."""
    if trace_config.enable_ctrl_pkts:
        _core.unsupported("control packets")
    output_bytes = args.pop().nbytes if trace_config.reuse_output_buffer and args else 0
    tensor = TraceTensor((output_bytes + trace_config.trace_size,), np.uint8)
    tensor.output_bytes = output_bytes
    args.append(tensor)
    return args


def extract_trace_from_args(args: list[Any], trace_config: Any) -> tuple[NDArray[np.uint32], None]:
    """The trace's words, and no control packets. An output that shared their buffer takes its place
    in `args` again, as an array."""
    output, trace = np.split(np.array(args[-1]), [args[-1].nbytes - trace_config.trace_size])
    if trace_config.reuse_output_buffer:
        typed = output.view(trace_config.last_tensor_dtype)
        args[-1] = typed.reshape(trace_config.last_tensor_shape)
    return trace.view(np.uint32), None
