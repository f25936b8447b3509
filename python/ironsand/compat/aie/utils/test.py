"""Support for host programs that take `add_runtime_args`."""

from __future__ import annotations

from argparse import Namespace

from aie.utils.npukernel import NPUKernel
from aie.utils.trace import TraceConfig


def create_npu_kernel(opts: Namespace) -> Namespace:
    """Sets `opts.npu_kernel` to the design that the options name, and returns `opts`."""
    given = vars(opts)
    trace = None
    if given.get("trace_size", 0) > 0:
        names = ("trace_size", "trace_file", "reuse_output_buffer", "enable_ctrl_pkts")
        trace = TraceConfig(**{name: given[name] for name in names if name in given})
    opts.npu_kernel = NPUKernel(opts.xclbin, opts.instr, opts.kernel, trace_config=trace)
    return opts
