"""Support for host programs that run the files named on their command line."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from aie.utils.npukernel import NPUKernel
from aie.utils.trace import TraceConfig


def create_default_argparser() -> ArgumentParser:
    """The options of older host programs. Newer ones take `add_runtime_args`."""
    parser = ArgumentParser()
    add = parser.add_argument
    add("-x", "--xclbin", required=True, help="the compiled configuration")
    add("-k", "--kernel", required=True, help="the design's name in the configuration")
    add("-i", "--instr", default="instr.txt", help="the compiled sequence")
    add("-v", "--verbosity", type=int, default=0, help="how much to print")
    add("--verify", default=True, help="check results")
    add("--iters", type=int, default=1, help="timed calls")
    add("--warmup", dest="warmup_iters", type=int, default=0, help="calls before timing starts")
    trace_size = ("-t", "--trace-sz", "--trace_sz")
    add(*trace_size, dest="trace_size", type=int, default=0, help="bytes of trace, or 0 for none")
    add("--trace-file", "--trace_file", default="trace.txt", help="where the trace goes")
    add("--ddr-id", type=int, default=4, help="the buffer that takes the trace; -1 is the last")
    add("--enable-ctrl-pkts", action="store_true", help="use control packets")
    for short, name in (("-i1s", "in1"), ("-i2s", "in2"), ("-os", "out")):
        add(short, f"--{name}-size", f"--{name}_size", default=0, help=f"bytes of {name}")
    return parser


def create_npu_kernel(opts: Namespace) -> Namespace:
    """Sets `opts.npu_kernel` to the design that the options name, and returns `opts`."""
    given: dict[str, Any] = {"reuse_output_buffer": vars(opts).get("ddr_id") == -1} | vars(opts)
    trace = None
    if given.get("trace_size", 0) > 0:
        names = ("trace_size", "trace_file", "reuse_output_buffer", "enable_ctrl_pkts")
        trace = TraceConfig(**{name: given[name] for name in names if name in given})
    opts.npu_kernel = NPUKernel(
        opts.xclbin, opts.instr, kernel_name=opts.kernel, trace_config=trace
    )
    return opts


def parse_args(args: Sequence[str] | None) -> Namespace:
    """Parses the options of `create_default_argparser`, and adds `npu_kernel` to the result."""
    return create_npu_kernel(create_default_argparser().parse_args(args))
