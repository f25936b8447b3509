"""`ironsand env` and `ironsand shell`, under which a Makefile project finds the stand-ins."""

from __future__ import annotations

import argparse
import os
import sys

from ironsand._capture import add_capture_flags, capture_settings
from ironsand._finder import FORCE_VARIABLE

# The prompt is the library's. What Python has printed must come before it, and survive a `quit`.
DEBUG_SETTINGS = {"IRONSAND_DEBUG": "1", "PYTHONUNBUFFERED": "1"}


def add_environment(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    for name, action, summary in (
        ("env", _env, 'print the variables that replace AMD\'s tools: eval "$(ironsand env)"'),
        ("shell", _shell, "run a shell, or one command, with those variables"),
    ):
        parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        parser.add_argument("--device", metavar="NAME", help="npu2 (default), npu1, npu2_4col, ...")
        parser.add_argument("--strict", action="store_true", help="make every warning an error")
        parser.add_argument("--sanitize", action="store_true", help="check all memory accesses too")
        parser.add_argument("--debug", action="store_true", help="stop each program at a prompt")
        parser.add_argument(
            "--keep-python", action="store_true", help="leave `python3` and its `aie` as they are"
        )
        add_capture_flags(parser)
        parser.set_defaults(action=action, parser=parser)
    parser.add_argument("words", metavar="-- COMMAND", nargs=argparse.REMAINDER)


def _variables(options: argparse.Namespace) -> dict[str, str]:
    from ironsand._core import make_environment

    variables = capture_settings(options)
    if variables:
        # Of the many processes of a build, the one that runs a design writes the file.
        variables["IRONSAND_RUN_PID"] = "any"
    if options.debug:
        variables |= DEBUG_SETTINGS
    python = "" if options.keep_python else sys.executable
    try:
        variables |= make_environment(options.device or "", python)
    except ValueError as error:
        options.parser.error(vars(error)["diagnostic"].message)
    flags = {
        FORCE_VARIABLE: not options.keep_python,
        "IRONSAND_STRICT": options.strict,
        "IRONSAND_SANITIZE": options.sanitize,
    }
    return variables | {name: "1" for name, is_on in flags.items() if is_on}


def _env(options: argparse.Namespace) -> int:
    import shlex

    for name, value in _variables(options).items():
        print(f"export {name}={shlex.quote(value)}")
    return 0


def _shell(options: argparse.Namespace) -> int:
    variables = _variables(options)
    words = options.words[1:] if options.words[:1] == ["--"] else options.words
    if not words:
        words = [os.environ.get("SHELL") or "/bin/sh"]
        if sys.stdin.isatty():
            device = variables["IRONSAND_DEVICE"]
            print(f"This shell builds for a virtual {device}. `exit` leaves it.", flush=True)
    import signal

    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvpe(words[0], words, os.environ | variables)
    except OSError as error:
        print(f"ironsand shell: cannot run {words[0]}: {error.strerror}", file=sys.stderr)
        return 127
