"""The `ironsand tune` command, and the parts that `iron.tune.cli` shares with it."""

from __future__ import annotations

import argparse
import os
import sys

from ironsand._finder import FORCE_VARIABLE

TYPE_CHECKING = False  # Every `ironsand` command imports this module.
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from pathlib import Path
    from typing import Any

    from iron import Profile
    from iron.common import Operator

_EXAMPLES = """examples:
  ironsand tune GEMV M=2048 K=8192
  ironsand tune model.py:block x=256x2048 ids=256:int32 --value rows=100 -o profiles/
  ironsand tune design.py:scale size=65536 tile=256,1024,4096 depth=1,2"""


def add_search_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--hold", action="append", default=[], metavar="OPERATOR", help="leave its steps alone")
    add("--budget", type=float, metavar="SECONDS", help="stop then, and keep what was found")
    add("--all", action="store_true", help="try every setting, however many there are")
    add("--same-bits", action="store_true", help="skip tunables that change any bit of a result")
    add("--coded", action="store_true", help="also try coded weights")
    only = parser.add_mutually_exclusive_group().add_argument
    only("--tunables-only", action="store_true", help="search no fusions and no packings")
    only("--fusions-only", action="store_true", help="search only fusions other than folds")
    only("--packings-only", action="store_true", help="search only folds and packings")


def add_call_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("fields", nargs="*", metavar="NAME=VALUE", help="fields, shapes, or a design's candidates")
    add("--value", action="append", default=[], metavar="NAME=INT", help="a per-call value")


def add_tune(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "search the tunables of an operator, a graph or a jit design by predicted time"
    parser = commands.add_parser(
        "tune",
        help=summary,
        description=summary,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("target", metavar="TARGET", help="an operator's name, FILE.py:NAME or MODULE:NAME")
    add_call_arguments(parser)
    add("-o", "--output", default=".", metavar="PATH", help="a .json file, or a folder; default: .")
    add("--device", metavar="NAME", help="npu2 (default), npu1, npu2_4col, ...")
    add_search_flags(parser)
    parser.set_defaults(action=lambda options: run_command("ironsand tune", lambda: _tune(options)))


def _pairs(items: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items:
        name, _, text = (part.strip() for part in item.partition("="))
        if not name or not text:
            raise ValueError(f"{item!r} is not NAME=VALUE")
        if name in pairs:
            raise ValueError(f"{name} is given twice")
        pairs[name] = text
    return pairs


def fields_in(items: Sequence[str]) -> dict[str, Any]:
    """A value is written as in JSON or in Python, or is a bare word."""
    import ast
    import contextlib
    import json

    def parse(text: str) -> Any:
        for read in (json.loads, ast.literal_eval):
            with contextlib.suppress(ValueError, SyntaxError, RecursionError, MemoryError):
                return read(text)
        return text

    return {name: parse(text) for name, text in _pairs(items).items()}


def values_in(items: Sequence[str]) -> dict[str, int]:
    values = fields_in(items)
    for name, value in values.items():
        if type(value) is not int:
            raise ValueError(f"the per-call value {name} must be an integer, not {value!r}")
    return values


def _shapes_in(items: Sequence[str]) -> dict[str, Any]:
    import re

    from ironsand._dtypes import BY_NAME

    shapes = {}
    for name, text in _pairs(items).items():
        dims, _, dtype = text.partition(":")
        if not re.fullmatch(r"[1-9][0-9]{0,9}(x[1-9][0-9]{0,9})*", dims):
            raise ValueError(f"{name}={text} is not a shape such as 8x256 or 256:int32")
        if dtype and dtype not in BY_NAME:
            raise ValueError(f"there is no dtype {dtype!r}; there are {', '.join(BY_NAME)}")
        shapes[name] = (tuple(map(int, dims.split("x"))), BY_NAME[dtype or "bfloat16"])
    return shapes


def operator_named(name: str) -> type[Operator]:
    """One of the catalog, or else one of the user's that is already defined."""
    from iron._operator import class_of, declared_kinds

    kinds = declared_kinds()
    for kind in kinds:
        if kind.name == name:
            return class_of(kind)
    known = ", ".join(sorted({kind.name for kind in kinds}))
    raise ValueError(f"there is no operator {name!r}; there are {known}")


def search_options(args: argparse.Namespace) -> dict[str, Any]:
    options = {"hold": [operator_named(name) for name in args.hold], "budget": args.budget}
    options |= {"same_bits": args.same_bits, "coded_weights": args.coded}
    if args.tunables_only:
        options |= {"fusions": (), "packings": False}
    elif args.fusions_only:
        kinds = ("stream", "staged", "pack", "merge")
        options |= {"tunables": False, "fusions": kinds, "packings": False}
    elif args.packings_only:
        options |= {"tunables": False, "fusions": ("fold",)}
    return {**options, "exhaustive_up_to": sys.maxsize} if args.all else options


def prepare_output(path: Path) -> Profile | None:
    """Fails now if `path` could not be written later, and returns the profile that it holds."""
    from iron import Profile

    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.resolve().parent, os.W_OK):
        raise PermissionError(f"cannot write in the folder of {path}")
    return Profile.load(path) if path.exists() else None


def _load(target: str) -> Any:
    import importlib
    import runpy

    source, _, name = target.rpartition(":")
    if not source or not name:
        if "." in target:
            raise ValueError(f"name the graph, operator or design too: {target.rstrip(':')}:NAME")
        return operator_named(target)
    if source.endswith(".py") or os.sep in source:
        sys.path.insert(0, os.path.dirname(os.path.abspath(source)))
        sys.argv = [source]
        names = runpy.run_path(source, run_name="__tune__")
    else:
        sys.path.insert(0, os.getcwd())
        names = vars(importlib.import_module(source))
    if name not in names:
        raise ValueError(f"{source} defines no {name!r}")
    return names[name]


def _candidates_in(items: Sequence[str]) -> dict[str, list[Any]]:
    """Several values have commas between them. A dtype's name stands for the dtype."""
    from ironsand._dtypes import BY_NAME

    candidates = {}
    for name, value in fields_in(items).items():
        several = value.split(",") if isinstance(value, str) else value
        values = several if isinstance(several, list | tuple) else [several]
        candidates[name] = [BY_NAME.get(x, x) if isinstance(x, str) else x for x in values]
    return candidates


def _tune_jit(design: Any, options: argparse.Namespace) -> None:
    import json

    from ironsand._tune_design import tune_design

    if options.hold:
        raise ValueError("--hold names operators of a graph, and this is a jit design")
    items = [*options.fields, *options.value]
    tensors = design.compilable.tensor_params
    shapes = [item for item in items if item.partition("=")[0].strip() in tensors]
    candidates = _candidates_in([item for item in items if item not in shapes])
    best, table = tune_design(design, candidates, _shapes_in(shapes), options.budget)
    print(table)
    if options.output != ".":
        path = options.output
        if os.path.isdir(path) or not path.lower().endswith(".json"):
            path = os.path.join(path, f"{options.target.rpartition(':')[2]}.json")
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "w") as file:
            print(json.dumps(best, default=lambda x: getattr(x, "__name__", str(x))), file=file)
        print(f"the setting is in {path}")


def _tune(options: argparse.Namespace) -> None:
    os.environ[FORCE_VARIABLE] = "1"
    if options.device is not None:
        os.environ["IRONSAND_DEVICE"] = options.device
    from pathlib import Path

    from aie.utils.callabledesign import CallableDesign
    from iron import Graph
    from iron._profile import file_in
    from iron.common import Operator
    from iron.tune import tune

    values, target, inputs = values_in(options.value), _load(options.target), None
    if isinstance(target, CallableDesign):
        return _tune_jit(target, options)
    if isinstance(target, type) and issubclass(target, Operator):
        target = target(**fields_in(options.fields))
    else:
        if callable(target) and not isinstance(target, (Graph, Operator)):
            target = target()
        if not isinstance(target, (Graph, Operator)):
            raise TypeError(f"{options.target} is not a graph or an operator, and returns neither")
        inputs = _shapes_in(options.fields)

    search = search_options(options)
    path = Path(options.output)
    if path.is_dir() or (path.suffix.lower() != ".json" and not path.exists()):
        path = Path(file_in(path))
    tuning = tune(target, inputs, values, start=prepare_output(path), progress=True, **search)
    tuning.save(path)
    print(tuning.report(), end="")
    print(f"the profile is in {path}")


def _is_from_users_code(error: BaseException) -> bool:
    import traceback

    from ironsand._errors import PACKAGE_DIRECTORY

    file = traceback.extract_tb(error.__traceback__)[-1].filename
    return not file.startswith((PACKAGE_DIRECTORY, "<frozen ", os.path.dirname(os.__file__)))


def run_command(name: str, action: Callable[[], None]) -> int:
    """Turns a refusal into one message. An exception of the user's own keeps its traceback."""
    try:
        action()
    except (ValueError, TypeError, LookupError, RuntimeError, OSError, ImportError) as error:
        diagnostic = getattr(error, "diagnostic", None)
        if diagnostic is None and _is_from_users_code(error):
            raise
        if not getattr(error, "announced", False):
            from ironsand._errors import show

            if diagnostic and diagnostic.where.file.endswith((".py", ".json")):
                show(diagnostic)
            else:
                text = diagnostic.message if diagnostic else error
                print(f"{name}: error: {text}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"\n{name}: interrupted", file=sys.stderr)
        return 130
    return 0
