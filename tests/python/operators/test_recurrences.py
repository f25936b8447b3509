"""The operators that carry a state from row to row, against NumPy."""

import numpy as np
import pytest

import iron
from aie.utils.verify import compare
from iron import operators as ops
from on_device import check, normal, pick, run, upto, wide


def test_depthwise_conv1d(rng, columns):
    rows, channels = upto(rng, 40), pick(rng, 32, 96, 1024, upto(rng, 70))
    op = ops.DepthwiseConv1d(rows=rows, channels=channels, num_aie_columns=upto(rng, columns))
    x, weight = normal(rng, rows, channels), normal(rng, 5, channels)
    padded = np.pad(wide(x), [(4, 0), (0, 0)])
    expected = sum(wide(weight[j]) * padded[j : j + rows] for j in range(5))
    check(op, [x, weight], expected)
    valid = upto(rng, rows, 0)
    x[valid:] = np.nan
    check(op, [x, weight], expected[:valid], np.s_[:valid], valid=valid)


def scan_inputs(rng, rows, heads, head_dim, size, groups):
    head = rng.uniform([-4, -16, 0], [0, -0.5, 2], (heads, 3)).astype(np.float32)
    state = rng.normal(size=(heads, head_dim, size)).astype(np.float32)
    xbc = normal(rng, rows, heads * head_dim + 2 * groups * size)
    return [xbc, normal(rng, rows, heads), head, state]


def scanned(xbc, dt, head, state):
    heads, head_dim, size = state.shape
    (bias, rate, skip), state = wide(head).T[..., None], wide(state)
    y = np.zeros((len(xbc), heads, head_dim))
    for t, row in enumerate(wide(xbc)):
        x, shared = row[: y[t].size].reshape(heads, -1), row[y[t].size :].reshape(2, -1, size)
        b, c = np.repeat(shared, heads // shared.shape[1], axis=1)
        step = np.logaddexp(0, wide(dt[t, :, None]) + bias)
        state = np.exp(step * rate)[..., None] * state + np.einsum("hp,hn->hpn", step * x, b)
        y[t] = np.einsum("hpn,hn->hp", state, c) + skip * x
    return y.reshape(len(xbc), heads * head_dim), state


def test_selective_scan(rng, columns):
    rows, groups = pick(rng, 1, 7, 48), upto(rng, 2)
    heads, head_dim, size = groups * upto(rng, 3), pick(rng, 2, 16, 64), pick(rng, 6, 16, 128)
    op = ops.SelectiveScan(
        rows=rows, heads=heads, head_dim=head_dim, state_size=size, groups=groups
    )
    inputs = scan_inputs(rng, rows, heads, head_dim, size, groups)
    for values in ({}, {"valid": upto(rng, rows)}, {"valid": 0}):
        valid = values.get("valid", rows)
        inputs[0][valid:] = inputs[1][valid:] = np.nan
        expected = scanned(inputs[0][:valid], inputs[1][:valid], *inputs[2:])
        for y, final in (run(op, *inputs, **values), op.reference(*inputs, **values)):
            assert compare(y[:valid], expected[0].astype(y.dtype), op.tolerance())
            np.testing.assert_allclose(final, expected[1], rtol=1e-4, atol=1e-5)


def test_a_scan_in_two_calls_gives_the_bits_of_one():
    xbc, dt, head, state = scan_inputs(np.random.default_rng(0), 6, 4, 8, 16, 2)

    class Mixer(iron.Graph):
        def __init__(self):
            self.head = iron.param(head)
            self.state = iron.state(state.shape, dtype=np.float32)

        def body(self, xbc, dt):
            y, final = ops.SelectiveScan.step(xbc, dt, self.head, self.state, groups=2)
            ops.Copy.step(final, self.state)
            return y

    whole, mixer = Mixer()(xbc, dt).numpy(), Mixer()
    first = mixer(xbc[:5], dt[:5]).numpy().copy()
    assert np.array_equal(np.hstack([first, mixer(xbc[5], dt[5]).numpy()]), whole)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"groups": 3}, "heads must be a multiple of 3"),
        ({"head_dim": 3}, "head_dim must be a multiple of 2"),
        ({"width": 50}, "a row of xbc"),
        ({"columns": 3}, "columns must divide"),
    ],
)
def test_a_scan_names_what_it_refuses(changes, cause):
    with pytest.raises(ValueError, match=cause):
        ops.SelectiveScan(**{"rows": 2, "heads": 4, "head_dim": 8, "state_size": 8} | changes)
