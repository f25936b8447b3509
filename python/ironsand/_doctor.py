"""`ironsand doctor`, which says what this installation uses and how to mend what is missing."""

from __future__ import annotations

import argparse
import os
import sys

import ironsand
from ironsand._finder import IRON_VARIABLE, find_foreign, is_active

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ironsand._core import SetupCheck

_HOW_TO_USE_OURS = {
    "aie": "`python` imports that one. `ironsand run` and `ironsand shell` use Ironsand's.",
    "iron": "`python` imports that one. `ironsand run --iron ironsand` uses Ironsand's.",
}


def add_doctor(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Adds the command to the parser of `ironsand`."""
    summary = "say which compiler, vector instructions, cache and packages are in use"
    commands.add_parser("doctor", help=summary, description=summary).set_defaults(action=_doctor)


def _check_package(name: str) -> SetupCheck:
    """Whose package of that name a script in the working directory would import."""
    from ironsand._core import SetupCheck

    if not is_active():
        advice = (
            "Python has not read ironsand.pth, which it does only in site-packages. Install "
            "Ironsand in a virtual environment, and not with --target or through PYTHONPATH."
        )
        return SetupCheck(name, "Ironsand's cannot be imported", advice, is_problem=True)
    try:
        foreign = find_foreign(name)
    except ImportError as error:
        return SetupCheck(name, str(error), f"Correct or unset {IRON_VARIABLE}.", is_problem=True)
    if foreign is None:
        return SetupCheck(name, "Ironsand's")
    if not foreign:
        advice = "Ironsand's needs Ironsand's `aie`. `ironsand run --iron ironsand` uses both."
        return SetupCheck(name, "none", advice)
    return SetupCheck(name, f"another package, {foreign}", _HOW_TO_USE_OURS[name])


def _doctor(options: argparse.Namespace) -> int:
    """Prints the report. The exit status is 1 if some programs cannot run."""
    import platform
    import textwrap

    try:
        from ironsand._core import check_setup
    except ImportError as error:
        print(f"problem: the library does not load: {error}\nInstall Ironsand again.")
        return 1
    print(f"{'ironsand':10}{ironsand.__version__} in {os.path.dirname(ironsand.__file__)}")
    print(f"{'python':10}{platform.python_version()}, {sys.executable}")
    checks = [*check_setup(), _check_package("aie"), _check_package("iron")]
    for check in checks:
        print(f"{check.topic:10}{check.found}")
        if check.advice:
            text = f"{'problem' if check.is_problem else 'note'}: {check.advice}"
            lines = textwrap.wrap(text, 90, break_long_words=False, break_on_hyphens=False)
            print(textwrap.indent("\n".join(lines), " " * 10))
    return int(any(check.is_problem for check in checks))
