"""The `ironsand export` command."""

from __future__ import annotations

import argparse
import os
import sys

from ironsand._finder import FORCE_VARIABLE

_USAGE = "ironsand export SCRIPT -o DIR [options] [-- ARGS]"


def add_export(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "run a Python program, and write a bundle for hardware of each design and graph"
    parser = commands.add_parser(
        "export", usage=_USAGE, help=summary, description=summary, allow_abbrev=False
    )
    add = parser.add_argument
    add("-o", "--output", metavar="DIR", help="a new or empty folder for the bundles")
    add("--calls", type=int, default=4, metavar="N", help="the calls to keep of each; default: 4")
    add("--pin-placement", action="store_true", help="give each tile the position it had here")
    add("--device", metavar="NAME", help="npu2 (default), npu1, npu2_4col, ...")
    add("rest", nargs=argparse.REMAINDER, metavar="SCRIPT", help="its own arguments follow --")
    parser.set_defaults(action=_export, parser=parser)


def _parse_rest(options: argparse.Namespace) -> list[str]:
    """Takes the options that follow the script, and returns the script with its arguments."""
    parser, rest = options.parser, options.rest
    end = rest.index("--") if "--" in rest else len(rest)
    if end == 0:
        parser.error("give a script")
    unknown = parser.parse_known_args(rest[1:end], options)[1] + options.rest
    if unknown:
        parser.error(f"'{unknown[0]}' is not an option of export; put the script's own after --")
    if options.output is None:
        parser.error("give a folder with -o DIR")
    if not 1 <= options.calls <= 2**20:
        parser.error(f"--calls must be from 1 to {2**20}")
    if not os.path.isfile(rest[0]):
        parser.error(f"there is no script {rest[0]}")
    try:
        if os.path.lexists(options.output) and os.listdir(options.output):
            parser.error(f"{options.output} is not empty; remove it, or choose another folder")
    except OSError as error:
        parser.error(f"cannot write in {options.output}: {error.strerror}")
    return [rest[0], *rest[end + 1 :]]


def _export(options: argparse.Namespace) -> int:
    import runpy

    from ironsand import _core

    sys.argv = _parse_rest(options)
    os.environ[FORCE_VARIABLE] = "1"
    if options.device is not None:
        try:
            os.environ["IRONSAND_DEVICE"] = _core.Device(options.device).name
        except ValueError as error:
            options.parser.error(vars(error)["diagnostic"].message)
    script, start = os.path.abspath(sys.argv[0]), os.getcwd()
    sys.path[0] = os.path.dirname(os.path.realpath(script))

    def run() -> None:
        try:
            runpy.run_path(script, run_name="__main__")
        except SystemExit as end:
            if end.code:
                raise

    folders = _core.export_bundles(options.output, run, options.pin_placement, options.calls)
    sys.stdout.flush()
    for folder in folders:
        print(f"wrote {os.path.relpath(folder, start)}", file=sys.stderr)
    if not folders:
        print("ironsand export: error: the program built and called no design", file=sys.stderr)
    return 0 if folders else 1
