"""Reads the error with which a binding refuses a call, to learn which type it could not take."""

from __future__ import annotations

import re
from collections.abc import Iterator

_WORDS = {
    "int": "an integer",
    "float": "a number",
    "bool": "True or False",
    "str": "a string",
    "None": "None",
    "Callable": "a function",
    "NDArray": "an array of numbers",
    "Sequence": "a list",
    "tuple": "a tuple",
    "Mapping": "a dict",
}
_PLURALS = {"int": "integers", "float": "numbers", "str": "strings", "Sequence": "lists"}
_TAKES = {
    "int": r"bool|u?int\d*",
    "float": r"bool|u?int\d*|b?float\d*",
    "Callable": r"function|method|partial|type|builtin_function_or_method",
    "NDArray": "ndarray",
    "Sequence": "list|tuple|ndarray|range",
    "tuple": "list|tuple",
    "Mapping": "dict",
    "None": "NoneType",
    "Any": ".*",
    "object": ".*",
}


def is_dump(error: BaseException) -> bool:
    return isinstance(error, TypeError) and "incompatible function arguments" in str(error)


def _split(text: str, separator: str) -> list[str]:
    """Splits outside brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "[(") - (character in "])")
        if character == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]


def _names(annotation: str) -> list[str]:
    """The class and what it holds, without their modules: "abc.Sequence[int]" gives two."""
    return [name.rpartition(".")[2] for name in re.findall(r"[\w.]+", annotation)]


def _in_words(annotation: str) -> str:
    kind, *inner = _names(annotation)
    if kind == "Sequence" and inner and inner[0] != "Any":
        return f"a list of {_PLURALS.get(inner[0], inner[0] + 's')}"
    return _WORDS.get(kind, f"{'an' if kind[0] in 'AEIO' else 'a'} {kind}")


def refusals(error: BaseException) -> Iterator[tuple[str, str, bool]]:
    """Each argument that may be wrong: the name of its class, what it must be, and whether it is
    sure to be wrong. The message does not show what a list held."""
    signatures, _, invoked = str(error).partition("Invoked with types: ")
    given = [name.rpartition(".")[2] for name in _split(invoked.partition("kwargs = ")[0], ",")]
    for signature in re.findall(r"^ +\d+\. \w*\((.*)\) -> ", signatures, re.MULTILINE):
        parameters = [each for each in _split(signature, ",") if each not in ("/", "*")]
        for kind, parameter in zip(given, parameters, strict=False):
            annotation = _split(parameter.partition(": ")[2], "=")[0]
            if not annotation or not kind:
                continue
            choices = _split(annotation, "|")
            heads = [_names(choice)[0] for choice in choices]
            is_taken = any(re.fullmatch(_TAKES.get(head, head), kind) for head in heads)
            if not is_taken or kind in ("list", "tuple", "ndarray") and "Any" not in heads:
                yield kind, " or ".join(map(_in_words, choices)), not is_taken
