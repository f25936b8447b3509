"""Every public name of the C++ headers has a comment that says more than the name.

Doxygen reads the headers, as it does for the reference, and these tests read its XML.
"""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]
OWN = ROOT / "include/ironsand"
# These have AMD's names, with long runs of overloads that one comment may serve.
STAND_INS = [
    ROOT / "include/aie_api",
    ROOT / "standins/xrt/include",
    ROOT / "standins/xrt/test_lib",
]
# Macros are expanded, because they declare many of the kernel API's names.
SETTINGS = """
RECURSIVE = YES
FILE_PATTERNS = *.h *.hpp
EXCLUDE_PATTERNS = */aie_api/detail/* */loop_promise.h
EXTRACT_ALL = YES
EXTRACT_STATIC = YES
INHERIT_DOCS = NO
MACRO_EXPANSION = YES
SEARCH_INCLUDES = NO
PREDEFINED = IRONSAND_INLINE= IRONSAND_ALWAYS_INLINE= IRONSAND_OUT_OF_LINE= __attribute__(x)= \
             IRONSAND_REFUSE_IF(...)= __cplusplus
STRIP_FROM_PATH = /
AUTOLINK_SUPPORT = NO
GENERATE_HTML = NO
GENERATE_LATEX = NO
GENERATE_XML = YES
XML_PROGRAMLISTING = NO
HAVE_DOT = NO
QUIET = YES
"""
FILLER = {"a", "an", "and", "get", "gets", "is", "its", "of", "returns", "set", "sets", "the", "to"}


class Name(NamedTuple):
    file: Path
    line: int
    scope: str
    name: str
    comment: str
    is_enumerator: bool


def words(text):
    return set(re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def says_more(name):
    """Whether the comment has two words that are not in the name or in its class's."""
    return len(words(name.comment) - words(f"{name.scope} {name.name}") - FILLER) >= 2


def name_in(element, scope, name, location):
    parts = (element.find(part) for part in ("briefdescription", "detaileddescription"))
    comment = " ".join("".join(part.itertext()) for part in parts)
    file, line = "/" / Path(location.get("file")), int(location.get("line", 0))
    return Name(file, line, scope, name, comment, element.tag == "enumvalue")


def is_exempt(member, scope):
    """Private members, the macros that a header undefines again, and what has no name of its own:
    destructors, and constructors and assignments that copy or move."""
    name, arguments = member.findtext("name"), member.findtext("argsstring")
    kind = member.get("kind")
    own = scope.rpartition("::")[2]
    if kind == "define":
        return f"#undef {name}\n" in ("/" / Path(member.find("location").get("file"))).read_text()
    return (
        member.get("prot") == "private"
        or (kind == "friend" and not arguments)
        or name.startswith("~")
        or (name in (own, "operator=") and re.match(rf"\((const )?{own} &&?\w*\)", arguments))
    )


def public_names(folders, output):
    inputs = " ".join(f'"{folder}"' for folder in folders)
    settings = f'{SETTINGS}INPUT = {inputs}\nXML_OUTPUT = "{output}"\n'
    subprocess.run(["doxygen", "-"], input=settings, text=True, check=True, timeout=120)
    files = map(ElementTree.parse, output.glob("*.xml"))
    for compound in (compound for file in files for compound in file.iter("compounddef")):
        kind, scope = compound.get("kind"), compound.findtext("compoundname")
        if "detail" in scope.split("::") or compound.get("prot") == "private" or kind == "dir":
            continue
        if kind != "namespace":
            yield name_in(compound, "", scope, compound.find("location"))
        for member in compound.iter("memberdef"):
            if is_exempt(member, scope):
                continue
            name, location = member.findtext("name"), member.find("location")
            yield name_in(member, "" if kind == "file" else scope, name, location)
            for value in member.iter("enumvalue"):
                yield name_in(value, f"{scope}::{name}", value.findtext("name"), location)


def unexplained(names, may_share):
    """Under the folders `may_share`, a comment also serves the overloads of its name in its header,
    and whatever else its line declares, as a macro does."""

    def keys(name):
        # Doxygen gives an enumerator the line of its enumeration.
        if name.is_enumerator or not any(name.file.is_relative_to(folder) for folder in may_share):
            return set()
        return {(name.file, name.scope, name.name), (name.file, name.line)}

    served = {key for name in names if says_more(name) for key in keys(name)}
    return sorted(name for name in names if not says_more(name) and not keys(name) & served)


def test_every_public_name_is_explained(tmp_path):
    names = list(public_names([OWN, *STAND_INS], tmp_path))
    headers = {name.file for name in names if name.name == name.file.name}
    assert headers >= set(OWN.rglob("*.hpp"))
    missing = [f"{n.file}:{n.line}: {n.scope} {n.name}" for n in unexplained(names, STAND_INS)]
    assert not missing, "\n".join(
        ["these need a /// comment that says more than the name:", *missing]
    )


def test_a_missing_or_empty_comment_is_found(tmp_path):
    (tmp_path / "sample.hpp").write_text("""
/// A point on the screen.
struct Point {
  int x;  ///< Pixels from the left edge.
  int bare;
  /// Returns the point's size.
  int size() const;
  // Doxygen does not read this sort of comment.
  void plain();
  /// Shifts it to the right.
  void move(int by);
  void move(double by);
 private:
  int hidden;
};
/// Where a label is drawn.
enum class Side { left, right };
#define LIMIT 3
namespace detail { int inner; }
""")
    names = list(public_names([tmp_path], tmp_path / "xml"))
    always = {"sample.hpp", "bare", "size", "plain", "left", "right", "LIMIT"}
    assert {name.name for name in unexplained(names, [tmp_path])} == always
    assert {name.name for name in unexplained(names, [])} == always | {"move"}
