"""Time and memory at ten times the work, and memory over many calls.

Even the smaller size outgrows the caches, so that the ratio shows the growth and not their edge.
"""

from functools import partial

import numpy as np
from ml_dtypes import bfloat16

import aie.iron
import iron
from harness import Bench, Peer
from iron.operators import MHA
from suites._designs import multiply_add, pipeline
from suites._process import in_new_process, megabytes


def elements(scale):
    size = scale << 21
    a, b, c = (aie.iron.arange(size, dtype=np.int32) for _ in range(3))
    multiply_add(a, b, c, size=size)
    assert np.array_equal(c.numpy()[-999:], a.numpy()[-999:] ** 2 + 1)
    return partial(multiply_add, a, b, c, size=size)


def objects(scale):
    seed, last = (aie.iron.arange(16, dtype=np.int32) for _ in range(2))
    pipeline(seed, last, objects=30_000 * scale)
    assert np.array_equal(last.numpy(), seed.numpy() + 4)
    return partial(pipeline, seed, last, objects=30_000 * scale)


def chain(count):
    class Chain(iron.Graph):
        def body(self, x, y):
            for _ in range(count):
                x, y = x * y, x
            return x

    x, y = np.ones((2, 256), bfloat16)
    graph = Chain()
    assert np.array_equal(graph(x, y), x)
    return partial(graph, x, y)


def steps(scale):
    return chain(5000 * scale)


def context(scale):
    """One query, as in decoding. The rest of a model's step does not depend on the context."""
    op = MHA(num_heads=32, num_KV_heads=8, seq_len=1, kv_len=12_800 * scale, d=128)
    q, k, v, out = (aie.iron.ones(x.shape, dtype=bfloat16) for x in [*op.inputs, *op.outputs])
    v.numpy()[:] = 2
    op(q, k, v, out)
    assert np.allclose(np.float32(out.numpy()), 2, 0.01)
    return partial(op, q, k, v, out)


def peak_megabytes(call):
    return in_new_process(f"from suites.scaling import *; {call}")[1]


def many_calls(bench: Bench, work, call):
    for _ in range(1000):
        call()
    before = megabytes("VmRSS")
    for _ in range(100_000):
        call()
    grown = max(megabytes("VmRSS") - before, 0)
    # One small allocation that is lost in each call would come to 3 MB.
    bench.record(f"growth in 100,000 calls of {work}", grown, "noise", 0.5, unit="MB", at_most=1)


def run(bench: Bench):
    for case in (elements, objects, steps, context):
        name = case.__name__
        bench.compare(f"ten times the {name}", case(10), Peer("a tenth", case(1), at_most=12))
        large, small = (peak_megabytes(f"{name}({scale})") for scale in (10, 1))
        work = f"ten times the {name}, peak memory"
        bench.record(work, large, "a tenth", small, unit="MB", at_most=10)

    a, b, c = (aie.iron.arange(1024, dtype=np.int32) for _ in range(3))
    many_calls(bench, "a design", partial(multiply_add, a, b, c, size=1024))
    many_calls(bench, "a graph", chain(2))
