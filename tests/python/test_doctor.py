"""`ironsand doctor` and `ironsand config --stubs` say what a program would really get."""

import os
import re
import shutil
from pathlib import Path

import pytest

import aie.iron
from designs import ironsand, script


def settings(**variables):
    kept = {name: value for name, value in os.environ.items() if not name.endswith("CXX")}
    return kept | {name: str(value) for name, value in variables.items()}


def doctor(folder, **variables):
    """The exit status, and by topic what is said, on one line."""
    result = ironsand("doctor", cwd=folder, env=settings(**variables))
    assert result.stderr == ""
    rows = re.findall(r"(?m)^(\w+) +(.*(?:\n .*)*)", result.stdout)
    return result.returncode, {topic: " ".join(text.split()) for topic, text in rows}


@pytest.mark.skipif(shutil.which("clang++-19") is None, reason="needs clang 19")
def test_a_sound_installation_needs_no_advice(tmp_path):
    status, said = doctor(tmp_path, IRONSAND_CACHE=tmp_path / "cache")
    assert status == 0
    assert said["compiler"] == "clang++-19 (clang 19), found on PATH"
    assert said["cache"] == str(tmp_path / "cache/kernels")
    assert list((tmp_path / "cache/kernels").glob("*/*.so"))
    assert said["aie"] == said["iron"] == "Ironsand's"
    flags = Path("/proc/cpuinfo").read_text().split()
    assert ("AVX" in said["vectors"]) == ("avx2" in flags)


def test_with_gcc_it_names_the_package_of_a_better_compiler(tmp_path):
    status, said = doctor(tmp_path, CXX="g++")
    assert status == 0
    assert re.match(r"g\+\+ \(g\+\+ \d+\), named by CXX note: ", said["compiler"])
    assert "apt-get install clang-19" in said["compiler"]
    assert ("bfloat16" in said["compiler"]) == ("(g++ 12)" in said["compiler"])


@pytest.mark.parametrize(
    ("variables", "topic", "words"),
    [
        ({"PATH": "/nowhere"}, "compiler", "none on PATH.*apt-get install clang-19"),
        ({"IRONSAND_CXX": "false"}, "compiler", "fails on an empty kernel.*IRONSAND_CXX names"),
        ({"IRONSAND_CACHE": "/dev/null/cache"}, "cache", "set IRONSAND_CACHE"),
        ({"IRONSAND_IRON": "mine", "PATH": "/nowhere"}, "iron", "'own' or 'ironsand'"),
    ],
)
def test_what_is_missing_is_a_problem_with_a_cure(tmp_path, variables, topic, words):
    status, said = doctor(tmp_path, **variables)
    assert status == 1
    assert "problem: " in said[topic] and re.search(words, said[topic])


@pytest.mark.parametrize(
    ("other", "ours"), [(None, ["aie", "iron"]), ("iron", ["aie"]), ("aie/iron", [])]
)
def test_the_stubs_hide_no_other_package(tmp_path, other, ours):
    if other:
        script(tmp_path, "", f"{other}/__init__.py")
    environment = settings(IRONSAND_CACHE=tmp_path / "cache")
    result = ironsand("config", "--stubs", cwd=tmp_path, env=environment)
    folder = Path(result.stdout.strip())
    assert sorted(path.name for path in folder.iterdir()) == ours
    if ours:
        assert (folder / "aie/iron/__init__.py").samefile(aie.iron.__file__)
    if other:
        name = other.partition("/")[0]
        said = doctor(tmp_path, PATH="/nowhere")[1][name]
        assert said.startswith(f"another package, {tmp_path / name} note: ")
