import os
import shutil
import sys
from pathlib import Path

from aie.utils import config
from designs import ironsand


def test_the_tools_are_found_and_say_what_they_are(sh, environment):
    tree = Path(environment["MLIR_AIE_INSTALL_DIR"])
    assert tree == Path(config.root_path())
    for name in ("aiecc", "aiecc.py", "aie-opt", "aie-translate", "xchesscc_wrapper", "xrt-smi"):
        assert shutil.which(name, path=environment["PATH"]) == str(tree / "bin" / name)
        assert "(Ironsand " in sh(f"{name} --version")
    assert "stand-in" in sh("python3 $(command -v aiecc.py) --version")
    assert "Xilinx AI Engine" in sh("$PEANO_INSTALL_DIR/bin/llc -mtriple=aie --version")
    assert "[unsupported]" in sh("aiebu-asm -t aie2txn", fails=True)
    assert (tree / "aie_runtime_lib/AIE2P/lut_based_ops.cpp").is_file()


def test_the_hosts_own_tools_are_not_hidden(environment):
    for name in ("cmake", "clang", "clang++", "ar", "g++", "g++-13"):
        if before := shutil.which(name):
            assert shutil.which(name, path=environment["PATH"]) == before
    assert shutil.which("g++-13", path=environment["PATH"])
    assert "MLIR_AIE_DIR" not in environment.keys() - os.environ.keys()


def test_entering_twice_changes_nothing(environment):
    assert ironsand("env", env=environment).stdout == ironsand("env", "--device=npu2").stdout


def test_shell_runs_a_command_with_the_options(tmp_path):
    cache = tmp_path / "it's a cache"
    bare = {"PATH": "/usr/bin:/bin", "IRONSAND_CACHE": str(cache)}
    script = """
        echo $NPU2 $IRONSAND_STRICT $IRONSAND_SANITIZE; python3 -c 'import sys; print(sys.prefix)'
        xrt-smi examine; $XILINX_XRT/bin/xrt-smi examine; exit 7
    """
    options = ["--device", "npu1", "--strict", "--sanitize"]
    result = ironsand("shell", *options, "--", "sh", "-c", script, env=bare, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (7, "")
    assert result.stdout.splitlines()[:2] == ["0 1 1", sys.prefix]
    assert result.stdout.count("|NPU Phoenix") == 2
    assert list(tmp_path.iterdir()) == [cache]


def test_what_cannot_work_is_refused(tmp_path):
    assert "there is no device 'npu9'" in ironsand("env", "--device", "npu9").stderr
    assert ironsand("shell", "--", "no-such-command").returncode == 127
    (tmp_path / "file").touch()
    result = ironsand("env", env=os.environ | {"IRONSAND_CACHE": str(tmp_path / "file")})
    assert (result.stdout, result.returncode) == ("", 2)
    assert "set IRONSAND_CACHE to a folder of your own" in result.stderr
