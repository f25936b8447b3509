import os
import shlex
import subprocess

import pytest

from designs import ironsand, stage, vector

WORDS = 2048


@pytest.fixture(scope="session")
def toolchain():
    """The variables under which a project finds the stand-ins."""
    exports = ironsand("env", "--device", "npu2").stdout.splitlines()
    return os.environ | dict(shlex.split(line)[1].split("=", 1) for line in exports)


@pytest.fixture(scope="session")
def built(tmp_path_factory, toolchain):
    """A folder with every kind of file for a design that adds how often it has run to its input."""
    import numpy as np

    from aie.iron import Buffer
    from aie.iron.controlflow import range_

    def body(x, y, runs):
        runs[0] = runs[0] + 1
        for i in range_(WORDS):
            y[i] = x[i] + runs[0]

    folder = tmp_path_factory.mktemp("xrt")
    runs = Buffer(vector(1), name="runs", initial_value=np.zeros(1, np.int32))
    text = str(stage(body, vector(WORDS), extra=[runs]))
    (folder / "aie.mlir").write_text(text)
    outputs = "--get-xclbin --get-npu-insts --npu-insts-name=insts.bin"
    elves = "--get-elf --elf-name=insts.elf --get-full-elf --full-elf-name=full.elf"
    command = f"aiecc {outputs} {elves} aie.mlir"
    subprocess.run(command.split(), cwd=folder, env=toolchain, check=True)
    return folder
