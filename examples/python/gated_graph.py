"""A graph with a weight, a state and a per-call bound, checked step by step."""

import numpy as np
from ml_dtypes import bfloat16

import iron
from aie.utils.verify import Tolerance, compare
from iron import Scratchpad
from iron.functional import silu


class GatedLog(iron.Graph):
    """Gates the first `rows` rows of x, and keeps the last of them in a log."""

    def __init__(self, gain):
        self.gain = iron.param(gain)
        self.log = iron.state((8, len(gain)))

    def body(self, x, *, rows: Scratchpad[np.int32], entry: Scratchpad[np.int32] = 0):
        gated = silu(x[:rows]) * self.gain
        self.log[entry] = gated[rows - 1]
        return gated


random = np.random.default_rng(7)
graph = GatedLog(random.uniform(0.5, 2, 128).astype(bfloat16))
version = graph.compile(x=(32, 128), check=True)
for step in version.recording.steps:
    print(step.op.resolved().name, [slot.name for slot in step.slots])

for entry, rows in enumerate((5, 32, 1)):
    x = random.normal(size=(32, 128)).astype(bfloat16)
    gated = graph(x, rows=rows, entry=entry).reshape(32, 128)[:rows]
    verdict = compare(gated, graph.reference(x, rows=rows, entry=entry), Tolerance.bf16_ulps(2))
    assert verdict, verdict.detail

assert compare(version.read(graph.log), graph.log.host, Tolerance.bf16_ulps(2))
print("PASS!")
