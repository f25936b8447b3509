"""Whole projects under `ironsand shell`: the Makefile example, and a CMake host on test_utils."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from designs import ironsand, script
from pages import pages_of

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[2] / "examples" / "makefile"
RIGHT = ["C++ host: 0 of 230400 pixels are wrong", "Python host: 0 of 76800 pixels are wrong"]


def make(folder, *targets, flags=()):
    return ironsand("shell", *flags, "--", "make", "-s", "CXXFLAGS=-O0", *targets, cwd=folder)


def edit(path, old, new):
    """Returns the number of the line."""
    text = path.read_text()
    path.write_text(text.replace(old, new))
    return text[: text.index(old)].count("\n") + 1


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "a project"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("build"))
    result = make(folder, "all")
    assert (result.returncode, result.stderr) == (0, "")
    return folder


@pytest.fixture
def project(example, tmp_path):
    return shutil.copytree(example, tmp_path / "copy")


@pytest.mark.parametrize("flags", [["--device", "npu1"], ["--sanitize", "--strict"]])
def test_the_example_is_right_and_silent(project, flags):
    result = make(project, "run", "run-python", flags=flags)
    assert (result.returncode, result.stdout.splitlines(), result.stderr) == (0, RIGHT, "")


def test_the_report_is_that_of_the_host(project):
    result = make(project, "run", flags=["--report", "report.html"])
    assert result.returncode == 0, result.stderr
    assert len(pages_of(project / "report.html")) == 1
    assert len(list(project.glob("*.html"))) == 1


def test_a_hang_is_explained_at_the_lines_of_the_generator_and_the_host(project):
    edit(project / "design.py", "in (before, after, change):", "in (before, after):")
    result = make(project, "run")
    assert result.returncode != 0
    assert re.search(r"design.py:\d+: error: .* \[deadlock\]", result.stderr)
    line = edit(project / "host.cpp", "= kernel(opcode", "= kernel(opcode")
    assert f"host.cpp:{line}: note: the host starts the run here" in result.stderr


def test_missing_syncs_warn_and_under_strict_fail_a_host_that_ignores_them(project):
    host = project / "host.cpp"
    for old in (
        "after.sync(XCL_BO_SYNC_BO_TO_DEVICE);",
        "change.sync(XCL_BO_SYNC_BO_FROM_DEVICE);",
    ):
        edit(host, old, "")
    line = edit(host, "if (run.wait() != ERT_CMD_STATE_COMPLETED) return 1;", "run.wait();") - 1
    plain = make(project, "run")
    assert (plain.returncode, plain.stdout.splitlines()) == (0, RIGHT[:1])
    assert re.findall(r"host.cpp:(\d+): warning: the host (.*?) and", plain.stderr) == [
        (str(line), "changed byte 0 of argument 4")
    ]
    strict = make(project, "run", flags=["--strict", "--sanitize"])
    assert (strict.returncode, strict.stdout.splitlines()) == (2, RIGHT[:1])
    assert f"host.cpp:{line}: error: the host changed byte 0" in strict.stderr
    assert "error: the host reads byte 0 of this run's argument 5 through a" in strict.stderr


def test_a_cmake_project_finds_xrt_and_test_utils(tmp_path, toolchain, built):
    lists = f"""
        cmake_minimum_required(VERSION 3.22)
        find_package(XRT 2.17 REQUIRED)
        project(host CXX)
        set(CMAKE_CXX_STANDARD 17)
        set(helpers $ENV{{MLIR_AIE_INSTALL_DIR}}/runtime_lib/${{CMAKE_SYSTEM_PROCESSOR}}/test_lib)
        add_executable(host "{HERE}/wrapped_host.cpp")
        target_compile_options(host PRIVATE -Wall -Wextra -Wpedantic -Werror)
        target_include_directories(host PRIVATE ${{helpers}}/include)
        target_link_directories(host PRIVATE ${{helpers}}/lib)
        target_link_libraries(host XRT::xrt_coreutil test_utils)
    """
    script(tmp_path, lists, "CMakeLists.txt")

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, env=toolchain, capture_output=True, text=True)

    for command in (["cmake", "."], ["cmake", "--build", "."]):
        assert (made := run(*command)).returncode == 0, made.stdout + made.stderr
    host = ["./host", "-x", built / "aie.xclbin", "-i", built / "insts.bin", "-k", "MLIR_AIE"]
    result = run(*host, "--warmup", "1")
    lines = [line for line in result.stdout.splitlines() if "time" not in line]
    line = lines[4].split()[-1]
    assert (result.returncode, lines) == (
        0,
        ["256 260 258 nan 10", " 1  ~  5", " 6  ~ 10", "0 20 9c432004", f"state 5 at line {line}"]
        + ["ab"]
        + ["added 2", "PASS!"] * 2,
    )
    assert f"wrapped_host.cpp:{line}: error: argument 0 must be the opcode 3" in result.stderr
    failed = run(*host, "--iters", "3")
    assert (failed.returncode, failed.stdout.count("Error count: 1\nFailed.")) == (2, 2)
    assert run(*host, "--nonsense").returncode == 1
