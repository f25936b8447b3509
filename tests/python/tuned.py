"""What the tuner's tests tune. Other processes import it too."""

import numpy as np
from ml_dtypes import bfloat16

import iron
from aie.iron import In, Out, Worker
from aie.iron.controlflow import range_
from aie.utils.compile.jit.params import param, tunable, widths
from iron import Scratchpad
from iron.common import Built, Operator
from iron.operators import GEMV, SiLU


class Gate(iron.Graph):
    def __init__(self):
        weights = np.random.default_rng(0).normal(size=(2, 1024, 256)).astype(bfloat16)
        self.gate, self.up = map(iron.param, weights)

    def body(self, x):
        return SiLU.step(GEMV.step(self.gate, x)) * GEMV.step(self.up, x)


class Head(iron.Graph):
    def body(self, x, *, n: Scratchpad[np.int32]):
        return SiLU.step(x[:n])


class Double(Operator):
    """Its `spare` has no domain. It refuses 8 columns, and is wrong with 2."""

    rows: int = param()
    columns: int = tunable(default=1, domain=widths)
    shape: tuple = tunable(default=(1, 256), domain=[(1, 256), (256, 1)])
    spare: int = tunable(default=3)

    x = In(rows, 256, dtype=np.int32, obj_shape=(256,), per=(columns,))
    y = Out(like=x, dtype=np.int32, obj_shape=(256,), per=(columns,))

    def compatible(self):
        if self.columns == 8:
            raise ValueError("8 is too wide")

    def build(self):
        def core(source, target):
            row, result = source.acquire(1), target.acquire(1)
            for i in range_(256):
                result[i] = row[i] * (3 if self.columns == 2 else 2)
            source.release(1)
            target.release(1)

        lanes = zip(self.x.fifos(), self.y.fifos(), strict=True)
        return Built([Worker(core, list(lane)) for lane in lanes])


def narrow():
    """One core for each product: any model must find something faster."""
    profile = iron.Profile()
    profile.add(GEMV, num_aie_columns=1)
    return profile
