"""What the installed package holds: its symbols, its notices, and no folder of the build."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import iron
import ironsand
from iron.functional import silu
from ironsand import _core

ROOT = Path(__file__).parents[2]
PACKAGE = Path(ironsand.__file__).parent
# Clang names a lambda by its file, and has no flag against that. Releases are built by GCC.
IN_CHECKOUT = re.compile(rb"(?<!lambda at )(?<![\w.}/-])" + re.escape(f"{ROOT}/".encode()))


def exports(pattern):
    """Each symbol that the file defines, without its parameters, and the symbol's version."""
    (library,) = PACKAGE.glob(pattern)
    listing = subprocess.check_output(["nm", "-DP", "--defined-only", library], text=True)
    symbols = [line.split()[0] for line in listing.splitlines() if line.split()[1] != "A"]
    names, _, versions = zip(*(symbol.partition("@@") for symbol in symbols), strict=True)
    plain = subprocess.check_output(["c++filt", "-p"], input="\n".join(names), text=True)
    plain = re.sub(r"(?m)^[a-zA-Z ]+ for |\[abi:\w+\]", "", plain)
    return set(zip(plain.splitlines(), versions, strict=True))


def test_the_library_exports_only_its_own_symbols_and_marks_the_internal_ones():
    symbols = exports("lib/libironsand.so")
    # An older c++filt leaves the name of a constrained template as it is.
    assert [name for name, _ in symbols if not re.match("ironsand::|_ZNK?8ironsand", name)] == []
    public = {name.removeprefix("ironsand::") for name, version in symbols if version == "IRONSAND"}
    assert public >= {"Error", "Program::finish", "to_mlir", "kernels::add", "Kernel::symbol"}
    internal = re.compile(r"^(os|ir|machine|mlir|builtin|toolchain)::|^Builder::|::State::")
    assert [name for name in public if internal.search(name)] == []
    assert ("ironsand::toolchain::check_setup", "IRONSAND_PRIVATE") in symbols


def test_the_other_libraries_export_only_what_their_users_call():
    assert exports("_core.*.so") == {("PyInit__core", "")}
    assert exports("standins/xrt/python/pyxrt.*.so") == {("PyInit_pyxrt", "")}
    names = {name for name, _ in exports("standins/xrt/lib/libxrt_coreutil.so")}
    assert {name for name in names if not name.startswith("xrt::")} == {
        "ironsand::host::borrowed_buffer"
    }


def test_no_file_names_the_folder_in_which_it_was_built():
    # Python writes the compiled files after the installation.
    files = [file for file in PACKAGE.rglob("*") if file.is_file() and file.suffix != ".pyc"]
    assert PACKAGE / "lib/libironsand.so" in files
    root = f"{ROOT}/".encode()
    contents = ((file, file.read_bytes()) for file in files)
    assert [file for file, data in contents if root in data and IN_CHECKOUT.search(data)] == []


class Gated(iron.Graph):
    def body(self, x, *, rows: iron.Scratchpad[np.int32]):
        return silu(x[:rows]) * x[:rows]


def test_a_design_file_names_no_folder_of_the_build(tmp_path):
    named = set()
    for step in Gated().compile(x=(32, 128)).plan.steps:
        _core.save_design(step._planned.design(), str(tmp_path / "design"))
        named |= set(re.findall(r'"([^"]*/[^"]*)"', (tmp_path / "design").read_text()))
    assert "ironsand/src/ops/elementwise.cpp" in named
    assert {path for path in named if not path.startswith("ironsand/")} <= {__file__}


@pytest.mark.parametrize("file", ["cmake/dependencies.cmake", "standins/xrt/CMakeLists.txt"])
def test_every_library_that_the_build_can_download_has_its_notice(file):
    needed = set(
        re.findall(r"(?:require\(\w+ |github\.com/)([\w-]+/[\w-]+)", (ROOT / file).read_text())
    )
    noticed = re.findall(r"github\.com/(\S+)", (ROOT / "THIRD-PARTY-NOTICES").read_text())
    assert needed and needed - {"google/googletest"} <= set(noticed)


def test_the_description_for_an_index_has_no_relative_link():
    (file,) = re.findall(r'(?m)^readme = "(.+)"', (ROOT / "pyproject.toml").read_text())
    assert re.findall(r"\]\((?!https://).*?\)", (ROOT / file).read_text()) == []
