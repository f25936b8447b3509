"""Bodies written as NumPy code give what NumPy gives, with every step checked and sanitized."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import iron
import iron.functional as F
from aie.iron.device import from_name
from iron import Scratchpad


@pytest.fixture(autouse=True)
def strict_sanitizer(monkeypatch):
    monkeypatch.setenv("IRONSAND_SANITIZE", "1")
    monkeypatch.setenv("IRONSAND_STRICT", "1")


def normal(seed, shape):
    return np.random.default_rng(seed).standard_normal(shape).astype(bfloat16)


def graph_of(function):
    class Function(iron.Graph):
        def body(self, x, y):
            return function(x, y)

    return Function()


def softmax(x, _):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


CASES = {
    "sum of all": ((5, 7), (1,), lambda x, _: x.sum()),
    "sum of long rows": ((3, 9000), (1,), lambda x, _: np.sum(x, axis=1)),
    "mean of columns": ((6, 10), (1,), lambda x, _: x.mean(0)),
    "max of two axes": ((3, 4, 5), (1,), lambda x, _: np.max(x, (0, 2), keepdims=True)),
    "max of negatives": ((3, 21), (1,), lambda x, _: (-(x**2) - 1).max(-1)),
    "softmax": ((5, 70), (1,), softmax),
    "less the mean": ((4, 64), (1,), lambda x, _: x - x.mean()),
    "root": ((3, 11), (1,), lambda x, _: np.sqrt(np.square(x)) + (x * x) ** 0.5),
    "quotient": ((4, 16), (4, 16), lambda x, y: x / y),
    "over a row": ((4, 16), (16,), lambda x, y: x / y),
    "a row over": ((4, 16), (1, 16), lambda x, y: y / x),
    "a number over": ((4, 16), (1,), lambda x, _: 2 / x),
    "powers": ((4, 16), (16,), lambda x, y: x**3 + 2**x + (x * x + 1) ** y),
    "outer": ((5, 1), (1, 6), lambda x, y: x * y),
    "middle axis": ((2, 3, 8), (2, 1, 8), lambda x, y: y - x),
    "broadcast_to": ((3, 1), (1,), lambda x, _: np.broadcast_to(x, (2, 3, 4)) + 1),
    "views": ((6, 8), (8, 6), lambda x, y: x[::2, 1:4] + y.T[3:, :3]),
    "reshaped view": ((6, 8), (48,), lambda x, y: x.T.reshape(-1) * y),
    "concatenate": ((3, 5), (2, 5), lambda x, y: np.concatenate([x, y, x])),
    "concatenate columns": ((3, 5), (4, 3), lambda x, y: np.concatenate((x, y.T), axis=-1)),
    "x @ W": ((2, 5, 24), (24, 12), lambda x, y: x @ y),
    "vector @ W": ((24,), (24, 12), lambda x, y: x @ y),
    "W.T @ vector": ((24, 12), (24,), lambda x, y: x.T @ y),
    "dot": ((24,), (24,), lambda x, y: x @ y),
    "batches @ vector": ((2, 3, 24), (24,), lambda x, y: x @ y),
    "vector @ batches": ((8,), (2, 8, 5), lambda x, y: x @ y),
    "batches": ((2, 1, 5, 8), (3, 8, 6), lambda x, y: x @ y),
    "scores": ((2, 5, 8), (2, 7, 8), lambda x, y: x @ y.transpose(0, 2, 1)),
}


@pytest.mark.parametrize("name", CASES)
def test_a_body_agrees_with_numpy(name):
    first, second, function = CASES[name]
    x, y = normal(1, first), normal(2, second)
    expected = function(np.float32(x), np.float32(y))
    graph = graph_of(function)
    device = from_name("npu1" if len(name) % 2 else "npu2", n_cols=None)
    actual = graph.compile(x=first, y=second, check=True, dev=device)(x, y)
    assert graph.reference(x, y).shape == expected.shape
    np.testing.assert_allclose(np.float32(actual), expected.ravel(), rtol=0.03, atol=0.03)


@pytest.mark.parametrize("source", [bfloat16, np.float32, np.int8, np.uint16, np.int32])
def test_astype_agrees_with_numpy(source):
    values = np.abs(np.float32(normal(3, 37)) * 30).clip(0, 127).astype(source)
    values[::3] *= source(1) if source is np.uint16 else source(-1)
    for target in (bfloat16, np.float32, np.int16, np.int32):
        graph = graph_of(lambda x, _, target=target: x.astype(target))
        version = graph.compile(x=((37,), source), y=(2,), check=True)
        actual = version(values, normal(0, 2))
        assert actual.dtype == target and np.array_equal(actual, values.astype(target))


def test_special_values_follow_numpy():
    special = [0.0, -0.0, 1, -1, 0.5, -2, 3, -2.5, np.inf, -np.inf, np.nan, 200]
    x, y = (np.array(side, bfloat16) for side in np.meshgrid(special, special))
    for function in (np.power, np.divide, lambda x, _: np.exp(x), lambda x, _: x.max(0)):
        with np.errstate(all="ignore"):
            expected = function(np.float64(x), np.float64(y)).astype(bfloat16)
        np.testing.assert_array_equal(
            np.float32(graph_of(function)(x, y)), np.float32(expected).ravel()
        )


def test_bounds_pass_through():
    class Pooled(iron.Graph):
        def body(self, x, w, *, n: Scratchpad[np.int32]):
            used = x[:n]
            joined = F.concatenate([used - used.max(1, keepdims=True), used @ w], 1)
            return joined.mean(0), used.sum()

    x, w = normal(4, (9, 16)), normal(5, (16, 8))
    version = Pooled().compile(x=x.shape, w=w.shape, check=True)
    for n in (9, 4, 1):
        x[n:] = np.nan
        used = np.float32(x[:n])
        joined = np.concatenate([used - used.max(1, keepdims=True), used @ np.float32(w)], 1)
        for actual, expected in zip(version(x, w, n=n), (joined.mean(0), used.sum()), strict=True):
            np.testing.assert_allclose(np.float32(actual), expected, rtol=0.02, atol=0.03)


@pytest.mark.parametrize("rows", [1, 5])
def test_a_product_with_4_bit_weights_is_that_of_their_values(rows):
    weight, x, bias = normal(6, (70, 100)), normal(7, (rows, 100)), normal(8, 70)
    blocks = F.quantize_q4(weight)
    values = F.dequantize_q4(blocks, weight.shape)
    # Sixteen even levels over the range of 32 normal samples leave an error of about 0.08.
    assert blocks.shape == (3, 4, 640) and 0.05 < np.std(values - np.float32(weight)) < 0.08
    graph = graph_of(lambda x, y: F.linear_q4(x, blocks, 70, y))
    actual = graph.compile(x=x.shape, y=(70,), check=True)(x, bias)
    expected = np.float32(x) @ values.T + np.float32(bias)
    np.testing.assert_allclose(np.float32(actual), expected.ravel(), rtol=0.02, atol=0.1)


def test_weights_that_already_have_sixteen_levels_lose_nothing():
    weight = np.random.default_rng(9).permuted(np.tile(np.arange(16) / 4 - 1, (40, 2)), axis=1)
    assert np.array_equal(F.dequantize_q4(F.quantize_q4(weight), (40, 32)), weight)
    weight[3, 4] = np.inf
    with pytest.raises(ValueError, match=r"\(3, 4\) is inf"):
        F.quantize_q4(weight)


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x, y: x + y, TypeError, "do not broadcast"),
        (lambda x, y: x @ y, ValueError, "cannot be multiplied"),
        (lambda x, _: x.sum(2), IndexError, "has no axis 2"),
        (lambda x, _: x.sum((0, -2)), ValueError, "given twice"),
        (lambda x, _: x.sum(dtype=np.float32), NotImplementedError, "dtype"),
        (lambda x, _: x.astype(np.float64), ValueError, "not float64"),
        (lambda x, y: np.concatenate([x, y], 1), TypeError, "only in the length of axis 1"),
        (lambda x, _: np.sin(x), TypeError, "numpy.sin"),
        (lambda x, _: F.linear_q4(x, np.zeros((1, 2, 640), np.uint8), 8), ValueError, "1 by 1"),
    ],
)
def test_a_mistake_is_named(function, error, message):
    with pytest.raises(error, match=message):
        graph_of(function).record(x=(4, 6), y=(5, 3))
