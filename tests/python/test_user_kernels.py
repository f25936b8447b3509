"""A C++ kernel inside a whole design, in a process of its own."""

import os
import signal
import subprocess
import sys
import time

import pytest

from designs import ironsand
from pages import pages_of

KERNEL = """#include <stdio.h>
extern "C" void work(volatile int* in, int* out) {
  printf("kernel got %d\\n", in[0]);
  if (in[0] == 1) *out = *(int*)(long)in[1];
  if (in[0] == 2) fflush(stdout);
  while (in[0] == 2) {}
  *out = in[0];
}
"""

DESIGN = """
import sys
import numpy as np
import aie.iron as iron
from aie.iron import In, Kernel, ObjectFifo, Out, Program, Runtime, Worker

@iron.jit
def design(x: In, y: Out):
    kind = np.ndarray[(16,), np.dtype[np.int32]]
    source, sink = ObjectFifo(kind), ObjectFifo(kind)
    def body(source, sink, kernel):
        kernel(source.acquire(1), sink.acquire(1))
        source.release(1)
        sink.release(1)
    def sequence(x, y):
        source.prod().fill(x)
        sink.cons().drain(y, wait=True)
    work = Kernel("work", "work.o", [kind, kind])
    worker = Worker(body, [source.cons(), sink.prod(), work])
    runtime = Runtime(sequence, [kind, kind])
    return Program(iron.get_current_device(), runtime, [worker]).resolve_program()

for first in sys.argv[1:]:
    y = iron.zeros(16, dtype=np.int32)
    try:
        design(iron.tensor([int(first)] + [0] * 15, dtype=np.int32), y)
        print("python got", y.numpy()[0], flush=True)
    except Exception as error:
        print(error, flush=True)
"""


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("design")
    (folder / "work.cc").write_text(KERNEL)
    (folder / "design.py").write_text(DESIGN)

    def start(*values, patience="20"):
        settings = {"IRONSAND_CACHE": str(folder / "cache"), "IRONSAND_PATIENCE": patience}
        return subprocess.Popen(
            [sys.executable, "-m", "ironsand", "run", folder / "design.py", *values],
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    return start


def test_the_process_goes_on_after_a_crash_or_a_spin(start):
    output, _ = start("1", "2", "7", patience="0.5").communicate(timeout=60)
    assert "work.cc:4: error" in output and "[crash]" in output
    assert "work.cc:6: error" in output and "[no-progress]" in output
    assert output.endswith("kernel got 7\npython got 7\n")


def test_ctrl_c_ends_a_spinning_kernel(start):
    process = start("2", patience="0")
    try:
        assert process.stdout.readline() == "kernel got 2\n"
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]
    finally:
        process.kill()


def test_the_report_has_a_kernels_cycles_by_line(tmp_path):
    lines = [
        'extern "C" void work(int* in, int* out) {',
        "  for (int i = 0; i < 16; ++i)",
        "    out[i] = in[i] * 3;  // </script>",
        "}",
    ]
    (tmp_path / "work.cc").write_text("\r\n".join(lines))
    (tmp_path / "design.py").write_text(DESIGN)
    result = ironsand("run", "--report", tmp_path / "r.html", tmp_path / "design.py", "5", "6")
    assert result.stdout == "python got 15\npython got 18\n", result.stderr
    [page] = pages_of(tmp_path / "r.html").values()
    [kernel] = page["kernels"]
    assert (kernel["calls"], kernel["cycles"]) == (2, 12 * 16)
    assert (kernel["boundBy"], kernel["vectorShare"]) == ("scalar", 0)
    assert [line["text"] for line in kernel["lines"]] == lines
    assert [line.get("cycles") for line in kernel["lines"]] == [None, 4 * 16, 8 * 16, None]
