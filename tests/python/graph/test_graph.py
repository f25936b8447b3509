import copy
import gc
import threading
import weakref
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from ml_dtypes import bfloat16

import iron
from aie.helpers.taplib import TensorAccessPattern
from iron import Carried, Scratchpad
from iron.operators import AXPY, Copy, ReLU


def ramp(*shape, dtype=bfloat16):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def graph_of(function, **held):
    class Lambda(iron.Graph):
        def body(self, x, *, n: Scratchpad[np.int32] = 2):
            return function(self, x, n)

    graph = Lambda()
    vars(graph).update(held)
    return graph


def names(recording):
    return [step.op.name for step in recording.steps]


@pytest.mark.parametrize(
    "view",
    [
        lambda x, n: x[1],
        lambda x, n: x[..., -1],
        lambda x, n: x[:, n],
        lambda x, n: x[1:, ::2, 1:4],
        lambda x, n: x[n, 1:3].T,
        lambda x, n: x.transpose(1, 2, 0)[n : n + 2],
        lambda x, n: x.reshape(-1, 5)[2 * n + 1],
        lambda x, n: x[iron.clamp(n - 5, 0)],
        lambda x, n: x[0][:, (n + 7) % 5],
        lambda x, n: x[np.array([2, -3, 2])],
        lambda x, n: x[:, :n],
        lambda x, n: x[..., 1:].reshape(2, 6, 1, 2, 2),
    ],
)
def test_a_view_copies_what_numpy_would(view):
    graph = graph_of(lambda _, x, n: Copy.step(view(x, n)))
    x = ramp(3, 4, 5)
    graph.compile(x=x.shape, check=True)
    assert graph(x).ndim == 1
    np.testing.assert_array_equal(graph.reference(x), view(x, 2))


@pytest.mark.parametrize(
    ("formula", "steps"),
    [
        (lambda x, w: w * x, ["RowwiseMul"]),
        (lambda x, w: x + w[::-1], ["RowwiseAdd"]),
        (lambda x, w: x - x * 2, ["RowwiseMul", "AXPY"]),
        (lambda x, w: 3 - x[0], ["ElementwiseMul", "ElementwiseAdd"]),
        (lambda x, w: np.add(-x, np.float32(1)) / 4, ["RowwiseMul", "RowwiseAdd", "RowwiseMul"]),
        (lambda x, w: x[1, 2:] * w[1:-1], ["ElementwiseMul"]),
    ],
)
def test_arithmetic_is_numpys(formula, steps):
    x, w = ramp(2, 6), ramp(6)
    graph = graph_of(lambda self, x, _: formula(x, self.w), w=iron.param(w))
    np.testing.assert_array_equal(graph(x), formula(x, w).ravel())
    assert names(graph.record(x=x.shape)) == steps


def test_a_pattern_is_a_view():
    tap = TensorAccessPattern((4, 4), 1, [1, 1, 4, 2], [0, 0, 4, 2])
    graph = graph_of(lambda _, x, n: Copy.step(x.at(tap, (2, 2, 2))))
    assert graph(ramp(4, 4)).tolist() == list(range(1, 16, 2))


def test_what_is_not_built_is_named():
    version = graph_of(lambda _, x, n: -x).compile(x=(4,))
    for owner, name in ((version, "image"), (iron.common, "Xclbin")):
        with pytest.raises(NotImplementedError, match=name):
            getattr(owner, name)


def test_a_param_and_its_views_are_one_weight():
    table = ramp(2, 4)
    graph = graph_of(lambda self, x, _: x * self.w[0] + self.w[1], w=iron.param(table))
    version = graph.compile(x=(4,))
    assert np.shares_memory(graph.w, table)
    assert [weight.name for weight in version.recording.weights] == ["w"]
    version.write(graph.w, np.ones((2, 4)))
    assert graph(ramp(4)).numpy().tolist() == [1, 2, 3, 4]
    np.testing.assert_array_equal(table, ramp(2, 4))


def test_the_reference_has_its_own_state():
    def log(self, x, n):
        self.rows[n] = x

    graph = graph_of(log, rows=iron.state((3, 2), np.int32))
    assert graph(np.array([5, 6], np.int32), n=1) is None
    assert (graph.rows.name, graph.rows.host) == ("rows", None)
    graph.reference(np.array([7, 8], np.int32))
    (version,) = graph.versions.values()
    assert version.read(graph.rows).tolist() == [[0, 0], [5, 6], [0, 0]]
    assert graph.rows.host.tolist() == [[0, 0], [0, 0], [7, 8]]
    version.release()
    assert not version.is_loaded
    assert not version.load().read(graph.rows).any()


def test_a_version_casts_and_checks_its_arguments():
    version = graph_of(lambda _, x, n: ReLU.step(x[:n])).compile(x=(4,))
    assert version(np.arange(-1.0, 3.0), n=3)[:3].tolist() == [0, 0, 1]
    with pytest.raises(TypeError, match="needs a value for 'n'"):
        version(ramp(4))
    with pytest.raises(TypeError, match="no per-call value 'm'"):
        version(ramp(4), n=1, m=1)
    with pytest.raises(TypeError, match="must be an integer, not 1.5"):
        version(ramp(4), n=1.5)
    with pytest.raises(ValueError, match=r"takes x as bfloat16\[4\], not bfloat16\[2, 2\]"):
        version(ramp(2, 2), n=1)
    with pytest.raises(TypeError, match="complex128 does not cast"):
        version(np.zeros(4, complex), n=1)
    for n in (-1, 5, 2**70):
        with pytest.raises(IndexError, match="test_graph.py"):
            version(ramp(4), n=n)


class Count(iron.Graph):
    def __init__(self):
        self.squares = iron.weight(np.arange(8, dtype=np.int32) ** 2 % 8)

    def body(self, *, value: "Carried[np.int32]", calls: Carried[np.int32] = 0):
        square = Copy.step(self.squares[value])
        return Copy.step(square), iron.carry(value=square, calls=calls + 1)


def test_carried_values_come_back_ready_for_the_next_call():
    graph = Count()
    output, carry = graph(value=6)
    assert (output.tolist(), dict(carry)) == ([4], {"value": 4, "calls": 1})
    assert dict(graph.reference(**carry)[1]) == {"value": 0, "calls": 2}
    version = graph.compile(feeds=graph.versions[()])
    assert list(iron.CarriedLoop(version, version).run(2, value=3, calls=0)) == [0, 1]
    assert version.read(version.recording.outputs[0]) == 1
    with pytest.raises(ValueError, match="one graph"):
        iron.CarriedLoop(version, Count().compile())


def test_graphs_nest_and_share_their_weights():
    @dataclass
    class Parts:
        inner: iron.Graph

    inner = graph_of(lambda self, x, n: x * self.w, w=iron.param(4))
    outer = graph_of(
        lambda self, x, _: self.parts[0].inner(self.parts[0].inner(x)) + self.bias["b"],
        parts=[Parts(inner)],
        bias={"b": iron.param((4,))},
    )
    with pytest.raises(TypeError, match="load_state_dict"):
        outer.record(x=(4,))
    with pytest.raises(ValueError, match=r"(?s)c is extra.*bias.b is int64.*inner.w is missing"):
        outer.load_state_dict({"bias": {"b": np.arange(4)}, "c": ramp(1)})
    tree = SimpleNamespace(m={"parts.0.inner.w": np.full(4, 2.0), "bias.b": ramp(4)})
    outer.load_state_dict(tree, path="m.")
    assert outer(ramp(4)).tolist() == [0, 5, 10, 15]
    assert [w.name for w in outer.record(x=(4,)).weights] == ["parts.0.inner.w", "bias.b"]
    with pytest.raises(ValueError, match="once"):
        outer.load_state_dict(tree, path="m.")


def test_a_host_step_sees_bounded_reads():
    def body(self, x, n):
        iron.on_host(lambda read, total: total.fill(read.sum()), x[:n] + 1, writes=[self.total])
        return x + self.total

    assert graph_of(body, total=iron.state(4))(ramp(4), n=3).tolist() == [6, 7, 8, 9]


@pytest.mark.parametrize(
    ("body", "error", "text"),
    [
        (lambda _, x, n: 1, TypeError, "returns handles"),
        (lambda _, x, n: x if n == 0 else -x, TypeError, "cannot test it"),
        (lambda _, x, n: np.cos(x), TypeError, "numpy.cos"),
        (lambda _, x, n: x / 0, ValueError, "divided by zero"),
        (lambda _, x, n: x + True, TypeError, "not True"),
        (lambda _, x, n: x[1.5], TypeError, "indexed by integers"),
        (lambda _, x, n: x[..., ...], IndexError, "one ellipsis"),
        (lambda _, x, n: x[::-1], ValueError, "step must be positive"),
        (lambda _, x, n: Copy.step(x[np.array([4])]), IndexError, "outside a table of 4"),
        (lambda _, x, n: AXPY.step(x, x[:2]), ValueError, r"in Lambda, AXPY\(x: bfloat16\[4\]"),
        (lambda _, x, n: AXPY.step(x, x, scalar_factor=n), TypeError, "fixed when it is compiled"),
        (lambda _, x, n: (x + x, iron.carry(n=n)), TypeError, r"carries \[n\]"),
    ],
)
def test_a_wrong_body_is_named(body, error, text):
    with pytest.raises(error, match=text):
        graph_of(body).record(x=(4,))


def test_a_wrong_signature_fails_with_its_class():
    def unannotated(self, *, n): ...
    def floating(self, *, n: Scratchpad[np.float32]): ...

    for body in (
        lambda self, x=1: x,
        lambda self, *x: x,
        lambda self, check: 1,
        unannotated,
        floating,
    ):
        with pytest.raises(TypeError):
            type("Wrong", (iron.Graph,), {"body": body})
    with pytest.raises(TypeError, match="w is a bare array"):
        graph_of(lambda _, x, n: -x, w=ramp(4)).record(x=(4,))


def test_a_dropped_graph_frees_its_weights():
    array = ramp(4).copy()
    graph = graph_of(lambda self, x, _: x * self.w, w=iron.param(array))
    assert copy.copy(graph)(ramp(4)).tolist() == graph(ramp(4)).tolist()
    alive = weakref.ref(array)
    del array, graph
    gc.collect()
    assert alive() is None


def test_threads_take_turns():
    def add(self, x, _):
        self.total[...] = x + self.total

    graph = graph_of(add, total=iron.state(2))
    ones = np.ones(2, bfloat16)
    version = graph.compile(x=(2,))
    threads = [threading.Thread(target=lambda: [graph(ones) for _ in range(25)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert version.read(graph.total).tolist() == [100, 100]


def test_a_profile_comes_from_an_object_or_a_folder(tmp_path):
    profile = iron.Profile()
    profile.add(AXPY, size=np.int64(256), tile_size=64)
    assert list(profile) == [(AXPY, {"size": 256}, {"tile_size": 64})]
    assert profile.make(AXPY, size=256, tile_size=None).tile_size == 64
    graph = graph_of(lambda _, x, n: AXPY.step(x, x), profile=tmp_path)
    with pytest.raises(ValueError, match="npu[12].json"):
        graph.record(x=(256,))
    for device in ("npu1", "npu2"):
        profile.save(tmp_path / f"{device}.json")
    assert graph.record(x=(256,)).steps[0].op.tile_size == 64
    assert graph.record(x=(512,)).steps[0].op.tile_size is None
    assert sorted(path.name for path in tmp_path.iterdir()) == ["npu1.json", "npu2.json"]
