"""A MkDocs hook that gives a page to each file or folder outside docs/ that the manual links to.

The manual's links are those that work in the repository, such as ../examples/cpp/generate.cpp.
"""

import os
import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
# Code comes first, so that `kernels[i](a, b)` is not taken for a link.
CODE_OR_LINK = re.compile(r"(?s:```.*?```)|`[^`]*`|\]\((?P<target>[^)#:\s]+)(?=[)#])")
LANGUAGES = {".cc": "cpp", ".hpp": "cpp", ".h": "cpp", "Makefile": "make"}


def site_path(path):
    if path.is_relative_to(DOCS):
        return str(path.relative_to(DOCS))
    # MkDocs leaves out names that start with a dot.
    name = re.sub(r"(^|/)\.", r"\1", str(path.relative_to(ROOT)))
    return f"repository/{name.removesuffix('.md')}.md"


def as_markdown(path):
    name = path.relative_to(ROOT)
    if path.is_dir():
        entries = sorted(entry.name for entry in path.iterdir() if entry.name != "__pycache__")
        return f"# {name}\n\n" + "".join(f"- [`{e}`]({path.name}/{e})\n" for e in entries)
    if path.suffix == ".md":
        return path.read_text()
    language = LANGUAGES.get(path.suffix or path.name, path.suffix[1:])
    header = "---\nsearch:\n  exclude: true\n---\n"
    return f"{header}# {name}\n\n````{language}\n{path.read_text()}\n````\n"


def on_files(files, config):
    waiting = [(file, DOCS / file.src_uri) for file in files.documentation_pages()]

    def relink(found, file, origin):
        path = (origin.parent / found["target"]).resolve() if found["target"] else None
        # A link to nothing is left for MkDocs to report.
        if not path or not path.exists():
            return found[0]
        uri = site_path(path)
        if uri not in files.src_uris:
            page = File.generated(
                config, uri, content=as_markdown(path), inclusion=InclusionLevel.NOT_IN_NAV
            )
            files.append(page)
            waiting.append((page, path))
        return "](" + os.path.relpath(uri, os.path.dirname(file.src_uri) or ".")

    while waiting:
        page = waiting.pop()
        text = page[0].content_string
        page[0].content_string = CODE_OR_LINK.sub(lambda m, page=page: relink(m, *page), text)
