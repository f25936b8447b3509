"""The layers of `iron.functional`, on the device, against their definitions in float32."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import iron
import iron.functional as F

WIDTH = 128


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape).astype(bfloat16)


MATRIX, GAIN, BIAS = normal(1, 64, WIDTH), normal(2, WIDTH), normal(3, WIDTH)
ANGLES = np.stack([np.full((4, 64), 0.6), np.full((4, 64), 0.8)], -1).reshape(4, WIDTH)
W, G, B = (array.astype(np.float32) for array in (MATRIX, GAIN, BIAS))


def rotated(x):
    first, second = np.split(x, 2, -1)
    return np.concatenate([0.6 * first - 0.8 * second, 0.6 * second + 0.8 * first], -1)


def centred(x):
    return (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)


LAYERS = {
    "one row": (1, lambda x, p: F.linear(x, p.matrix), lambda x: x @ W.T),
    "rows and bias": (
        4,
        lambda x, p: F.linear(x, p.matrix, p.bias[:64]),
        lambda x: x @ W.T + B[:64],
    ),
    "matmul": (4, lambda x, p: x @ p.matrix.T, lambda x: x @ W.T),
    "rms_norm": (
        4,
        lambda x, p: F.rms_norm(x, WIDTH, p.gain, 1e-5),
        lambda x: x / np.sqrt((x * x).mean(-1, keepdims=True)) * G,
    ),
    "layer_norm": (
        4,
        lambda x, p: F.layer_norm(x, (WIDTH,), p.gain, p.bias),
        lambda x: centred(x) * G + B,
    ),
    "rope": (4, lambda x, p: F.rope(x, p.angles), rotated),
}


class Layer(iron.Graph):
    def __init__(self, apply):
        self._apply = apply
        self.matrix, self.gain, self.bias = map(iron.param, (MATRIX, GAIN, BIAS))
        self.angles = iron.param(ANGLES.astype(bfloat16))

    def body(self, x):
        return self._apply(x, self)


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_computes_its_definition(name):
    rows, apply, definition = LAYERS[name]
    x = normal(0, rows, WIDTH)
    expected = definition(x.astype(np.float32)).ravel()
    result = np.asarray(Layer(apply)(x), np.float32).ravel()
    np.testing.assert_allclose(result, expected, atol=2**-6 * np.abs(expected).max())


def test_a_norm_covers_only_the_last_axis():
    with pytest.raises(ValueError, match="last axis"):
        Layer(lambda x, _: F.rms_norm(x, (4, WIDTH))).record(x=(4, WIDTH))
