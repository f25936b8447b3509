"""Building kernels and MLIR text into files, through the stand-ins for Peano and `aiecc`."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aie.iron.kernel import ExternalFunction
from aie.utils import config
from aie.utils.compile import resolve_target_arch as resolve_target_arch

_Path = str | os.PathLike[str]


def _run(command: Iterable[_Path], cwd: _Path | None = None) -> None:
    words = [os.fspath(word) for word in command]
    result = subprocess.run(words, cwd=cwd, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise RuntimeError(f"{os.path.basename(words[0])} failed:\n{result.stderr.rstrip()}")
    sys.stderr.write(result.stderr)


def compile_cxx_core_function(
    source_path: _Path,
    target_arch: str,
    output_path: _Path,
    include_dirs: Iterable[_Path] | None = None,
    compile_args: Iterable[str] | None = None,
    cwd: _Path | None = None,
    use_chess: bool = False,
    inline: bool = False,
    symbol_name: str | None = None,
    embed_bitcode: bool = False,
) -> None:
    """Builds a kernel's source into an object for `aiecc`, for "aie2" or "aie2p".

    It is the same with `inline` and `embed_bitcode`, as it always holds its source.
    """
    if inline and (use_chess or not symbol_name):
        raise ValueError("inline=True needs a symbol_name, and Peano rather than use_chess=True")
    if inline and Path(output_path).suffix.lower() not in (".ll", ".bc"):
        raise ValueError(f"with inline=True, the output must end in .ll or .bc: {output_path!r}")
    if use_chess:
        command = [os.path.join(config.root_path(), "bin", "xchesscc_wrapper"), target_arch]
    else:
        command = [config.peano_cxx_path(), f"--target={target_arch}-none-unknown-elf", "-DNDEBUG"]
        command += ["-MD", "-MF", f"{output_path}.d"]
    command += [f"-I{folder}" for folder in (config.cxx_header_path(), *(include_dirs or ()))]
    _run([*command, *(compile_args or ()), "-c", source_path, "-o", output_path], cwd)


def compile_external_kernel(
    func: ExternalFunction,
    kernel_dir: _Path,
    target_arch: str,
    include_dirs: Iterable[_Path] | None = None,
    embed_bitcode: bool = False,
    object_cache: object = None,
) -> None:
    """Puts the kernel's source and its object in `kernel_dir`, unless it has been built.

    `include_dirs` come after the kernel's own. `object_cache` only saves time, and is not used.
    """
    if func._compiled:
        return
    target, source = Path(kernel_dir, func.object_file_name), func._core.source
    if not target.exists():
        copy = Path(kernel_dir, f"{func.name}.cc")
        if not source.file:
            copy.write_bytes(source.text.encode())
        elif os.path.isfile(source.file) or "aie_kernels" not in Path(source.file).parts:
            # Only for a file of upstream's kernel library can a built-in kernel stand in.
            copy.write_bytes(Path(source.file).read_bytes())
        folders = [*source.include_dirs, *(include_dirs or ())]
        compile_cxx_core_function(source.file or copy, target_arch, target, folders, source.flags)
    if source.symbol_prefix:
        symbol = func._core.symbol
        renaming = f"--redefine-sym={symbol}={source.symbol_prefix}_{symbol}"
        _run([config.objcopy_path(), renaming, target])
    func._compiled = True


def compile_external_kernels(
    funcs: Iterable[ExternalFunction],
    kernel_dir: _Path,
    target_arch: str,
    include_dirs: Iterable[_Path] | None = None,
    embed_bitcode: bool = False,
    object_cache: object = None,
) -> None:
    """Builds each kernel's object into `kernel_dir`, as `compile_external_kernel` does."""
    folders = list(include_dirs or ())
    for func in list(funcs):
        compile_external_kernel(func, kernel_dir, target_arch, folders, embed_bitcode, object_cache)


def compile_mlir_module(
    mlir_module: object,
    insts_path: _Path | None = None,
    pdi_path: _Path | None = None,
    xclbin_path: _Path | None = None,
    elf_path: _Path | None = None,
    full_elf_path: _Path | None = None,
    verbose: bool = False,
    work_dir: _Path | None = None,
    options: Iterable[str] | None = None,
    use_chess: bool = False,
    device: Any = None,
    fold_ddr_addr_offset: bool = True,
) -> None:
    """Runs `aiecc` on a module or its text, and writes each file that is given a path.

    With `work_dir` and `device`, the module's `ExternalFunction`s are built there first. A full ELF
    takes the place of the xclbin and the instructions.
    """
    if full_elf_path:
        insts_path = xclbin_path = None
    paths = {"npu-insts": insts_path, "xclbin": xclbin_path, "pdi": pdi_path, "elf": elf_path}
    flags = [f"--xchesscc={use_chess}", f"--fold-ddr-addr-offset={fold_ddr_addr_offset}"]
    flags += [f"--verbose={verbose}", *(options or ())]
    for name, path in (paths | {"full-elf": full_elf_path}).items():
        flags += [f"--get-{name}", f"--{name}-name={os.fspath(path)}"] if path else []
    if work_dir:
        os.makedirs(work_dir, exist_ok=True)
        flags += [f"--tmpdir={work_dir}", f"--output-dir={work_dir}", "--get-input-with-addresses"]
        if device is not None:
            architecture = resolve_target_arch(device)
            compile_external_kernels(ExternalFunction._instances, work_dir, architecture)
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(work_dir or scratch, "aie.mlir")
        text.write_text(str(mlir_module), encoding="utf-8")
        _run([config.aiecc_path(), *flags, text])
