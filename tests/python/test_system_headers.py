"""Only src/os knows the operating system, so that a port has one folder to change."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
# These are compiled for a device, or by the user of a bundle.
SHIPPED = {"twins", "shipped"}
LIBRARIES = ("fmt/", "hwy/", "nlohmann/", "xxhash.h")
OF_THE_SYSTEM = re.compile(r"^\s*#\s*include <(.+\.h|csignal|csetjmp)>", re.MULTILINE)


def sources():
    for folder in (ROOT / "src", ROOT / "include/ironsand"):
        for file in folder.rglob("*"):
            is_shipped = SHIPPED & set(file.relative_to(ROOT).parts) or file.name.endswith(".aie.h")
            if file.suffix in (".cpp", ".hpp", ".h") and not is_shipped:
                yield file.relative_to(ROOT).as_posix(), file.read_text()


def test_system_headers_are_included_only_in_os_and_the_elf_reader():
    found = {
        (name, header)
        for name, text in sources()
        for header in OF_THE_SYSTEM.findall(text)
        if not name.startswith("src/os/") and not header.startswith(LIBRARIES)
    }
    # A kernel in C++ includes core_context.hpp, which therefore uses no library.
    assert found == {
        ("src/kernels/user/elf.cpp", "elf.h"),
        ("include/ironsand/core/core_context.hpp", "stdint.h"),
    }


def test_the_environment_is_read_in_one_place():
    assert [name for name, text in sources() if "getenv" in text] == ["src/os/environment.cpp"]
