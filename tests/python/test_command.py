"""The `ironsand` command, the import finder, and what a user sees when a design goes wrong."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from designs import ironsand, python, script

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
STALLED = EXAMPLES / "broken" / "stalled_broadcast.py"
PROLOGUE = f"""
import sys; sys.path.append({str(HERE)!r})
from designs import *
from aie.iron.controlflow import range_
"""
UNSET = PROLOGUE + "run(lambda: stage(lambda a, b: b.__setitem__(0, b[1]), vector(4)), range(4))"


@pytest.mark.parametrize(
    "example", sorted((EXAMPLES / "python").glob("*.py")), ids=lambda path: path.name
)
def test_examples_pass_in_silence(example):
    result = ironsand("run", "--sanitize", "--strict", example)
    assert (result.returncode, result.stderr) == (0, "")


def test_version():
    assert re.fullmatch(r"ironsand \d+\.\d+\.\d+\n", ironsand("--version").stdout)


@pytest.mark.parametrize("start", [["deep/show.py"], ["-m", "deep.show"]])
def test_run_starts_a_program_as_python_does(tmp_path, start):
    script(
        tmp_path, "import sys; print(__name__, sys.argv, sys.path); sys.exit(42)", "deep/show.py"
    )
    arguments = [*start, "--strict", "-m", "--", "a b", "-h"]
    ours, theirs = ironsand("run", *arguments, cwd=tmp_path), python(*arguments, cwd=tmp_path)
    assert (ours.returncode, ours.stdout) == (42, theirs.stdout)


def test_the_device_is_chosen_or_refused(tmp_path):
    show = script(tmp_path, "import aie.iron as iron; print(iron.get_current_device())")
    assert ironsand("run", "--device", "npu1", show).stdout == "NPU1()\n"
    refused = ironsand("run", "--device", "tpu", show)
    assert refused.returncode == 2 and "no device 'tpu'" in refused.stderr
    assert (
        "IRONSAND_DEVICE is 'x'" in python(show, env=os.environ | {"IRONSAND_DEVICE": "x"}).stderr
    )


def test_a_real_upstream_wins_only_under_plain_python(tmp_path):
    show = script(tmp_path, "import aie.iron as iron; print(hasattr(iron, 'Worker'))")
    (tmp_path / "aie" / "iron").mkdir(parents=True)
    assert python(show).stdout == "True\n", "a stray folder is not an installation"
    script(tmp_path, "", "aie/iron/__init__.py")
    assert python(show).stdout == "False\n"
    child = script(
        tmp_path, f"import subprocess, sys; subprocess.run([sys.executable, '{show}'])", "child.py"
    )
    assert ironsand("run", child).stdout == "True\n"


def test_an_error_is_printed_once_and_written_as_json(tmp_path):
    result = ironsand("run", "--diagnostics-json", tmp_path / "found.json", STALLED)
    assert result.returncode == 1 and result.stderr.count("[deadlock]") == 1
    assert result.stderr.startswith(f"{STALLED}:") and "cons(depth=6)" in result.stderr
    (found,) = json.loads((tmp_path / "found.json").read_text())
    assert (found["kind"], found["severity"], found["file"]) == ("deadlock", "error", str(STALLED))
    assert "acquire(1)" in STALLED.read_text().splitlines()[found["line"] - 1]


def test_a_warning_needs_sanitize_and_fails_only_when_strict(tmp_path):
    unset = script(tmp_path, UNSET)
    runs = [
        ironsand("run", *flags, unset) for flags in ([], ["--sanitize"], ["--sanitize", "--strict"])
    ]
    assert [run.returncode for run in runs] == [0, 0, 1]
    assert [re.findall(r":5: (\w+): .*\[uninitialized\]", run.stderr) for run in runs] == [
        [],
        ["warning"],
        ["error"],
    ]


def test_a_terminal_gets_colour_and_the_source_line():
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    subprocess.run([sys.executable, STALLED], stderr=theirs, env=environment, timeout=60)
    text = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    assert "\x1b[1;31merror:" in text and re.search(r"\d+ \|     sums = totals.acquire\(1\)", text)


def test_ctrl_c_stops_a_long_run_and_the_process_goes_on(tmp_path):
    long_run = script(
        tmp_path,
        PROLOGUE
        + """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
def spin(a, b):
    print("started", flush=True)
    for _ in range_(1 << 30):
        for _ in range_(1 << 30):
            b[0] += 1
try:
    run(lambda: stage(spin, vector(4)), range(4))
except KeyboardInterrupt:
    print(run(lambda: stage(lambda a, b: b.__setitem__(..., a), vector(4)), range(4)))
""",
    )
    with subprocess.Popen([sys.executable, long_run], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "started\n"
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=15)[0] == "[0 1 2 3]\n"


def test_the_package_has_stubs_and_a_cmake_config(tmp_path):
    import ironsand as package

    folder = Path(package.__file__).parent
    assert (
        "class Executable" in (folder / "_core.pyi").read_text() and (folder / "py.typed").exists()
    )
    cmake = shutil.which("cmake")
    subprocess.run(
        [
            cmake,
            "-S",
            HERE.parent / "install" / "client",
            "-B",
            tmp_path,
            f"-DCMAKE_PREFIX_PATH={folder}",
        ],
        check=True,
    )
    subprocess.run([cmake, "--build", tmp_path], check=True)
    assert subprocess.check_output([tmp_path / "client"], text=True).startswith("0 of 8192")
