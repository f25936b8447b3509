"""Building one kernel ahead of any design."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from aie.iron.kernel import ExternalFunction
from aie.utils.compile import resolve_target_arch as resolve_target_arch
from ironsand import _core


def compile_external_kernel(
    func: ExternalFunction, kernel_dir: str | os.PathLike[str], target_arch: str
) -> None:
    """Puts the kernel's source and its host build, under its object's name, in `kernel_dir`."""
    target, source = Path(kernel_dir, func.object_file_name), func._core.source
    if func._compiled or target.exists():
        return
    text = Path(source.file).read_bytes() if source.file else source.text.encode()
    Path(kernel_dir, f"{func.name}.cc").write_bytes(text)
    architecture = _core.Architecture.AIE2 if target_arch == "aie2" else _core.Architecture.AIE2p
    shutil.copyfile(_core.build_kernel(func._core, architecture), target)
    func._compiled = True
