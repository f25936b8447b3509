"""A MkDocs hook that makes the Python reference from the docstrings of the installed package.

Each public name stands once, under the shortest path by which a program can import it.
"""

import re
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
    offered = member.is_exported or (module.exports is None and module.is_init_module)
    return target if offered and not target.is_module else None


def operator_section(name, operator):
    """An operator's class is made at run time, where mkdocstrings cannot read it."""
    text = re.sub(r"\n {8}", " ", operator.__doc__).replace("<", "&lt;")
    text = re.sub(r"(?m)^    (\S[^:]*):", r"- `\1`:", text)
    text = re.sub(r"(?m)^([A-Z][\w ,-]*:)(?= |$)(.*)", r"\n**\1**\2\n", text)
    return f"### {name}\n\n{text}\n\n"


def write_pages():
    loader = griffe.GriffeLoader(search_paths=SEARCH_PATHS, allow_inspection=False)
    packages = [loader.load(name) for name in ("ironsand", "aie", "iron")]
    loader.resolve_aliases(external=False)
    modules = [module for package in packages for module in public_modules(package)]
    pages, seen = {name: f"# {name}\n\n" for name in PAGES}, set()
    for module in sorted(modules, key=lambda module: (module.path.count("."), module.path)):
        text = ""
        for member in sorted(module.members.values(), key=lambda member: member.name.lower()):
            target = definition(member, module)
            if target is not None and target.docstring and target.path not in seen:
                seen.add(target.path)
                text += f"::: {member.path}\n\n"
        if module.path == "iron.operators":
            text += "".join(operator_section(*entry) for entry in sorted(CATALOG.items()))
        if text:
            page = max((p for p in PAGES if f"{module.path}.".startswith(f"{p}.")), key=len)
            summary = module.docstring.value.partition("\n\n")[0] if module.docstring else ""
            heading = "" if module.path == page else f"## {module.path}\n\n"
            pages[page] += f"{heading}{summary}\n\n{text}"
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
