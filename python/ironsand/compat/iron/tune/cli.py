"""IRON's command line for tuning: `python -m iron.tune.cli GEMV M=2048 K=8192`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ironsand import _tune

from .._profile import Profile, file_in
from . import _search

# These steer measurements on a device. A prediction is the same every time.
_WITHOUT_EFFECT: dict[str, Any] = {
    **dict.fromkeys(("--rounds", "--calls", "--settle", "--repeats"), int),
    **dict.fromkeys(("--cutoff", "--first-cutoff"), float),
    **dict.fromkeys(("--remeasure", "--lock-in-process"), bool),
    "--npu-lock": str,
}
_NOT_BUILT: dict[str, tuple[Any, str]] = {
    "--max-price": (int, "pricing fusions before they are tried"),
    "--record-failures": (bool, "the ledger of failures"),
}


def parser(description: str) -> argparse.ArgumentParser:
    """The arguments of every tuning. A script adds its own."""
    made = argparse.ArgumentParser(description=description)
    _tune.add_search_flags(made)
    flags = {
        **{flag: (sort, "no effect: time is predicted") for flag, sort in _WITHOUT_EFFECT.items()},
        **{flag: (sort, f"{what} is not built") for flag, (sort, what) in _NOT_BUILT.items()},
    }
    for flag, (sort, text) in flags.items():
        how: Any = {"action": "store_true"} if sort is bool else {"type": sort}
        made.add_argument(flag, help=text, **how)
    return made


def check_flags(args: argparse.Namespace) -> None:
    """Refuses IRON's flags that are not built, and notes those that have no effect."""

    def is_given(flag: str) -> bool:
        value = getattr(args, flag[2:].replace("-", "_"), None)
        return value is not None and value is not False

    for flag in filter(is_given, _NOT_BUILT):
        raise NotImplementedError(f"{flag}: {_NOT_BUILT[flag][1]} is not built")
    if idle := ", ".join(filter(is_given, _WITHOUT_EFFECT)):
        print(f"note: times are predicted, so these have no effect: {idle}", file=sys.stderr)


def tune(
    args: argparse.Namespace,
    record: _search.Record,
    profiles: str | os.PathLike[str],
    validate: Callable[[Profile, Profile], Any] | None = None,
) -> Path:
    """Tunes `profiles/<device>.json`, writes `<device>.report.txt` beside it, and returns it.

    If anything changed, `validate(start, tuned)` is called first, and may raise to save nothing.
    """
    check_flags(args)
    path = Path(file_in(profiles))
    start = _tune.prepare_output(path)
    tuning = _search.tune(record, start=start, progress=True, **_tune.search_options(args))
    report = tuning.report()
    if validate is not None and tuning.after < tuning.before:
        report += f"\nvalidate: {validate(start or Profile(), tuning.profile)}\n"
    tuning.save(path)
    path.with_suffix(".report.txt").write_text(report, encoding="utf-8")
    print(f"wrote {path} and its report")
    return path


def main(argv: Sequence[str] | None = None) -> int:
    """Prints the predicted time of one operator at each setting that is tried."""
    made = parser("Predict the time of one operator at the settings of its open tunables")
    made.add_argument("operator", help="a name of the catalog")
    _tune.add_call_arguments(made)
    args = made.parse_intermixed_args(argv)

    def rank() -> None:
        check_flags(args)
        op = _tune.operator_named(args.operator)(**_tune.fields_in(args.fields))
        values = _tune.values_in(args.value)
        tuning = _search.tune(op, values=values, progress=True, **_tune.search_options(args))
        print(tuning.steps[0].ranking(), end="")

    return _tune.run_command(made.prog, rank)


if __name__ == "__main__":
    sys.exit(main())
