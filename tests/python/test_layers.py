"""The layers include each other in one order, and no files include or import in a circle."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE, PUBLIC = ROOT / "src", ROOT / "include"
LAYERS = re.search(r"set\(layers ([^)]+)\)", (SOURCE / "CMakeLists.txt").read_text())[1].split()
# The public folder `export` is older than the layers that implement its headers.
EXPORT_LAYERS = {"archive": "design", "mlir": "mlir", "capture": "report", "bundle": "bundle"}


def includes():
    """Each C++ file of the library, with the files of the library that it includes."""
    files = [*SOURCE.rglob("*"), *(PUBLIC / "ironsand").glob("*/**/*")]
    for file in (file for file in files if file.suffix in (".cpp", ".hpp", ".h")):
        named = re.findall(r'^#include "(.+?)"', file.read_text(), re.MULTILINE)
        paths = (root / name for name in named for root in (SOURCE, PUBLIC))
        yield file, [path for path in paths if path.exists() and "aie_api" not in path.parts]


def layer_of(file):
    if file.is_relative_to(SOURCE):
        return file.relative_to(SOURCE).parts[0]
    folder = file.relative_to(PUBLIC).parts[1]
    return EXPORT_LAYERS[file.stem] if folder == "export" else folder


def test_every_folder_is_a_layer():
    assert {folder.name for folder in SOURCE.iterdir() if folder.is_dir()} == set(LAYERS)


def test_a_layer_includes_only_those_before_it():
    upward = [
        f"{file.relative_to(ROOT)} includes {other.relative_to(ROOT)}"
        for file, included in includes()
        for other in included
        if LAYERS.index(layer_of(other)) > LAYERS.index(layer_of(file))
    ]
    assert upward == []


def assert_no_circle(uses):
    """The sorter raises an error that lists the circle, if there is one."""
    order = list(
        TopologicalSorter({name: used - {name} for name, used in uses.items()}).static_order()
    )
    assert len(order) >= len(uses) > 100


def test_no_circle_of_includes():
    uses = {}
    # A source and its header count as one.
    for file, included in includes():
        uses.setdefault(file.with_suffix(""), set()).update(x.with_suffix("") for x in included)
    assert_no_circle(uses)


def python_modules():
    compat = ROOT / "python/ironsand/compat"
    for file in (ROOT / "python/ironsand").rglob("*.py"):
        root = compat if file.is_relative_to(compat) else ROOT / "python"
        *package, stem = file.relative_to(root).with_suffix("").parts
        yield ".".join(package if stem == "__init__" else [*package, stem]), package, file


def test_no_circle_of_imports():
    """Imports inside functions, and those for annotations alone, count too."""
    modules = {name for name, _, _ in python_modules()} | {"ironsand._core"}
    uses = {}
    for name, package, file in python_modules():
        used = uses[name] = set()
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                used.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                above = package[: len(package) + 1 - node.level] if node.level else []
                base = ".".join([*above, *([node.module] if node.module else [])])
                inner = (f"{base}.{alias.name}" for alias in node.names)
                used.update(module if module in modules else base for module in inner)
    assert_no_circle(uses)
