"""`ironsand run --report` and `--trace`. The library writes the files when the program ends."""

from __future__ import annotations

import argparse
import os


def add_capture_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", metavar="FILE", help="write a page on where the time goes")
    parser.add_argument("--trace", metavar="FILE", help="write Chrome trace JSON, for Perfetto")


def capture_settings(options: argparse.Namespace) -> dict[str, str]:
    """The environment for the flags. A path that cannot work is refused before the run."""
    settings: dict[str, str] = {}
    for flag in ("report", "trace"):
        if (given := getattr(options, flag)) is None:
            continue
        path = os.path.abspath(given)
        if path.endswith(".py"):
            options.parser.error(f"--{flag} takes the file to write, and would overwrite {given}")
        if path in settings.values():
            options.parser.error("--report and --trace need a file each")
        folder = os.path.dirname(path)
        if os.path.isdir(path) or not os.path.isdir(folder):
            problem = "it is a folder" if os.path.isdir(path) else f"{folder} is not a folder"
            options.parser.error(f"cannot write {path}: {problem}")
        if not os.access(path if os.path.exists(path) else folder, os.W_OK):
            options.parser.error(f"cannot write {path}: permission denied")
        settings |= {f"IRONSAND_{flag.upper()}": path, "IRONSAND_RUN_PID": str(os.getpid())}
    return settings
