"""The tuner: its time for a SwiGLU block, and how near its search comes to trying every setting."""

import time

import numpy as np
from ml_dtypes import bfloat16

import iron
from harness import Bench, Figure
from iron.functional import linear, silu
from iron.tune import sweep, tune

HIDDEN, INTERMEDIATE = 2048, 8192


class SwiGLU(iron.Graph):
    def __init__(self):
        random = np.random.default_rng(0)

        def weight(rows, columns):
            values = random.standard_normal((rows, columns), np.float32) / columns**0.5
            return iron.param(values.astype(bfloat16))

        self.gate, self.up = weight(INTERMEDIATE, HIDDEN), weight(INTERMEDIATE, HIDDEN)
        self.down = weight(HIDDEN, INTERMEDIATE)

    def body(self, x):
        return linear(silu(linear(x, self.gate)) * linear(x, self.up), self.down)


def timed(search, block, shape, rounds):
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        tuning = search(block, {"x": shape})
        seconds.append(time.perf_counter() - start)
    return tuning, Figure.of(seconds)


def predicted(block, profile, shape):
    """The seconds of a real call under `profile`, and its result."""
    block.profile = profile
    version = block.compile(x=shape)
    result = version(np.random.default_rng(1).normal(size=shape).astype(bfloat16)).copy()
    block.profile = None
    return version.npu_time / 1e9, result


def tune_block(bench: Bench, block, name, shape, rounds):
    work = f"a SwiGLU block of {HIDDEN} x {INTERMEDIATE} for {name}"
    tuning, seconds = timed(tune, block, shape, rounds)
    bench.record(f"tuning {work}", seconds, "a minute", 60, at_most=1)
    before, plain = predicted(block, None, shape)
    after, tuned = predicted(block, tuning.profile, shape)
    assert np.array_equal(plain, tuned)
    bench.record(f"predicted time of {work}, tuned", after, "untuned", before, at_most=1)
    return tuning, seconds


def run(bench: Bench):
    block = SwiGLU()
    tuning, seconds = tune_block(bench, block, "one token", (HIDDEN,), rounds=3)
    swept, longer = timed(sweep, block, (HIDDEN,), rounds=1)
    bench.record("tuning it", seconds, "trying every setting", longer)
    bench.record(
        "its predicted time", tuning.after / 1e9, "the best of every setting", swept.after / 1e9
    )
    tune_block(bench, block, "256 tokens", (256, HIDDEN), rounds=1)
