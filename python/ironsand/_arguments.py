"""Turns a failure inside a public function into an error that names the wrong argument.

Nothing here runs unless a call has failed. The evidence is the function's annotations, those of
the functions that it called, and what the failure itself says.
"""

from __future__ import annotations

import ast
import contextlib
import dis
import inspect
import re
import reprlib
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from types import FrameType, TracebackType
from typing import Any, get_origin

import numpy as np

from ironsand import _core
from ironsand._annotations import MOST_ITEMS, describe, fits
from ironsand._errors import PACKAGE_DIRECTORY
from ironsand._signature_dump import is_dump, refusals

_TRUSTED = sys.stdlib_module_names | {"numpy", "ml_dtypes"}
_RAISE = dis.opmap["RAISE_VARARGS"]
_DEEPEST = 3  # How far inside nested lists a wrong item is looked for.

# What these names mean throughout the API, where the annotation is only `Any`.
_USUAL_HINTS: dict[str, Any] = {
    "dtype": np.dtype | None,
    "compile_kwargs": Mapping | None,
    "shape": int | Sequence[int] | None,
    "size": int | Sequence[int] | None,
}
# What each of the bindings' own conversions takes.
_CONVERSIONS = {
    "ironsand::Type": "a type such as np.ndarray[(64,), np.dtype[np.int32]], with integer sizes",
    "ironsand::DType": "a NumPy type of number, such as np.int32",
    "ironsand::Tensor": "a contiguous array of numbers",
    "ironsand::Dim": "a pair of integers, (size, stride)",
}


@dataclass
class _Argument:
    """An argument, or an item of one."""

    name: str
    function: str
    value: Any
    hint: Any = Any
    # Set for an argument of an earlier call, whose object remembers that line.
    where: _core.Location | None = None


_Finding = tuple[_Argument, str]


def _is_ours(frame: FrameType) -> bool:
    # A dataclass's constructor is compiled from text, so its module's file is asked.
    return str(frame.f_globals.get("__file__")).startswith(PACKAGE_DIRECTORY)


def _hints(function: Any) -> dict[str, Any]:
    """Annotations that cannot be evaluated, as those for a type checker alone, are left out."""
    function, hints = inspect.unwrap(function), {}
    for name, hint in getattr(function, "__annotations__", {}).items():
        with contextlib.suppress(NameError, AttributeError, TypeError):
            hints[name] = eval(hint, function.__globals__) if isinstance(hint, str) else hint
    return hints


def _arguments_of(function: Any, args: list[Any], kwargs: dict[str, Any]) -> Iterator[_Argument]:
    title, hints = function.__qualname__.rpartition(">.")[2], _hints(function)
    if title.endswith(".__init__"):
        title = type(args[0]).__name__
    signature = inspect.signature(function, follow_wrapped=False)
    for position, (name, value) in enumerate(signature.bind(*args, **kwargs).arguments.items()):
        if position == 0 and name in ("self", "cls"):
            continue
        kind, hint = signature.parameters[name].kind, hints.get(name, Any)
        named = {name: value}
        if kind is inspect.Parameter.VAR_POSITIONAL:
            named = {f"{name}[{i}]": item for i, item in enumerate(value)}
        elif kind is inspect.Parameter.VAR_KEYWORD:
            named = value
        for key, item in named.items():
            usual = _USUAL_HINTS.get(key.partition("[")[0], Any)
            yield _Argument(key, title, item, usual if hint is Any else hint)


def _kept_in(constructor: Any) -> Iterator[tuple[str, str]]:
    """Each parameter that a constructor may assign to an attribute, and that attribute."""
    for name in _hints(constructor):
        yield from ((name, name), (name, f"_{name}"))
    with contextlib.suppress(OSError, TypeError):
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(constructor)))):
            if isinstance(node, ast.Assign):
                sides = (getattr(side, "elts", [side]) for side in (node.targets[0], node.value))
                for target, value in zip(*sides, strict=False):
                    if isinstance(target, ast.Attribute) and isinstance(value, ast.Name):
                        yield value.id, target.attr


def _earlier_arguments(frames: list[FrameType]) -> Iterator[_Argument]:
    """What objects kept from their constructors, which often use an argument only later."""
    objects = {id(each): each for frame in reversed(frames) for each in frame.f_locals.values()}
    for each in objects.values():
        kind = type(each)
        if kind.__module__.partition(".")[0] not in ("aie", "iron"):
            continue
        held = getattr(each, "__dict__", {})
        where = held.get("_where") if isinstance(held.get("_where"), _core.Location) else None
        hints = _hints(kind.__init__)
        for name, attribute in dict.fromkeys(_kept_in(kind.__init__)):
            if name in hints and attribute in held:
                yield _Argument(name, kind.__name__, held[attribute], hints[name], where)


def _with_items(argument: _Argument, depth: int = _DEEPEST) -> Iterator[_Argument]:
    yield argument
    value = argument.value
    if depth > 0 and isinstance(value, list | tuple | dict):
        for key, item in islice(
            value.items() if isinstance(value, dict) else enumerate(value), MOST_ITEMS
        ):
            name = f"{argument.name}[{key!r}]"
            inner = _Argument(name, argument.function, item, Any, argument.where)
            yield from _with_items(inner, depth - 1)


def _against_hints(arguments: list[_Argument]) -> Iterator[_Finding]:
    return ((each, describe(each.hint)) for each in arguments if not fits(each.value, each.hint))


def _against_inner_hints(items: list[_Argument], frames: list[FrameType]) -> Iterator[_Finding]:
    """An argument that was passed on to a function that says more about it."""
    for frame in filter(_is_ours, frames[1:]):
        first, *rest = getattr(frame.f_code, "co_qualname", frame.f_code.co_name).split(".")
        function = frame.f_globals.get(first)
        for part in rest:
            function = getattr(function, part, None)
        starred = inspect.getargs(frame.f_code)[1:]
        for name, hint in _hints(function).items():
            if (
                name in frame.f_locals
                and name not in starred
                and not fits(frame.f_locals[name], hint)
            ):
                yield from ((x, describe(hint)) for x in items if x.value is frame.f_locals[name])


def _against_bindings(
    items: list[_Argument], error: Exception, refusal: tuple[int, str]
) -> Iterator[_Finding]:
    found = sorted(refusals(error), key=lambda each: not each[2])
    sure = [each for each in found if each[2]]
    if not sure:
        address, conversion = refusal
        wanted = _CONVERSIONS.get(conversion, "of another type")
        yield from ((each, wanted) for each in items if id(each.value) == address)
        for each in items:
            if isinstance(each.value, int) and not -(2**31) <= each.value < 2**31:
                yield each, "an integer that fits 32 bits"
    for kind, wanted, _ in sure or found:
        yield from ((each, wanted) for each in _vague(items) if type(each.value).__name__ == kind)


def _vague(items: list[_Argument]) -> list[_Argument]:
    """Those that fit a precise annotation come last, as the least likely to be wrong."""
    return sorted(items, key=lambda each: each.hint is not Any)


def _against_message(items: list[_Argument], error: Exception) -> Iterator[_Finding]:
    """Python's own errors name the class of the value that they could not use."""
    text = str(error)
    for each in _vague(items):
        if isinstance(error, AttributeError):
            if error.name and error.obj is each.value:
                yield (
                    each,
                    "of another type"
                    if error.name[0] == "_"
                    else f"an object that has `{error.name}`",
                )
        elif re.search(rf"('|not |\.){type(each.value).__name__}('|$)", text):
            if "not iterable" in text or "has no len" in text or "not subscriptable" in text:
                yield each, "a list"
            elif "not callable" in text:
                yield each, "a function"
            else:
                yield each, "an integer" if "integer" in text else f"of another type ({text})"


def _shown(value: Any) -> str:
    if value is None or get_origin(value) is not None:
        return str(value).replace("numpy.", "np.")
    if isinstance(value, type):
        return f"the class {value.__name__}"
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype}{list(value.shape)}"
    if isinstance(value, int | float | complex | str | bytes | list | tuple | set | Mapping):
        return f"the {type(value).__name__} {reprlib.repr(value)}"
    return describe(type(value))


def _is_accident(error: Exception, steps: list[TracebackType]) -> bool:
    """Whether Ironsand's code tripped, as opposed to the user's code or a check of its own."""
    frames = [step.tb_frame for step in steps]
    if not all(
        _is_ours(frame) or frame.f_globals.get("__name__", "").partition(".")[0] in _TRUSTED
        for frame in frames
    ):
        return False
    is_raised = frames[-1].f_code.co_code[steps[-1].tb_lasti] == _RAISE
    return not (is_raised and _is_ours(frames[-1])) or is_dump(error)


def explain(
    function: Callable[..., Any],
    args: list[Any],
    kwargs: dict[str, Any],
    error: Exception,
    refusal: tuple[int, str] = (0, ""),
    depth: int = 1,
) -> None:
    """Raises a clearer error than `error`, or returns if that one is best left as it is.

    `refusal` has the address of the last object that a conversion refused, and that one's name.
    The function's caller is `depth` frames up.
    """
    is_from_binding = is_dump(error) or "bad_cast" in str(error)
    is_of_type = is_from_binding or isinstance(error, TypeError | AttributeError)
    if hasattr(error, "diagnostic") or not (
        is_of_type or isinstance(error, ValueError | LookupError)
    ):
        return
    # Only the outermost call has the names that the user wrote.
    caller: FrameType | None = sys._getframe()
    for _ in range(depth):
        caller = caller and caller.f_back
    while caller is not None and caller.f_globals is vars(contextlib):
        caller = caller.f_back
    if caller is not None and _is_ours(caller):
        return
    steps, step = [], error.__traceback__
    while step is not None:
        steps.append(step)
        step = step.tb_next
    if not steps or not _is_accident(error, steps):
        return

    frames = [step.tb_frame for step in steps]
    given, earlier = list(_arguments_of(function, args, kwargs)), list(_earlier_arguments(frames))
    items = [item for argument in given + earlier for item in _with_items(argument)]
    findings = chain(
        _against_hints(given),
        _against_inner_hints(items, frames) if is_of_type else (),
        _against_hints(earlier) if is_of_type else (),
        _against_bindings(items, error, refusal) if is_from_binding else (),
        _against_message(items, error) if is_of_type else (),
    )
    for argument, wanted in findings:
        _core.reject_argument(
            f"argument '{argument.name}' of {argument.function} must be {wanted}, and is "
            f"{_shown(argument.value)}",
            argument.where,
        )
    # No one argument is to blame: the value was computed from them, or was an object's state.
    if is_from_binding or isinstance(error, TypeError) and given:
        reasons = [f"{kind} where it needs {wanted}" for kind, wanted, _ in refusals(error)]
        reasons.append("a value of the wrong type" + ("" if is_from_binding else f" ({error})"))
        title = given[0].function if given else function.__qualname__
        listed = ", ".join(f"'{each.name}' is {_shown(each.value)}" for each in given)
        _core.reject_argument(f"{title} was given {reasons[0]}{listed and ': '}{listed}", None)
