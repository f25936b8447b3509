"""Runs the stand-in for `aiecc` from Python."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterable

from aie.utils import config
from aie.utils.compile.utils import compile_mlir_module


def run(mlir_module: object, args: str | Iterable[str] | None = None) -> None:
    """Builds a module or its text with these options of `aiecc`. A failure is a `RuntimeError`."""
    compile_mlir_module(mlir_module, options=args.split() if isinstance(args, str) else args)


def main() -> None:
    """Runs `aiecc` with this process's command line, and exits with its status."""
    sys.exit(subprocess.call([config.aiecc_path(), *sys.argv[1:]]))
