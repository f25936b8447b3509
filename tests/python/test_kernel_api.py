"""The findings that the kernel headers raise: refused calls when built, and hazards when run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
REFUSED = ROOT / "tests/aie_api/refused_calls.cc"
COMPILERS = [name for name in ("clang++-19", "g++") if shutil.which(name)]


def warnings_by_line(compiler, architecture):
    folders = [ROOT / "include", ROOT / "include/aie_api/toolchain"]
    output = subprocess.run(
        [compiler, "-std=c++20", "-fsyntax-only", "-ftemplate-backtrace-limit=0", REFUSED]
        + ["-DIRONSAND_WARN_OF_REFUSALS", f"-D__AIE_ARCH__={architecture}"]
        + [f"-I{folder}" for folder in folders],
        capture_output=True,
        text=True,
    )
    assert output.returncode == 0, output.stderr
    # Clang names the kernel's line after each warning, and GCC before it.
    events = re.findall(
        r"is deprecated: ironsand: (.*)|refused_calls\.cc:(\d+):\d+:.*(?:requested|required)",
        output.stderr,
    )
    found = {}
    line = None
    for text, number in reversed(events) if "clang" in compiler else events:
        if number:
            line = int(number)
        else:
            found.setdefault(line, []).append(text)
    return found


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(("device", "architecture"), [("npu1", 20), ("npu2", 21)])
def test_refused_calls_and_no_others_draw_a_warning(compiler, device, architecture):
    wanted = {}
    for number, line in enumerate(REFUSED.read_text().splitlines(), 1):
        mark = re.search(r"; +// (?:(npu\d): )?(.*)", line)
        if mark and mark[1] in (None, device):
            wanted[number] = mark[2]
    found = warnings_by_line(compiler, architecture)
    assert found.keys() == wanted.keys()
    for number, words in wanted.items():
        assert any(words in text for text in found[number]), (number, found[number])


HAZARDS = """#include <aie_api/aie.hpp>
#include <aie_kernels/aie_kernel_utils.h>
#include <map>

template <int group>
struct Doubled {
  alignas(64) int16 at[128];
  Doubled(int first = 0) {
    for (int i = 0; i < 128; ++i) at[i] = first + i / (2 * group) * group + i % group;
  }
};
using Table = aie::lut<4, int16>;
using Lookup = aie::parallel_lookup<int16, Table>;
static Doubled<16> wide, other(1);
static Doubled<8> narrow;

constexpr int sum_to(int count) {
  int sum = 0;
  AIE_LOOP_MIN_ITERATION_COUNT(1)
  for (int i = 0; i < count; ++i) sum += i;
  return sum;
}
static_assert(sum_to(4) == 6);

static int leaves(int depth) {
  if (depth == 0) return 1;
  int sum = 0;
  AIE_LOOP_RANGE(2, 2)
  for (int i = 0; i < 2; ++i) sum += leaves(depth - 1);
  return sum;
}

static int longs(const int* in) {
  using wide = int64_t;
  unsigned long hash = 5381;
  long total = 0, least = LONG_MAX;
  for (size_t i = 0; i < 16; ++i) {
    hash = hash * 33 + in[i];
    total += in[i] << 28;
    if (in[i] < least) least = in[i];
  }
  int found = hash % 1024 + (uintptr_t)in / 64 % 2;
  found += ((wide)in[0] * least << 30) / 7;
  found += hash % 1000;  // clang: outgrown the 32 bits
  if (total > INT32_MAX) ++found;  // clang: outgrown the 32 bits
  return found;
}

extern "C" void work(int* in, int* out) {
  const int three = in[0];
  out[1] = longs(in);
  int sum = leaves(three);
  AIE_LOOP_MIN_ITERATION_COUNT(3)
  AIE_LOOP_MAX_ITERATION_COUNT(3)
  for (int i = 0; i < three; ++i) {
    AIE_LOOP_RANGE(2, )
    for (int j = 0; j < three; ++j) [&] { for (int k : {0, 1}) sum += k; }();
  }
  int left = three;
  AIE_LOOP_MIN_ITERATION_COUNT(2)
  while (left-- > 0) for (int i = 0; i < 0; ++i) {}
  AIE_LOOP_MIN_ITERATION_COUNT(4)  // makes 3 passes of a loop that promises at least 4
  for (int i = 0; i < three; ++i) for (int j = 0; j < 9; ++j) ++sum;
  AIE_LOOP_RANGE(1, 2)  // makes 3 passes of a loop that promises at most 2
  for (int i = 0; i < three; ++i) ++sum;
  AIE_LOOP_MIN_ITERATION_COUNT(1)  // makes 0 passes of a loop that promises at least 1
  for (int i = 3; i < three; ++i) ++sum;

  const auto keys = aie::broadcast<int16, 16>(40 + three);
  sum += Lookup(Table(64, wide.at, wide.at)).fetch(keys)[0];
  sum += Lookup(Table(64, narrow.at, narrow.at)).fetch(keys)[0];  // not in the device's layout
  sum += Lookup(Table(64, wide.at, other.at)).fetch(keys)[0];  // two copies differ
  out[0] = sum;

  aie::accum<acc32, 16> set, unset;
  set = aie::mul(keys, keys);
  set = aie::mac(set, keys, keys);
  unset = aie::mac(unset, keys, keys);  // never given a value
  aie::store_v(out + 16, unset.to_vector<int32>());
  aie::store_v(out + 16, set.to_vector<int32>(-2 - three));  // a shift outside -4 to 59
  for (int i = 1; i < 16; ++i) out[i] = 0;
}
"""

DESIGN = """
import numpy as np
import aie.iron as iron
from aie.iron import In, Kernel, ObjectFifo, Out, Program, Runtime, Worker

@iron.jit
def design(x: In, y: Out):
    kind = np.ndarray[(32,), np.dtype[np.int32]]
    source, sink = ObjectFifo(kind), ObjectFifo(kind)
    def body(source, sink, kernel):
        kernel(source.acquire(1), sink.acquire(1))
        source.release(1)
        sink.release(1)
    def sequence(x, y):
        source.prod().fill(x)
        sink.cons().drain(y, wait=True)
    worker = Worker(body, [source.cons(), sink.prod(), Kernel("work", "work.o", [kind, kind])])
    runtime = Runtime(sequence, [kind, kind])
    return Program(iron.get_current_device(), runtime, [worker]).resolve_program()

y = iron.zeros(32, dtype=np.int32)
design(iron.tensor([3] * 32, dtype=np.int32), y)
print(y.numpy()[0])
"""


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_sanitized_kernel_reports_its_hazards_at_their_lines(compiler, tmp_path):
    (tmp_path / "work.cc").write_text(HAZARDS)
    (tmp_path / "design.py").write_text(DESIGN)
    result = subprocess.run(
        [sys.executable, "-m", "ironsand", "run", "--sanitize", "--device", "npu2", "design.py"],
        cwd=tmp_path,
        env=os.environ | {"CXX": compiler, "IRONSAND_CACHE": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert result.stdout.split() == [str(8 + 9 + 27 + 3 + 3 * 43)], result.stderr
    found = dict(re.findall(r"work\.cc:(\d+): warning: (.*) \[kernel\]", result.stderr))
    lines = enumerate(HAZARDS.splitlines(), 1)
    wanted = {
        str(number): line.split("// ")[1].removeprefix("clang: ")
        for number, line in lines
        if "// " in line and ("// clang:" not in line or "clang" in compiler)
    }
    assert found.keys() == wanted.keys(), result.stderr
    for number, words in wanted.items():
        assert words in found[number]
