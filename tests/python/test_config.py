"""`ironsand config` is enough to build a kernel's own unit test."""

import shlex
import shutil
import subprocess
import sys

import pytest

PROGRAM = """
#include <aie_api/accum.hpp>
#include <aie_kernel_utils.h>
int main() {
  const aie::accum<acc32, 16> sum(aie::broadcast<int16, 16>(-7));
  return sum.to_vector<int16>(1)[0] == -4 ? 0 : 1;
}
"""


def config(option):
    command = [sys.executable, "-m", "ironsand", "config", option]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def test_cflags(tmp_path):
    (tmp_path / "main.cpp").write_text(PROGRAM)
    flags = shlex.split(config("--cflags"))
    subprocess.run(["c++", *flags, "-Wall", "-Werror", "main.cpp"], check=True, cwd=tmp_path)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0


@pytest.mark.skipif(shutil.which("cmake") is None, reason="needs CMake")
def test_cmake_dir(tmp_path):
    (tmp_path / "main.cpp").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(unit_test CXX)
        find_package(ironsand REQUIRED)
        add_executable(main main.cpp)
        target_link_libraries(main PRIVATE ironsand::aie_api)
    """)
    for arguments in (
        ["-B", "build", f"-Dironsand_DIR={config('--cmake-dir')}"],
        ["--build", "build"],
    ):
        subprocess.run(["cmake", *arguments], check=True, cwd=tmp_path, capture_output=True)
    assert subprocess.run([tmp_path / "build" / "main"]).returncode == 0
