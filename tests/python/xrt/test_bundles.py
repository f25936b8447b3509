"""`ironsand export`, and its bundles built and run with the stand-ins for the toolchain and XRT."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from aie.utils.config import cxx_header_path
from designs import ironsand, script

HERE = Path(__file__).parents[1]
ODD = "a b'$(touch hit)`touch hit`;#%:"
PROGRAM = f"""
import sys; sys.path.append({str(HERE)!r})
from pathlib import Path
from designs import *
here = Path(__file__).parent

@iron.jit(aiecc_flags=["--alloc-scheme=basic-sequential"])
def scaled(x: iron.In, y: iron.Out):
    def kernel(*shape):
        return iron.ExternalFunction(
            "scale", source_file=here / {ODD!r} / "k.cc", arg_types=[vector(*shape)] * 2,
            include_dirs=[here / "include", here / "ours"],
            compile_flags=["-DNOTE=" + {ODD!r}.replace("'", "")],
            symbol_prefix="my prefix",
        )
    def body(a, b, *kernels):
        for each in kernels:
            each(a, b)
    return stage(body, vector(2, 2), extra=[kernel(4), kernel(2, 2)])

y = iron.zeros(4, dtype=np.int32)
scaled(iron.arange(4, dtype=np.int32), y)
print(y.numpy(), sys.argv[1:])
stage(lambda a, b: b.__setitem__(0, a[0]), vector(4))
"""
TOTAL = f"""
import sys; sys.path.append({str(HERE)!r})
from designs import *
from aie.iron import Buffer

@iron.jit
def total(x: iron.In, y: iron.Out, first: np.int32):
    source, sink = (ObjectFifo(vector(4), name=name) for name in ("in", "out"))
    def core(source, sink, kept):
        a, b = source.acquire(1), sink.acquire(1)
        for i in range(4):
            kept[0] = kept[0] + a[i]
            b[i] = kept[0]
        source.release(1)
        sink.release(1)
    def sequence(x, y, first):
        source.prod().fill(x, offset=first * 2, sizes=[4], strides=[1])
        sink.cons().drain(y, wait=True)
    kept = Buffer(vector(1), initial_value=np.zeros(1, np.int32))
    runtime = Runtime(sequence, [vector(8), vector(4), np.int32])
    workers = [Worker(core, [source.cons(), sink.prod(), kept])]
    return Program(iron.get_current_device(), runtime, workers).resolve_program()

x, y = iron.arange(8, dtype=np.int32), iron.zeros(4, dtype=np.int32)
for first in (0, 2, 0):
    total(x, y, first)
"""
GRAPH = """
import numpy as np, iron
from iron.functional import silu
from ml_dtypes import bfloat16

random = np.random.default_rng(1)

class Gate(iron.Graph):
    def __init__(self):
        self.gain = iron.param(random.uniform(1, 2, 1024).astype(bfloat16))
    def body(self, x):
        return silu(x * self.gain) * self.gain

Gate()(random.uniform(0.5, 1, 1024).astype(bfloat16))
"""


@pytest.fixture(scope="module")
def make_run(toolchain):
    """The host program is the same in every bundle, so only the first builds it."""
    hosts = []

    def make(bundle, *settings):
        (bundle / "build").mkdir(exist_ok=True)
        if hosts and not (bundle / "build" / "host").exists():
            shutil.copy(hosts[0], bundle / "build")
        command = ["make", "run", "CXXFLAGS=-O0 -Wall -Wextra -Werror", *settings]
        made = subprocess.run(command, cwd=bundle, env=toolchain, capture_output=True, text=True)
        hosts.extend(bundle.glob("build/host"))
        return made

    return make


def exported(folder, program):
    result = ironsand("export", script(folder, program), "-o", folder / "out")
    assert result.returncode == 0, result.stderr
    (bundle,) = (folder / "out").iterdir()
    return bundle


def shift(file, dtype, amount):
    """Adds to the bits of each element of a file."""
    (np.fromfile(file, dtype) + amount).astype(dtype).tofile(file)


def test_a_bundle_repeats_the_calls_with_their_state_and_scalars(tmp_path, make_run):
    bundle = exported(tmp_path, TOTAL)
    made = make_run(bundle)
    assert (made.returncode, made.stderr) == (0, "")
    assert "PASS: 3 of 3" in made.stdout
    shift(bundle / "data" / "3.bin", np.int32, -2)
    made = make_run(bundle)
    assert "element 0: 10 instead of 8" in made.stdout and "FAIL: 2 of 3" in made.stdout
    assert "Error 1" in made.stderr

    mlir = bundle / "designs" / "total" / "aie.mlir"
    mlir.write_text(re.sub(r".*objectfifo.release @out.*", "", mlir.read_text()))
    made = make_run(bundle)
    assert "[deadlock]" in made.stderr and "the call ended in XRT's state 8" in made.stderr
    (bundle / "data" / "0.bin").write_bytes(bytes(33))
    assert "steps.txt:7: error: this does not lie inside a buffer" in make_run(bundle).stderr


def test_the_steps_of_a_graph_are_judged_alone_or_in_a_chain(tmp_path, make_run):
    bundle = exported(tmp_path, GRAPH)
    made = make_run(bundle, "HOST_FLAGS=--chain")
    assert (made.returncode, made.stderr) == (0, "")
    assert made.stdout.count("ok: 1024 of 1024 elements have the same bits") == 3

    first_input = bundle / re.search(r"write \d+ \d+ (\S+)", (bundle / "steps.txt").read_text())[1]
    shift(first_input, np.uint16, 40)
    assert "FAIL: 2 of 3" in make_run(bundle).stdout
    assert "FAIL: 0 of 3" in make_run(bundle, "HOST_FLAGS=--chain").stdout

    last = bundle / re.findall(r"expect \d+ \d+ (\S+)", (bundle / "steps.txt").read_text())[-1]
    shift(first_input, np.uint16, 2**16 - 40)
    shift(last, np.uint16, 1)
    near = make_run(bundle).stdout
    assert "ok: 0 of 1024 elements have the same bits" in near and "PASS: 3 of 3" in near


def test_a_bundle_builds_with_its_own_files_alone(tmp_path, make_run):
    project = tmp_path / "project"
    script(project, "#define FACTOR 3", "include/factor.h")
    script(project, "#define COUNT 4", "far/count.h")
    (project / "ours").symlink_to(Path(cxx_header_path()) / "aie_api" / "toolchain")
    kernel = f"""
        #include <aie_kernel_utils.h>
        #include <factor.h>
        #include "{project}/far/count.h"
        extern "C" void scale(int* x, int* y) {{ for (int i = 0; i < COUNT; ++i) y[i] = x[i] * FACTOR; }}
    """  # noqa: E501
    script(project, kernel, f"{ODD}/k.cc")
    result = ironsand("export", script(project, PROGRAM), "-o", "out", "--", "-o", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "[0 3 6 9] ['-o']\n"), result.stderr
    assert result.stderr == "wrote out/scaled\nwrote out/design\n"
    shutil.rmtree(project)

    bundle = tmp_path / "out" / "scaled"
    assert not list(bundle.rglob("aie_kernel_utils.h"))
    made = make_run(bundle)
    assert (made.returncode, made.stderr) == (0, "")
    assert "PASS: 1 of 1" in made.stdout
    assert not list(tmp_path.rglob("hit"))
    assert "-DNOTE=" + ODD.replace("'", "") in shlex.split(made.stdout)

    built = bundle / "build" / "scaled"
    assert "--alloc-scheme=basic-sequential" in made.stdout.split()
    symbols = subprocess.check_output(["nm", built / "my_prefix_scale.o"], text=True)
    mlir = (bundle / "designs" / "scaled" / "aie.mlir").read_text()
    for name in ("my prefix_scale", "my prefix_scale_1"):
        assert f" T {name}\n" in symbols
        assert f'func.func private @"{name}"(' in mlir


def test_a_graph_is_one_bundle(tmp_path):
    example = HERE.parents[1] / "examples" / "python" / "gated_graph.py"
    result = ironsand("export", "--calls", "2", example, "-o", tmp_path, "--pin-placement")
    assert result.returncode == 0, result.stderr
    (bundle,) = tmp_path.iterdir()
    assert (bundle / "steps.txt").read_text().count("load SiLU") == 2
    assert "(?" not in (bundle / "designs" / "SiLU" / "aie.mlir").read_text()


@pytest.mark.parametrize(
    ("text", "arguments", "status", "message"),
    [
        ("", [], 2, "give a folder with -o DIR"),
        ("", ["-o", "."], 2, ". is not empty"),
        ("", ["-o", "out", "--size", "4"], 2, "'--size' is not an option of export"),
        ("", ["-o", "out", "--calls", "0"], 2, "--calls must be from 1"),
        ("", ["-o", "out"], 1, "built and called no design"),
        ("raise SystemExit(7)", ["-o", "out"], 7, ""),
    ],
)
def test_what_goes_wrong_is_said_and_leaves_no_bundle(tmp_path, text, arguments, status, message):
    result = ironsand("export", script(tmp_path, text), *arguments, cwd=tmp_path)
    assert result.returncode == status
    assert message in result.stderr
    assert not list(tmp_path.glob("out/*"))
