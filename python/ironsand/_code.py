"""What a function's code refers to, and whose code it is."""

from __future__ import annotations

import dis
import functools
import os
from types import CodeType
from typing import Any, NamedTuple

from ironsand import _errors

_LIBRARIES = (_errors.PACKAGE_DIRECTORY, os.path.dirname(os.__file__) + os.sep, "<frozen ")


def is_library_file(file: str) -> bool:
    """Returns whether a path belongs to Python, to Ironsand or to an installed package."""
    return file.startswith(_LIBRARIES) or "/site-packages/" in file or "/dist-packages/" in file


class _Names(NamedTuple):
    """What some code, and the code inside it, refers to."""

    globals: tuple[str, ...]
    mentioned: frozenset[str]
    imports: tuple[str, ...]


@functools.lru_cache(maxsize=4096)
def names_in(code: CodeType) -> _Names:
    """Returns the globals, attributes and modules that some code, or code inside it, refers to."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    # The number of leading dots is loaded two instructions before an import.
    imports = {
        "." * steps[i - 2].argval + step.argval
        for i, step in enumerate(steps)
        if step.opname == "IMPORT_NAME"
    }
    mentioned = set(code.co_names)
    for inner in (names_in(each) for each in code.co_consts if isinstance(each, CodeType)):
        read.update(inner.globals)
        mentioned.update(inner.mentioned)
        imports.update(inner.imports)
    # `import a.b` binds `a`, so each part counts as an attribute of the one before.
    mentioned.update(part for name in imports for part in name.split("."))
    imports |= {name.partition(".")[0] for name in imports if name[0] != "."}
    return _Names(tuple(sorted(read)), frozenset(mentioned), tuple(sorted(imports)))


def cell_value(cell: Any) -> Any:
    """Returns what a closure's variable holds, or None if it has not been assigned yet."""
    try:
        return cell.cell_contents
    except ValueError:  # The variable is not assigned yet.
        return None
