import os
import shlex
import subprocess

import pytest

from designs import ironsand


@pytest.fixture(scope="session")
def environment():
    lines = ironsand("env", "--device", "npu2", check=True).stdout.splitlines()
    return os.environ | dict(shlex.split(line)[1].split("=", 1) for line in lines)


@pytest.fixture
def sh(environment, tmp_path, monkeypatch):
    """Runs a command in an empty folder. With `fails`, returns what it said of its failure."""
    monkeypatch.chdir(tmp_path)
    peano = f"{environment['PEANO_INSTALL_DIR']}/bin/clang++ --target=aie2p-none-unknown-elf -O2"

    def run(command, fails=False):
        variables = environment | {"PEANO": peano}
        result = subprocess.run(command, shell=True, env=variables, capture_output=True, text=True)
        assert result.returncode == int(fails), result.stderr
        assert fails or not result.stderr
        return result.stderr if fails else result.stdout

    return run
