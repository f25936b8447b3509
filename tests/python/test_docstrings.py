"""Every public name of `ironsand`, `aie`, `iron` and `pyxrt` has a docstring that says something.

A constant, a field or an attribute cannot hold a docstring. It has a string literal on the line
after it, or else the docstring of its class or module has an entry for it or names it in backticks.
"""

import ast
import dis
import functools
import importlib
import importlib.util
import inspect
import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import ironsand

PACKAGE = Path(ironsand.__file__).parent
OURS = ("ironsand", "aie", "iron", "pyxrt")
# `ironsand._core` is not public, but users are handed objects of these classes of it.
BOUND_RESULTS = ("Array", "Diagnostic", "Expression", "Location", "Note", "Task", "Value")
EMPTY_WORDS = {"a", "an", "the", "of", "its", "it", "is", "this", "to", "s", "return", "returns"}
# What nanobind, dataclasses, named tuples and enumerations write by themselves.
GENERATED = re.compile(
    r"^(\d+\. ``)?\w*\(.*\)( -> .*|``)?$|^(Overloaded function|An enumeration|Alias for field).*",
    re.MULTILINE,
)


def is_public(dotted):
    return not any(part.startswith("_") for part in dotted.split("."))


def is_ours(value):
    return str(getattr(value, "__module__", "")).partition(".")[0] in OURS


def public_modules():
    for file in sorted(PACKAGE.rglob("*.py")):
        parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
        name = ".".join(parts).removeprefix("ironsand.compat.").removesuffix(".__init__")
        if is_public(name) and "standins" not in parts:
            yield importlib.import_module(name)
    # These have no files of their own.
    for name, module in sorted(sys.modules.items()):
        if name.partition(".")[0] in OURS and is_public(name) and not vars(module).get("__file__"):
            yield module
    yield importlib.import_module("pyxrt")


def words(text):
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", text)}


def says_more(name, doc):
    """Whether `doc` has two words that are neither in the name nor in a generated text."""
    prose = GENERATED.sub("", doc) if isinstance(doc, str) else ""
    return len(words(prose) - words(name) - EMPTY_WORDS) >= 2


def own_docstring(value):
    """An instance shows the docstring of its class, which says nothing about that instance."""
    value = getattr(value, "__func__", value)
    doc = getattr(value, "__doc__", None)
    return None if doc == type(value).__doc__ else doc


def is_function(value):
    return inspect.isroutine(value) or type(value).__name__ == "nb_func"


@functools.cache
def statements(module_name):
    """The statements of a module's source, under "" and under the name of each of its classes."""
    file = vars(sys.modules[module_name]).get("__file__") if module_name in sys.modules else None
    if not str(file).endswith(".py"):
        return {}
    tree = ast.parse(Path(file).read_text())
    return {"": tree.body} | {n.name: n.body for n in tree.body if isinstance(n, ast.ClassDef)}


@functools.cache
def literals(module_name, class_name=""):
    """Maps each name that a module or class assigns to the string on the next line, if any."""
    found = {}
    for node, after in itertools.pairwise(statements(module_name).get(class_name, [])):
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(after, ast.Expr):
            for target in getattr(node, "targets", None) or [node.target]:
                for name in getattr(target, "elts", [target]):
                    found[getattr(name, "id", None)] = getattr(after.value, "value", None)
    return found


@functools.cache
def attributes(kind):
    """The names that a class's `__init__` stores in `self`."""
    code = getattr(vars(kind).get("__init__"), "__code__", None)
    pairs = itertools.pairwise(dis.get_instructions(code) if code else ())
    return [b.argval for a, b in pairs if b.opname == "STORE_ATTR" and "self" in str(a.argval)]


def is_named_in(doc, name):
    """In backticks, or at the start of an entry such as `size=64: The number of elements`."""
    entry = rf"`{name}`|^ +{name}(=\S+| \(.*\))?: \S"
    return name in (doc or "") and re.search(entry, doc, re.MULTILINE) is not None


def constant_is_described(module, name):
    """Follows a constant to the module that assigns it. None means that it is not ours."""
    if is_named_in(module.__doc__, name) or says_more(name, literals(module.__name__).get(name)):
        return True
    for node in statements(module.__name__).get("", []):
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            relative = "." * node.level + (node.module or "")
            source = sys.modules.get(importlib.util.resolve_name(relative, module.__package__))
            if (alias.asname or alias.name) == name or alias.name == "*" and name in vars(source):
                if source.__name__.partition(".")[0] not in OURS:
                    return None
                return constant_is_described(source, name if alias.name == "*" else alias.name)
    return False


def member_is_described(kind, name):
    for base in filter(is_ours, kind.__mro__):
        member, literal = vars(base).get(name), literals(base.__module__, base.__name__).get(name)
        if says_more(name, own_docstring(member)) or says_more(name, literal):
            return True
        is_field = inspect.isclass(member) or not (
            callable(member) or isinstance(member, property | classmethod)
        )
        if is_field and is_named_in(base.__doc__, name):
            return True
    return False


def returned_classes(function):
    """Our classes in a return annotation. Users meet these, even if no public module has them."""
    for wrapper in ("__func__", "fget", "func", "__wrapped__"):
        function = getattr(function, wrapper, function)
    if not inspect.isfunction(function):
        return
    for name in re.findall(r"(?<![.\w])[A-Z]\w*", str(function.__annotations__.get("return"))):
        if inspect.isclass(found := function.__globals__.get(name)) and is_ours(found):
            yield found


class Walk:
    """Visits each object once. `described` says of each dotted name whether it is described."""

    def __init__(self):
        self.described, self.seen = {}, {}

    def note(self, path, is_described):
        self.described[path] = self.described.get(path, True) and is_described

    def module(self, module):
        self.note(module.__name__, says_more(module.__name__, module.__doc__))
        for name in filter(is_public, vars(module).get("__all__") or list(vars(module))):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.ismodule(value):
                continue
            if inspect.isclass(value) and is_ours(value):
                self.kind(value)
            elif is_function(value) and (is_ours(value) or value.__name__ != name):
                self.function(value, name, path)
            elif (is_described := constant_is_described(module, name)) is not None:
                self.note(path, is_described)

    def is_new(self, value):
        is_new = id(value) not in self.seen
        self.seen[id(value)] = value
        return is_new

    def function(self, function, name, path):
        if self.is_new(function):
            self.note(path, says_more(name, own_docstring(function)))
            for kind in returned_classes(function):
                self.kind(kind)

    def kind(self, kind):
        if not self.is_new(kind):
            return
        path = f"{kind.__module__}.{kind.__qualname__}"
        self.note(path, says_more(kind.__name__, vars(kind).get("__doc__")))
        members = {}
        for base in filter(is_ours, reversed(kind.__mro__)):
            declared = [*vars(base), *vars(base).get("__annotations__", ()), *attributes(base)]
            members |= {name: base for name in declared if is_public(name)}
        for name, base in members.items():
            member = vars(base).get(name)
            if inspect.isclass(member) and is_ours(member):
                self.kind(member)
                continue
            home = f"{base.__module__}.{base.__qualname__}"
            self.note(f"{home}.{name}", member_is_described(kind, name))
            for returned in returned_classes(member):
                self.kind(returned)


def public_names():
    walk = Walk()
    for module in public_modules():
        walk.module(module)
    for name in BOUND_RESULTS:
        walk.kind(getattr(sys.modules["ironsand._core"], name))
    return walk.described


def test_every_public_name_is_described():
    # `pyxrt` is found only under `ironsand run`, and other tests must not find it imported.
    command = [sys.executable, "-m", "ironsand", "run", __file__]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    described = json.loads(run.stdout)
    assert described.keys() >= {
        "ironsand.watch",
        "ironsand._core.Device.cols",
        "aie.dialects.math.sqrt",
        "aie.iron.dataflow.tile_dma.Acquire.lock",
        "aie.iron.device.tile.Tile.col",
        "iron.operators.gemm.GEMM.valid_m",
        "pyxrt.bo.flags.host_only",
    }
    assert [name for name, is_described in described.items() if not is_described] == []


def test_generated_text_and_the_name_again_do_not_count():
    for doc in (
        None,
        "Returns the tile size.",
        "tile_size(self, arg_index: int = 0) -> int",
        "(self) -> ironsand._core.Architecture",
        "TileSize(rows: int, columns: int = 4)",
        "Alias for field number 0",
    ):
        assert not says_more("tile_size", doc), doc
    assert says_more("tile_size", "tile_size(self) -> int\n\nThe length of the first axis.")


if __name__ == "__main__":
    print(json.dumps(public_names()))
