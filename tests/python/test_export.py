"""`ironsand export`, and its Makefile. Scripts stand in for the device's compilers."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from aie.utils.config import cxx_header_path
from designs import ironsand, script

HERE = Path(__file__).parent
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


def tool(folder, name, body):
    script(folder, f"#!/bin/sh\n{body}\n", name).chmod(0o755)


def test_a_bundle_builds_with_its_own_files_alone(tmp_path):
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

    tools, bundle = tmp_path / "the tools", tmp_path / "out" / "scaled"
    assert not list(bundle.rglob("aie_kernel_utils.h"))
    script(tools, "", "include/aie_kernels/aie_kernel_utils.h")
    tool(tools, "bin/clang++", 'test "$1" = --target=aie2p-none-unknown-elf && shift && g++ "$@"')
    tool(tools, "bin/aiecc", 'test -f my_prefix_scale.o && printf "%s\\n" "$@" > final.xclbin')
    environment = os.environ | {"PATH": f"{tools}/bin:{os.environ['PATH']}"}
    environment |= dict.fromkeys(["PEANO_INSTALL_DIR", "MLIR_AIE_INSTALL_DIR"], str(tools))
    command = ["make", "AIE_OBJCOPY=objcopy", "build/scaled/final.xclbin"]
    made = subprocess.run(command, cwd=bundle, env=environment, capture_output=True, text=True)
    assert made.returncode == 0, made.stderr
    assert not list(tmp_path.rglob("hit"))
    assert "-DNOTE=" + ODD.replace("'", "") in shlex.split(made.stdout)

    built = bundle / "build" / "scaled"
    assert (built / "final.xclbin").read_text().splitlines() == [
        f"--peano={tools}", "--get-xclbin", "--xclbin-name=final.xclbin", "--get-npu-insts",
        "--alloc-scheme=basic-sequential", "../../designs/scaled/aie.mlir",
    ]  # fmt: skip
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
