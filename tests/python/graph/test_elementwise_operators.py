"""Each operator against a NumPy version of its definition, on random shapes and tunables."""

import math
import random

import numpy as np
import pytest
from ml_dtypes import bfloat16

import iron
from aie.iron.device import NPU1, NPU2
from aie.utils.verify import compare
from iron.operators import CATALOG

SLOPES = np.array(
    [8192, 7104, 5664, 4128, 2848, 1880, 1192, 752, 462, 290, 174, 104, 61.5, 41.75, 23.25, 0]
)
OFFSETS = np.array(
    [0, 63, 245, 532, 852, 1152, 1408, 1600, 1744, 1840, 1912, 1960, 1992, 2008, 2024, 2048]
)


def rounded(x):
    return np.asarray(x, np.float64).astype(bfloat16).astype(np.float64)


def line(x, piece):
    index = np.where(piece < 0, -piece - 1, piece).astype(int)
    return SLOPES[index] / 8192 * x + np.where(piece < 0, -1, 1) * OFFSETS[index] / 2048


def tanh(x):
    return line(x, np.clip(np.floor(4 * x), -16, 15))


def sigmoid(x):
    x = np.clip(x, -8, 8 - 1 / 32)
    return 0.5 + 0.5 * line(x / 2, np.floor(2 * x))


def gelu_tanh(x):
    root = rounded(math.sqrt(2 / math.pi))
    inner = rounded(x * root + rounded(x * rounded(root * 0.044715)) * rounded(x * x))
    return np.maximum(x, -8) / 2 * (1 + rounded(tanh(inner)))


DEFINITIONS = [
    ("ElementwiseAdd", {}, np.add),
    ("ElementwiseMul", {}, np.multiply),
    ("RowwiseAdd", {}, np.add),
    ("RowwiseMul", {}, np.multiply),
    ("AXPY", {"scalar_factor": 0.3}, lambda a, b: rounded(0.3) * a + b),
    ("ReLU", {}, lambda x: np.maximum(x, 0)),
    ("LeakyReLU", {"alpha": 0.2}, lambda x: np.maximum(x, rounded(0.2) * x)),
    ("Clamp", {"low": -0.7, "high": 1.3}, lambda x: np.clip(x, rounded(-0.7), rounded(1.3))),
    ("SiLU", {}, lambda x: np.maximum(x, -8) * rounded(sigmoid(x))),
    ("Sigmoid", {}, sigmoid),
    ("Tanh", {}, tanh),
    ("GELU", {}, gelu_tanh),
    ("GELU", {"approximate": "none"}, np.vectorize(lambda x: x / 2 * math.erfc(-x / 2**0.5))),
    ("Log", {"offset": 0.25}, lambda x: np.log(np.float32(x + 0.25), dtype=np.float64)),
]


def random_case(name, choose, columns):
    tunables = {"num_aie_columns": choose.randint(1, columns - 1)}
    if tunables["num_aie_columns"] < columns // 2 and name != "SiLU":
        tunables["num_channels"] = choose.randint(1, 2)
    lines = math.prod(tunables.values()) * choose.randint(1, 3)
    if name.startswith("Rowwise"):
        length = choose.randint(1, 300)
        return [(lines, length), (length,)], tunables
    tunables["tile_size"] = 64 * choose.randint(1, 6)
    shape = (lines, tunables["tile_size"])
    if choose.random() < 0.3:
        shape, tunables = (choose.randint(1, 5000),), {}
    return [shape] * (2 if name.startswith(("Elementwise", "AXPY")) else 1), tunables


@pytest.mark.parametrize("device", [NPU1, NPU2])
@pytest.mark.parametrize(("name", "params", "definition"), DEFINITIONS)
def test_matches_its_definition(name, params, definition, device):
    choose = random.Random(f"{name}{device.__name__}")
    for seed in range(3):
        shapes, tunables = random_case(name, choose, device().cols)
        inputs = [np.random.default_rng([seed, len(s)]).normal(0, 3, s) for s in shapes]
        inputs = [np.roll(x, i).astype(bfloat16) for i, x in enumerate(inputs)]
        if name == "Log":
            inputs = [np.exp(inputs[0].astype(np.float32))]

        graph = one_step(name, {**params, **tunables})
        types = {key: (x.shape, x.dtype) for key, x in zip("ab", inputs, strict=False)}
        version = graph.compile(dev=device(), check=True, **types)
        tolerance = version.recording.steps[0].op.resolved(device()).tolerance()
        expected = definition(*(x.astype(np.float64) for x in inputs))
        verdict = compare(version(*inputs), expected.ravel(), tolerance)
        assert verdict, (verdict.detail, shapes, tunables)


def one_step(name, fields):
    class OneStep(iron.Graph):
        def body(self, a, b=None):
            return CATALOG[name].step(*([a] if b is None else [a, b]), **fields)

    return OneStep()
