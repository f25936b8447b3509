"""The `ironsand` command."""

from __future__ import annotations

import argparse
import os
import sys
from typing import NoReturn

import ironsand
from ironsand._capture import add_capture_flags, capture_settings
from ironsand._doctor import add_doctor
from ironsand._environment import DEBUG_SETTINGS, add_environment
from ironsand._export import add_export
from ironsand._finder import FORCE_VARIABLE, IRON_CHOICES, IRON_VARIABLE
from ironsand._generate import add_generate
from ironsand._predict import add_predict
from ironsand._tune import add_tune


def _add_run(
    commands: argparse._SubParsersAction[argparse.ArgumentParser], name: str, summary: str
) -> None:
    usage = f"ironsand {name} [options] (SCRIPT | -m MODULE) [ARGS]"
    parser = commands.add_parser(
        name, usage=usage, help=summary, description=summary, allow_abbrev=False
    )
    parser.add_argument("--device", metavar="NAME", help="npu2 (default), npu1, npu2_4col, ...")
    parser.add_argument("--strict", action="store_true", help="make every warning an error")
    parser.add_argument("--sanitize", action="store_true", help="check all memory accesses too")
    parser.add_argument("--diagnostics-json", metavar="FILE", help="write the findings there too")
    parser.add_argument(
        "--iron", choices=IRON_CHOICES, help="whose `iron` package to import, if you have your own"
    )
    add_capture_flags(parser)
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module")
    parser.add_argument("script", nargs=argparse.REMAINDER, help="the script and its arguments")
    parser.set_defaults(action=_run, parser=parser)


def _run(options: argparse.Namespace) -> NoReturn:
    """Becomes the interpreter itself, so that nothing about the program's start differs."""
    program = options.script[1:] if options.script[:1] == ["--"] else options.script
    if options.module:
        program = ["-m", *options.module, *options.script]
    if not program:
        options.parser.error("give a script, or -m MODULE")
    settings = {FORCE_VARIABLE: "1"} | capture_settings(options)
    if options.device is not None:
        from ironsand._core import Device

        try:
            settings["IRONSAND_DEVICE"] = Device(options.device).name
        except ValueError as error:
            options.parser.error(vars(error)["diagnostic"].message)
    if options.iron is not None:
        settings[IRON_VARIABLE] = options.iron
    if options.command == "debug":
        settings |= DEBUG_SETTINGS
    if options.strict:
        settings["IRONSAND_STRICT"] = "1"
    if options.sanitize:
        settings["IRONSAND_SANITIZE"] = "1"
    if options.diagnostics_json is not None:
        path = settings["IRONSAND_DIAGNOSTICS_JSON"] = os.path.abspath(options.diagnostics_json)
        try:
            with open(path, "w") as findings:
                findings.write("[\n]\n")
        except OSError as error:
            options.parser.error(f"cannot write {path}: {error.strerror}")
    os.execve(sys.executable, [sys.executable, *program], os.environ | settings)


def _add_config(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "print what a C++ build or a type checker needs to use this installation"
    parser = commands.add_parser("config", help=summary, description=summary)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--cflags", action="store_true", help="the flags for <aie_api/aie.hpp>")
    choice.add_argument("--cmake-dir", action="store_true", help="the value for ironsand_DIR")
    choice.add_argument(
        "--stubs", action="store_true", help="the folder with `aie` and `iron` for mypy or pyright"
    )
    parser.set_defaults(action=_config, parser=parser)


def _config(options: argparse.Namespace) -> int:
    import shlex

    if options.stubs:
        from ironsand._stubs import make_stubs_folder

        try:
            print(make_stubs_folder())
        except ValueError as error:
            options.parser.error(vars(error)["diagnostic"].message)
        except (ImportError, OSError) as error:
            options.parser.error(str(error))
        return 0
    root = os.path.dirname(os.path.abspath(ironsand.__file__))
    if options.cmake_dir:
        print(f"{root}/lib/cmake/ironsand")
        return 0
    flags = ["-std=c++20", "-ffp-contract=off", "-fno-strict-aliasing", "-fsigned-char"]
    toolchain = f"{root}/include/aie_api/toolchain"
    for folder in (f"{root}/include", toolchain, f"{toolchain}/aie_kernels"):
        flags += ["-isystem", folder]
    print(shlex.join([*flags, "-include", f"{toolchain}/prelude.h", "-Wno-psabi"]))
    return 0


def main(argv: list[str] | None = None) -> int:
    """Runs the command that `argv` or the command line gives, and returns its exit status."""
    parser = argparse.ArgumentParser(prog="ironsand", description="IRON on a virtual NPU.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    _add_run(commands, "run", "run a Python program on the virtual NPU")
    _add_run(commands, "debug", "the same, stopping at a prompt before its first call of a design")
    add_environment(commands)
    add_generate(commands)
    add_predict(commands)
    add_tune(commands)
    add_export(commands)
    _add_config(commands)
    add_doctor(commands)
    options = parser.parse_args(argv)
    if options.version:
        print(f"ironsand {ironsand.__version__}")
        return 0
    if "action" not in options:
        parser.error("give a command")
    if options.command in ("generate", "tune"):
        os.environ[IRON_VARIABLE] = "ironsand"  # These commands are parts of that package.
    return int(options.action(options))
