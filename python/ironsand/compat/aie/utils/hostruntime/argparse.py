"""The command-line options that designs and host programs share."""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Sequence
from typing import Any

from aie.iron.device import from_name

DEFAULT_DEV_CHOICES = ("npu", "npu2")
"""What `--dev` accepts unless a program says otherwise. "npu" means NPU1."""


def _option(parser: ArgumentParser, names: str, default: int | str, meaning: str) -> None:
    explained = f"{meaning} (default: %(default)s)"
    kind = str if isinstance(default, str) else int
    parser.add_argument(*names.split(), type=kind, default=default, help=explained)


def add_compile_args(
    parser: ArgumentParser,
    *,
    with_dev: bool = True,
    dev_choices: Sequence[str] = DEFAULT_DEV_CHOICES,
    default_dev: str | None = None,
    short_dev: str | None = "-d",
    with_elf: bool = False,
    with_full_elf: bool = False,
    with_pdi: bool = False,
    with_emit_mlir: bool = False,
) -> None:
    """Adds `--dev`, the output paths and the other options that `run_design_cli` reads."""
    if with_dev:
        meaning = f"the device to build for (default: {default_dev or 'the attached one'})"
        names = filter(None, (short_dev, "--dev"))
        parser.add_argument(*names, choices=list(dev_choices), default=default_dev, help=meaning)
    if with_emit_mlir:
        parser.add_argument("--emit-mlir", action="store_true", help="only print the design")
    outputs = (
        (True, "--xclbin-path", "the configuration"),
        (True, "--insts-path", "the sequence"),
        (with_elf, "--elf-path", "the sequence's ELF file"),
        (with_full_elf, "--full-elf-path", "the whole design"),
        (with_pdi, "--pdi-path", "the device image"),
    )
    for wanted, name, content in outputs:
        if wanted:
            parser.add_argument(name, help=f"only compile, and write {content} here")


def add_benchmark_args(
    parser: ArgumentParser, *, default_warmup: int = 2, default_iters: int = 5
) -> None:
    """Adds `--warmup` and `--iters`, the numbers of untimed and of timed calls."""
    _option(parser, "-w --warmup", default_warmup, "calls before timing starts")
    _option(parser, "-i --iters", default_iters, "timed calls")


def add_trace_arg(parser: ArgumentParser, *, with_short: bool = True, default: int = 0) -> None:
    """Adds `--trace_size`, the bytes of the event trace's buffer, where 0 means no trace."""
    names = "-t --trace_size" if with_short else "--trace_size"
    _option(parser, names, default, "bytes of trace, or 0 for none")


def add_runtime_args(
    parser: ArgumentParser, *, with_io_sizes: bool = False, with_benchmark: bool = False
) -> None:
    """Adds `--xclbin`, `--instr` and the other options that `create_npu_kernel` reads."""
    parser.add_argument("--xclbin", required=True, help="the compiled configuration")
    _option(parser, "--instr", "instr.txt", "the compiled sequence")
    _option(parser, "-k --kernel", "MLIR_AIE", "the design's name in the configuration")
    _option(parser, "-v --verbosity", 0, "how much to print")
    parser.add_argument(
        "--verify", action=BooleanOptionalAction, default=True, help="check results"
    )
    add_trace_arg(parser)
    _option(parser, "--trace-file", "trace.txt", "where the trace goes")
    _option(parser, "--ddr-id", 4, "the host buffer that takes the trace, or -1 for the last")
    parser.add_argument("--enable-ctrl-pkts", action="store_true", help="use control packets")
    for name in ("in1", "in2", "out") if with_io_sizes else ():
        _option(parser, f"--{name}-size", 0, f"bytes of {name}")
    if with_benchmark:
        add_benchmark_args(parser)


def device_from_args(args: Any, *, dev_attr: str = "dev", n_cols: int | str | None = "auto") -> Any:
    """The device that the options name, or `None`. "auto" is `args.n_cols`, or else one column."""
    name = getattr(args, dev_attr)
    if name is None:
        return None
    if n_cols == "auto":
        given = getattr(args, "n_cols", None)
        n_cols = 1 if given is None else given
    elif isinstance(n_cols, str):
        raise ValueError(f"n_cols is a number, None for all or 'auto', not {n_cols!r}")
    return from_name(name, n_cols=n_cols)
