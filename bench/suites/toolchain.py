"""`aiecc`, as a Makefile runs it."""

import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from aie.utils import config
from aie.utils.compile import compile_cxx_core_function
from aie.utils.npukernel import NPUKernel
from harness import Bench, Peer
from suites._designs import check_matmul, matmul, matmul_operands

SIZE = 512
KERNELS = """
#include <aie_api/aie.hpp>
using Block = aie::mmul<4, 4, 8, int16>;
extern "C" void zero(int32* c) {
  for (int i = 0; i < 64 * 64; i += 16) aie::store_v(c + i, aie::zeros<int32, 16>());
}
extern "C" void multiply(const int16* a, const int16* b, int32* c) {
  for (int i = 0; i < 16; ++i) {
    for (int j = 0; j < 8; ++j) {
      Block sums(aie::load_v<32>(c + 32 * (8 * i + j)));
      for (int k = 0; k < 16; ++k)
        sums.mac(aie::load_v<16>(a + 16 * (16 * i + k)), aie::load_v<32>(b + 32 * (8 * k + j)));
      aie::store_v(c + 32 * (8 * i + j), sums.to_vector<int32>());
    }
  }
}
"""


def aiecc_command(text: Path) -> list[str]:
    outputs = ["--get-xclbin", "--get-npu-insts", "--npu-insts-name=insts.bin"]
    return [config.aiecc_path(), *outputs, f"--output-dir={text.parent}", str(text)]


def whole_array(folder: Path) -> list[str]:
    operands = matmul_operands(SIZE, np.int16)
    text = matmul.as_mlir(*operands, size=SIZE, dtype=np.int16)
    text = re.sub(r'@"?\w*matmul_i16\w*"?', "@multiply", text)
    text = re.sub(r'@"?\w*zero\w*"?', "@zero", text)
    (folder / "kernels.cc").write_text(KERNELS)
    compile_cxx_core_function(folder / "kernels.cc", "aie2p", folder / "kernels.o")
    (folder / "aie.mlir").write_text(re.sub('link_with = "[^"]*"', 'link_with = "kernels.o"', text))
    command = aiecc_command(folder / "aie.mlir")
    subprocess.run(command, check=True)
    NPUKernel(folder / "aie.xclbin", folder / "insts.bin")(*operands)
    check_matmul(*operands)
    return command


def many_transfers(path: Path, count: int) -> list[str]:
    """A sequence that is unrolled, as generators print it, is what makes a text long."""
    array = f"memref<{64 * count}xi32>"
    copy = "aiex.npu.dma_memcpy_nd({}[0, 0, 0, {}][1, 1, 1, 64][0, 0, 0, 1]) {{{}}} : " + array
    lines = [
        "aie.device(npu2) {",
        "%shim = aie.tile(0, 0)",
        "%memory = aie.tile(0, 1)",
        "aie.objectfifo @in(%shim, {%memory}, 2 : i32) : !aie.objectfifo<memref<64xi32>>",
        "aie.objectfifo @out(%memory, {%shim}, 2 : i32) : !aie.objectfifo<memref<64xi32>>",
        "aie.objectfifo.link [@in] -> [@out]([] [])",
        f"aie.runtime_sequence(%x: {array}, %y: {array}) {{",
    ]
    for offset in range(0, 64 * count, 64):
        lines.append(copy.format("%x", offset, "id = 0 : i64, metadata = @in"))
        lines.append(copy.format("%y", offset, "id = 1 : i64, metadata = @out"))
        lines.append("aiex.npu.dma_wait {symbol = @out}")
    path.write_text("\n".join([*lines, "}", "}"]))
    return aiecc_command(path)


def peak_megabytes(command: list[str]) -> float:
    """A child's peak counts the memory of its parent, so a small process starts it."""
    program = """
import os, sys
print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)
"""
    kibibytes = int(subprocess.check_output([sys.executable, "-S", "-c", program, *command]))
    return kibibytes * 1024 / 1e6


def run(bench: Bench):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build = partial(subprocess.run, check=True)
        (seconds,) = bench.time(partial(build, whole_array(folder)))
        work = "aiecc on a matmul of 32 cores, with its kernel cached"
        bench.record(work, seconds, "the target", 0.3, at_most=1)

        small, large = (many_transfers(folder / f"{n}.mlir", n) for n in (3000, 30_000))
        tenth = Peer("a tenth", partial(build, small), at_most=12)
        bench.compare("aiecc on ten times the text", partial(build, large), tenth, rounds=5)
        work = "aiecc on ten times the text, peak memory"
        megabytes = peak_megabytes(large), "a tenth", peak_megabytes(small)
        bench.record(work, *megabytes, unit="MB", at_most=12)
