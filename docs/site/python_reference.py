"""A MkDocs hook that makes the Python reference from the docstrings of the installed package.

Each public name stands once, under the shortest path by which a program can import it.
"""

import inspect
import re
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import griffe
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File

import ironsand
from iron.operators import CATALOG

PACKAGE = Path(ironsand.__file__).parent
SEARCH_PATHS = [str(PACKAGE / "compat"), str(PACKAGE.parent)]
# A module goes on the page with the longest name that its own starts with.
PAGES = [
    "ironsand",
    "aie.iron",
    "aie.iron.algorithms",
    "aie.iron.kernels",
    "aie.utils",
    "aie.utils.trace",
    "aie.helpers",
    "aie.dialects",
    "aie",
    "iron",
    "iron.functional",
    "iron.operators",
    "iron.common",
    "iron.tune",
    "iron.lm",
    "iron.applications",
]
RELATED = "## Related classes\n\nYou meet these as results or as bases, and do not import them.\n\n"


def public_modules(module):
    yield module
    for name, member in module.members.items():
        if not member.is_alias and member.is_module and not name.startswith("_"):
            yield from public_modules(member)


def definition(member, module):
    """What a public name of the module stands for, or None if the module only uses that name."""
    if member.name.startswith("_"):
        return None
    if not member.is_alias:
        return None if member.is_module else member
    try:
        target = member.final_target
    except griffe.AliasResolutionError:
        return None  # It is another package's.
    if module.exports is not None:
        offered = member.is_exported
    else:
        passed_on = member.wildcard_imported or f"{member.name} as {member.name}" in module.source
        offered = module.is_init_module or (passed_on and "._" in target.path)
    return target if offered and not target.is_module else None


def related_classes(target):
    """The classes that a function returns, or that a class derives from or its methods return."""
    if target.is_class:
        yield from target.resolved_bases
        for name, member in target.members.items():
            if not member.is_alias and (name == "__call__" or not name.startswith("_")):
                yield from related_classes(member)
    elif isinstance(annotation := getattr(target, "annotation", None), griffe.Expr):
        for part in annotation.iterate(flat=True):
            if isinstance(part, griffe.ExprName):
                # The look-up fails for a name of another package.
                with suppress(KeyError, griffe.AliasResolutionError):
                    found = target.modules_collection[part.canonical_path]
                    if found.is_class:
                        yield found.final_target if found.is_alias else found


def section(path, target):
    if target.docstring:
        # A private base has no section, so its members are shown as the class's own.
        bases = target.resolved_bases if target.is_class else []
        inherits = any(base.name.startswith("_") for base in bases)
        return f"::: {path}\n    options: {{inherited_members: {inherits}}}\n\n"
    module, _, name = path.rpartition(".")
    value = vars(import_module(module)).get(name)
    is_ours = str(getattr(value, "__module__", "")).startswith(("aie.", "iron"))
    if is_ours and inspect.isfunction(value) and value.__doc__:
        signature = str(inspect.signature(value)).replace("'", "")
        return f"### {name}\n\n```python\n{name}{signature}\n```\n\n{inspect.getdoc(value)}\n\n"
    if is_ours and inspect.isclass(value) and value.__doc__:
        return run_time_class(name, value)
    return ""


def run_time_class(name, kind):
    """mkdocstrings reads source, so it cannot see a class that is made at run time."""
    text = re.sub(r"\n {8}", " ", inspect.getdoc(kind)).replace("<", "&lt;")
    text = re.sub(r"(?m)^    (\S[^:\n]*):", r"- `\1`:", text)
    text = re.sub(r"(?m)^([A-Z][\w ,-]*:)(?= |$)(.*)", r"\n**\1**\2\n", text)
    return f"### {name}\n\n{text}\n\n"


def write_pages():
    loader = griffe.GriffeLoader(search_paths=SEARCH_PATHS, allow_inspection=False)
    packages = [loader.load(name) for name in ("ironsand", "aie", "iron")]
    loader.resolve_aliases(external=False)
    modules = [module for package in packages for module in public_modules(package)]
    pages, seen = {name: f"# {name}\n\n" for name in PAGES}, set()
    listed = []
    for module in sorted(modules, key=lambda module: (module.path.count("."), module.path)):
        page = max((p for p in PAGES if f"{module.path}.".startswith(f"{p}.")), key=len)
        text = ""
        for member in sorted(module.members.values(), key=lambda member: member.name.lower()):
            target = definition(member, module)
            if target is not None and target.path not in seen:
                seen.add(target.path)
                listed.append((page, target))
                text += section(member.path, target)
        if module.path == "iron.operators":
            text += "".join(run_time_class(*entry) for entry in sorted(CATALOG.items()))
        if text:
            summary = module.docstring.value.partition("\n\n")[0] if module.docstring else ""
            heading = "" if module.path == page else f"## {module.path}\n\n"
            pages[page] += f"{heading}{summary}\n\n{text}"

    # The list grows as it is walked, since these classes lead to others.
    for page, target in listed:
        for kind in related_classes(target):
            if kind.docstring and not kind.name.startswith("_") and kind.path not in seen:
                seen.add(kind.path)
                listed.append((page, kind))
                pages[page] += "" if RELATED in pages[page] else RELATED
                pages[page] += section(kind.path, kind)
    return pages


@event_priority(50)  # Before mkdocstrings reads its settings.
def on_config(config):
    handler = config.plugins["mkdocstrings"].config.handlers["python"]
    handler["paths"] = SEARCH_PATHS
    handler["options"]["preload_modules"] = ["ironsand", "aie", "iron"]
    (reference,) = (tab["Reference"] for tab in config.nav if "Reference" in tab)
    reference[reference.index({"Python API": []})] = {
        "Python API": [f"python/{name}.md" for name in PAGES]
    }


def on_files(files, config):
    for name, text in write_pages().items():
        files.append(File.generated(config, f"python/{name}.md", content=text))
