"""Graphs: a large elementwise chain, the cost of one small call, and a whole short script."""

import subprocess
import sys
from functools import partial

import numpy as np
import torch
from ml_dtypes import bfloat16

import iron
from aie.utils.verify import Tolerance, compare
from harness import Bench, Peer
from iron.functional import silu

SCRIPT = """
import numpy as np, iron
from aie.utils.verify import compare
from iron.operators import AXPY
from ml_dtypes import bfloat16

class Blend(iron.Graph):
    profile = iron.Profile()
    def body(self, a, b):
        return AXPY.step(a, b, scalar_factor=0.25)

Blend.profile.add(AXPY, tile_size=512, num_aie_columns=4)
a, b = np.random.default_rng(0).normal(size=(2, 2048)).astype(bfloat16)
blend = Blend()
op = blend.record(a=a.shape, b=b.shape).steps[0].op
assert compare(blend(a, b), blend.reference(a, b), op.resolved().tolerance())
"""


class Gate(iron.Graph):
    def body(self, x, y):
        return silu(x) * y


class Add(iron.Graph):
    def body(self, x, y):
        return x + y


def operands(size):
    arrays = np.random.default_rng(0).normal(size=(2, size)).astype(bfloat16)
    return list(arrays), list(torch.from_numpy(arrays.view(np.int16)).view(torch.bfloat16))


def gate(bench: Bench):
    (x, y), (torch_x, torch_y) = operands(4 << 20)
    graph = Gate()

    def with_numpy():
        wide = x.astype(np.float32)
        return (wide / (1 + np.exp(-wide)) * y).astype(bfloat16)

    assert compare(graph(x, y), graph.reference(x, y), Tolerance.bf16_ulps(2))
    assert compare(graph(x, y), with_numpy(), Tolerance.relative(0.01, atol=0.1))
    bench.compare(
        "silu(x) * y on 4M bf16 values",
        partial(graph, x, y),
        Peer("NumPy", with_numpy, at_least=3),
        Peer("PyTorch bf16", lambda: torch.nn.functional.silu(torch_x) * torch_y, at_least=1.3),
    )


def small_call(bench: Bench):
    (x, y), (torch_x, torch_y) = operands(256)
    graph = Add()
    assert np.array_equal(graph(x, y), x + y)
    peer = Peer("one PyTorch bf16 add", lambda: torch_x + torch_y, at_most=5)
    bench.compare("a warm one-step graph on 256 values", lambda: graph(x, y), peer)


def short_script(bench: Bench):
    def python(source):
        return partial(subprocess.run, [sys.executable, "-c", source], check=True)

    peer = Peer("import numpy, ml_dtypes", python("import numpy, ml_dtypes"), at_most=2)
    bench.compare("a graph with a profile, start to finish", python(SCRIPT), peer, rounds=5)


def run(bench: Bench):
    torch.set_num_threads(bench.threads)
    gate(bench)
    small_call(bench)
    short_script(bench)
