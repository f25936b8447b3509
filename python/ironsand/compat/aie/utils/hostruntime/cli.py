"""The usual `main` of a design: print it, compile it or run it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from aie.iron.device.device import from_name, set_current_device
from ironsand import _core


def _output_paths(opts: Any) -> dict[str, Any]:
    """The arguments of `compile`; none if the options ask for a run."""
    xclbin, insts, full_elf, elf, pdi = (
        getattr(opts, f"{name}_path", None)
        for name in ("xclbin", "insts", "full_elf", "elf", "pdi")
    )
    if xclbin is None:
        return {} if full_elf is None else {"full_elf_path": full_elf}
    if not insts:
        raise SystemExit("--xclbin-path requires --insts-path")
    if full_elf is not None:
        raise SystemExit("--full-elf-path and --xclbin-path are mutually exclusive")
    paths = {"xclbin_path": xclbin, "inst_path": insts, "elf_path": elf, "pdi_path": pdi}
    return {name: path for name, path in paths.items() if path is not None}


def _choose_device(opts: Any, device: Any) -> Any:
    if device is not None and not callable(device):
        return device
    if getattr(opts, "dev", None) is None:
        if getattr(opts, "emit_mlir", False):
            raise SystemExit("--emit-mlir requires an explicit target: pass --dev")
        if hasattr(opts, "dev"):
            opts.dev = "npu" if _core.current_device().arch == _core.Architecture.AIE2 else "npu2"
        elif device is None:
            raise ValueError("run_design_cli needs device=, or options with a 'dev' attribute")
    chosen = from_name(opts.dev) if device is None else device(opts)
    if chosen is None:
        raise ValueError("run_design_cli's device function returned None")
    return chosen


def run_design_cli(
    design: Any,
    opts: Any,
    *,
    compile_kwargs: Mapping[str, Any] | Callable[[Any], Mapping[str, Any]],
    run_and_verify: Callable[[Any], None] | None = None,
    device: Any = None,
    emit_mlir: Callable[[Any], None] | None = None,
    validate: Callable[[Any], None] | None = None,
) -> None:
    """Prints, compiles or runs a design, as the options of `add_compile_args` ask.

    To run it, it calls `run_and_verify(opts)`.

    It first selects the device, which is one column wide unless `device` says otherwise.
    `compile_kwargs` and `device` may be functions of `opts`.
    """

    def specialized() -> Any:
        values = compile_kwargs(opts) if callable(compile_kwargs) else compile_kwargs
        return design.specialize(**values)

    paths = _output_paths(opts)
    set_current_device(_choose_device(opts, device))
    if validate:
        validate(opts)
    if getattr(opts, "emit_mlir", False):
        if emit_mlir:
            emit_mlir(opts)
        else:
            print(specialized().as_mlir())
    elif paths:
        specialized().compile(**paths)
    elif run_and_verify:
        run_and_verify(opts)
    else:
        raise SystemExit("this design has no run_and_verify: pass --xclbin-path or --emit-mlir")
