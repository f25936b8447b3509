"""A graph never runs with an old weight or an old kernel, and a body cannot lose a state."""

import functools
import signal
import threading
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
from ml_dtypes import bfloat16

import aie.utils
import iron
from aie.iron import ExternalFunction
from iron import Carried, Scratchpad
from iron.common import UnaryElementwise
from iron.operators import Copy

ONE = np.ones(64, bfloat16)


def graph_of(function, **held):
    class Lambda(iron.Graph):
        def body(self, x, *, n: Scratchpad[np.int32] = 1):
            return function(self, x, n)

    graph = Lambda()
    vars(graph).update(held)
    return graph


def scale(factor):
    return graph_of(lambda self, x, _: x * self.w, w=iron.param(ONE * factor))


def firsts(graph, version):
    return [float(call(ONE)[0]) for call in (version, graph, graph.reference)]


def test_a_weight_that_was_read_or_written_follows_its_array():
    graph = scale(2)
    version = graph.compile(x=(64,))
    version.read(graph.w)
    graph.w[:] = 3
    assert firsts(graph, version) == [3, 3, 3]
    view = version.read(graph.w)
    graph.w[:] = 4
    assert (firsts(graph, version), view[0]) == ([4, 4, 4], 4)
    view[:] = 5
    del view
    assert firsts(graph, version) == [5, 5, 4]
    graph.w[:] = 6
    assert firsts(graph, version) == [6, 6, 6]


class Plain:
    def __init__(self, w):
        self.w = w


@pytest.mark.parametrize(
    ("held", "place"),
    [
        (lambda w: {"w": w}, "g.w"),
        (lambda w: {"w": iron.weight(w)}, "g.w"),
        (lambda w: {"_w": w}, "g._w"),
        (lambda w: {"_w": np.array(w)}, "g._w"),
        (lambda w: {"a": [{"w": w}]}, "g.a[0]['w']"),
        (lambda w: {"a": (SimpleNamespace(w=w),)}, "g.a[0].w"),
        (lambda w: {"a": Plain(w)}, "g.a.w"),
        (lambda w: {"a": scale(2)}, "g.a.w"),
    ],
)
def test_a_replaced_weight_is_used(held, place):
    graph = graph_of(lambda g, x, _: x * eval(place), **held(iron.param(ONE * 2)))
    version = graph.compile(x=(64,), check=True)
    assert firsts(graph, version) == [2, 2, 2]
    exec(f"{place} = new", {"g": graph, "new": iron.param(ONE * 4)})
    assert firsts(graph, version) == [4, 4, 4]
    assert list(graph.versions.values()) == [version]


def test_layers_can_come_and_go_while_states_stay():
    def body(self, x, _):
        for layer in self.layers:
            x = layer(x)
        self.total += x if self.bias is None else x + self.bias
        return self.total

    graph = graph_of(body, layers=[], bias=None, total=iron.state(64))
    assert graph(ONE)[0] == 1
    graph.layers += [scale(2), scale(3)]
    assert graph(ONE)[0] == 7
    graph.layers[0] = graph.layers[1]
    assert graph(ONE)[0] == 16
    graph.layers.clear()
    assert graph(ONE)[0] == 17
    graph.bias = iron.param(ONE)
    assert graph(ONE)[0] == 19


class Slotted:
    __slots__ = ("w",)


def test_a_weight_is_followed_wherever_the_body_finds_it():
    captured, slotted = iron.param(ONE), Slotted()
    slotted.w, queue = iron.param(ONE), deque([iron.param(ONE)])
    graph = graph_of(lambda g, x, _: x * captured * g.a.w * g.b[0], a=slotted, b=queue)
    version = graph.compile(x=(64,))
    captured = iron.param(ONE * 2)
    assert firsts(graph, version) == [2, 2, 2]
    slotted.w = iron.param(ONE * 3)
    assert firsts(graph, version) == [6, 6, 6]
    queue.appendleft(iron.param(ONE * 5))
    assert firsts(graph, version) == [30, 30, 30]


def test_a_call_follows_the_attributes_that_the_body_read(capsys):
    def body(self, x, _):
        self.runs += 1
        return x * (self.gain * self.more["gain"] * float(self._table[0]))

    graph = graph_of(body, gain=1, more={"gain": 1}, _table=np.ones(2), runs=0)
    assert graph(ONE)[0] == 1
    graph.gain = 2
    assert graph(ONE)[0] == 2
    graph.more["gain"] = 3
    assert graph(ONE)[0] == 6
    graph._table[0] = 5
    assert graph(ONE)[0] == 30
    graph.runs = 0
    assert (graph(ONE)[0], graph.runs, capsys.readouterr().err) == (30, 0, "")


@pytest.mark.parametrize(
    "take",
    [
        lambda w: float(w.item(0)),
        lambda w: float(w.tolist()[0]),
        lambda w: float(np.asarray(w)[0]),
        lambda w: np.array(w),
    ],
)
def test_values_that_numpy_took_from_a_weight_are_taken_again(take):
    graph = graph_of(lambda self, x, _: x * take(self.w), w=iron.param(ONE * 2))
    version = graph.compile(x=(64,))
    graph.w.fill(3)
    assert firsts(graph, version) == [3, 3, 3]


def test_a_large_array_that_the_body_cast_is_followed():
    ones = np.ones(1 << 15, bfloat16)
    graph = graph_of(lambda self, x, _: x * self._w.astype(bfloat16), _w=np.full(ones.size, 2.0))
    assert graph(ones)[-1] == 2
    graph._w[-1] = 3
    assert graph(ones)[-1] == 3


def test_a_call_follows_methods_keys_sets_and_attributes_that_were_missing():
    class Product(iron.Graph):
        def __init__(self):
            self.gains, self.flags = {"on": 1}, set()

        def factor(self):
            return 1

        def body(self, x):
            gain = self.gains.get("on", 3) * (5 if "five" in self.flags else 1)
            return x * (self.factor() * gain * getattr(self, "late", 1))

    graph = Product()
    assert graph(ONE)[0] == 1
    graph.factor = lambda: 2
    assert graph(ONE)[0] == 2
    graph.gains["off"] = graph.gains.pop("on")
    assert graph(ONE)[0] == 6
    graph.flags.add("five")
    assert graph(ONE)[0] == 30
    graph.late = 7
    assert graph(ONE)[0] == 210


def test_a_captured_array_and_a_weight_in_a_partial_are_followed():
    bare, weights = ONE * 2, [iron.param(ONE)]
    times = functools.partial(lambda held, x: x * held[0], weights)
    graph = graph_of(lambda _, x, n: times(x) * bare)
    version = graph.compile(x=(64,))
    bare = ONE * 3
    assert firsts(graph, version) == [3, 3, 3]
    weights[0] = iron.param(ONE * 5)
    assert firsts(graph, version) == [15, 15, 15]


def test_a_compiled_version_keeps_its_numbers_and_says_so(capsys):
    graph = graph_of(lambda self, x, _: x * self.gain, gain=2)
    version = graph.compile(x=(64,))
    graph.gain = 3
    assert (version(ONE)[0], capsys.readouterr().err) == (2, "")
    assert graph(ONE)[0] == graph(ONE)[0] == 2
    assert capsys.readouterr().err.count("self.gain has changed") == 1
    graph.compile(x=(64,))
    assert graph(ONE)[0] == 3


def test_a_total_that_is_no_state_is_not_lost_in_silence(capsys):
    total = iron.state(64)

    def captured(_, x, n):
        nonlocal total
        total = total + x

    def from_zero(self, x, _):
        self.total += x

    def from_none(self, x, _):
        self.total = x + x if self.total is None else self.total + x

    def in_a_list(self, x, _):
        self.totals[0] += x

    def from_each_call(self, x, _):
        self.total = 0
        self.total += x
        return self.total

    assert graph_of(from_each_call, total=0)(ONE)[0] == 1 and capsys.readouterr().err == ""
    with pytest.raises(TypeError, match="cannot rebind total; update it in place"):
        graph_of(captured)(ONE)
    with pytest.raises(TypeError, match="cannot rebind self.total; .* belongs in an iron.state"):
        graph_of(from_zero, total=0)(ONE)
    graph_of(from_none, total=None)(ONE)
    assert "every call finds self.total None" in capsys.readouterr().err
    graph_of(in_a_list, totals=[0])(ONE)
    assert "every call finds self.totals[...] 0" in capsys.readouterr().err


def test_other_changes_record_nothing_again():
    runs = []
    graph = graph_of(lambda self, x, _: runs.append(1) or x * self.w, w=iron.param(ONE))
    graph._last, graph.log = None, []
    for count in range(3):
        graph._last, graph.count = graph(ONE).copy(), count
        graph.log.append(count)
    assert len(runs) == 1


@pytest.mark.parametrize(
    "derive",
    [
        lambda w: w[::-1],
        lambda w: w.astype(np.float32).astype(bfloat16),
        lambda w: iron.param(ONE * 0) + w,
        lambda w: np.concatenate([w[32:], w[:32]]),
        lambda w: float(w[3]),
        lambda w: float(w.max()),
    ],
)
def test_what_numpy_made_from_a_weight_follows_it(derive):
    graph = graph_of(lambda self, x, _: x * derive(self.w), w=iron.param(ONE * 2))
    version = graph.compile(x=(64,))
    assert firsts(graph, version) == [2, 2, 2]
    graph.w[:] = 4
    assert firsts(graph, version) == [4, 4, 4]


def test_a_loop_follows_a_replaced_weight():
    class Follow(iron.Graph):
        def body(self, *, node: Carried[np.int32]):
            after = Copy.step(self.links[node])
            return Copy.step(after), iron.carry(node=after)

    graph = Follow()
    graph.links = iron.weight(np.int32([1, 2, 0]))
    hop, seen = graph.compile(), []
    for _ in iron.CarriedLoop(hop, hop).run(2, node=0):
        seen.append(int(hop.read(hop.recording.outputs[0])))
        graph.links = iron.weight(np.int32([0, 0, 1]))
    assert seen == [2, 1]


def test_an_edited_kernel_is_built_again(tmp_path):
    path = tmp_path / "k.cc"

    class Fill(UnaryElementwise):
        def kernel(self):
            types = [self.x.obj_type, self.y.obj_type]
            return ExternalFunction("k", source_file=path, arg_types=types)

    graph, op = graph_of(lambda _, x, n: Fill.step(x)), Fill(size=64)
    x, y = (aie.utils.DEFAULT_TENSOR_CLASS(ONE.copy()) for _ in "xy")
    for bits in (1, 2):
        path.write_text(f'extern "C" void k(void *, void *y) {{ *(short *)y = {bits}; }}')
        op(x, y)
        assert graph(ONE).view(np.int16)[0] == y.numpy().view(np.int16)[0] == bits


def update(total, x, n):
    total += x
    total *= 3
    total[n] -= x[0]
    total[:, ::2] /= 2
    total[:n] += x[:n]
    row = total[0]
    row += 1
    return total


def test_in_place_operators_change_a_state_as_numpy_would():
    def body(self, x, n):
        self.total = update(self.total, x, n)
        return self.total

    graph = graph_of(body, total=iron.state((3, 4)))
    x, total = np.arange(12).reshape(3, 4).astype(bfloat16), np.zeros((3, 4), bfloat16)
    for n in (1, 2):
        update(total, x, n)
        np.testing.assert_array_equal(graph(x, n=n), total.ravel())
        np.testing.assert_array_equal(graph.reference(x, n=n), total)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("g.a = g.a + x", "cannot rebind self.a; update it in place"),
        ("g.a, g.b = g.b, g.a", "cannot rebind self.a"),
        ("g.a = None", "cannot rebind self.a"),
        ("g.more[0] = g.more[0] + x", r"cannot rebind self.more\[0\]"),
        ("g.w = g.w * 2", "cannot rebind self.w; a weight is read-only"),
        ("g.w += x", "cannot change a weight"),
        ("g.w[:] = 0", "cannot change a weight"),
        ("g.table += x", "cannot rebind self.table"),
    ],
)
def test_rebinding_is_refused_and_loses_nothing(statement, cause):
    held = {"a": iron.state(64), "b": iron.state(64), "more": [iron.state(64)]}
    held |= {"w": iron.param(ONE.copy()), "table": iron.weight(ONE)}
    graph, first = graph_of(lambda g, x, _: exec(statement), **held), held["more"][0]
    with pytest.raises(TypeError, match=cause):
        graph(ONE)
    assert all(getattr(graph, name) is value for name, value in held.items())
    assert graph.more[0] is first and np.array_equal(graph.w, ONE)


def test_a_body_may_make_a_state_for_each_shape():
    def body(self, x, _):
        self.total = iron.state(x.shape)
        self.total += x
        return self.total

    graph = graph_of(body)
    assert [graph(ONE[:size])[0] for size in (2, 4, 2, 4)] == [1, 1, 2, 2]


def test_weights_are_not_narrowed_in_silence():
    graph = graph_of(lambda *_: None, w=iron.param(2, dtype=np.int8))
    with pytest.raises(ValueError, match="w has values that int8 cannot hold"):
        graph.load_state_dict({"w": np.array([1, 300])})


def test_ids_in_a_weight_are_checked_at_each_call():
    graph = graph_of(lambda g, x, _: Copy.step(x[g.ids]), ids=iron.weight(np.int32([1, 0])))
    table = np.arange(4, dtype=np.int32).reshape(2, 2)
    assert graph(table).tolist() == [2, 3, 0, 1]
    graph.ids.array[0] = 2
    with pytest.raises(IndexError, match="outside a table of 2"):
        graph(table)


def test_compiling_a_version_does_not_visit_the_others(monkeypatch):
    graph = scale(2)
    versions = [graph.compile(x=(rows, 64)) for rows in (2, 3, 2)]
    assert list(graph.versions.values()) == versions[1:]
    monkeypatch.setattr("ironsand._core.Graph.versions", None)
    assert graph.compile(x=(4, 64))(np.ones((4, 64)))[0] == 2


def test_ctrl_c_ends_a_reference():
    class Interrupted(Exception):
        pass

    def interrupt(*_):
        raise Interrupted

    def body(self, x, _):
        for _ in range(2000):
            x = x + x
        self.done += 1

    graph = graph_of(body, done=iron.state(2))
    x = np.zeros(1 << 18, bfloat16)
    # This records it, and stops at the first step.
    with pytest.raises(TypeError, match="no per-call value"):
        graph.reference(x, unknown=0)
    before = signal.signal(signal.SIGINT, interrupt)
    try:
        with pytest.raises(Interrupted):
            threading.Timer(0.05, signal.raise_signal, (signal.SIGINT,)).start()
            graph.reference(x)
    finally:
        signal.signal(signal.SIGINT, before)
    assert graph.done.host is None
