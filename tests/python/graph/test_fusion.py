"""Each kind of fusion, and packing, against the same steps run apart."""

import copy
import json

import numpy as np
import pytest
from ml_dtypes import bfloat16

import iron
import ironsand
from aie.iron.device import NPU1
from aie.utils.benchmark import run_interleaved
from iron import FusionKind, Profile, Scratchpad
from iron.common.graph.fold import fold_candidates
from iron.common.graph.fusion import candidates, fusions
from iron.operators import GEMV, MHA, Copy, ElementwiseAdd, ElementwiseMul, ReLU, RMSNorm, SiLU
from tuned import Double

STREAM, STAGED, FOLD, PACK, MERGE = FusionKind
GATE_EDGES = [(0, "C", 2, "x"), (1, "C", 3, "b"), (2, "y", 3, "a")]
RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape).astype(bfloat16)


def graph_of(function):
    return type("Small", (iron.Graph,), {"body": function})()


def fusing(kind, classes, edges=()):
    profile = Profile()
    profile.add_fusion(kind, [x if isinstance(x, tuple) else (x, {}) for x in classes], edges)
    return profile


def packing(*members):
    profile = Profile()
    profile.add_packing([x if isinstance(x, tuple) else (x, {}) for x in members])
    return profile


def outputs_of(version, inputs, values):
    results = version(*inputs.values(), **values)
    return [np.array(x) for x in (results if isinstance(results, tuple) else [results])]


def same_and_faster(graph, profile, inputs, values=None, used=None, **options):
    """The version under the profile. Its third call is a replay, if it can have one."""
    shapes = {name: (x.shape, x.dtype) for name, x in inputs.items()}
    twin = copy.copy(graph)
    twin.profile = profile
    apart, together = (each.compile(**shapes, **options) for each in (graph, twin))
    for _ in range(3):
        pairs = [outputs_of(version, inputs, values or {}) for version in (apart, together)]
        for expected, actual in zip(*pairs, strict=True):
            assert expected[:used].any() and expected[:used].tobytes() == actual[:used].tobytes()
    assert together.npu_time < apart.npu_time
    return together


def planned(version):
    return [(step.fusion, step.steps) for step in version.plan.steps]


class Gate(iron.Graph):
    def __init__(self):
        self.gate, self.up = (iron.param(normal(512, 256)) for _ in range(2))

    def body(self, x):
        gate, up = GEMV.step(self.gate, x), GEMV.step(self.up, x)
        return SiLU.step(gate) * up


@pytest.fixture(autouse=True)
def strict(monkeypatch):
    monkeypatch.setenv("IRONSAND_STRICT", "1")


@pytest.mark.parametrize("dev", [None, NPU1()])
@pytest.mark.parametrize("sanitize", ["0", "1"])
def test_a_stream_of_four_takes_every_core(dev, sanitize, monkeypatch):
    monkeypatch.setenv("IRONSAND_SANITIZE", sanitize)
    profile = fusing(STREAM, [GEMV, GEMV, SiLU, ElementwiseMul], GATE_EDGES)
    version = same_and_faster(Gate(), profile, {"x": normal(256)}, dev=dev)
    assert planned(version) == [(STREAM, (0, 1, 2, 3))] and version.scratch_bytes == 0
    assert version.plan.steps[0].as_mlir().count("aie.core(") == (16 if dev else 32)
    assert len(version.recording.steps) == 4


def test_candidates_and_the_ones_that_a_profile_names():
    recording = Gate().record(x=(256,))
    found = candidates(recording)
    assert [x.steps for x in found] == [(0, 1, 2, 3), (1, 2, 3), (2, 3)]
    assert found[0] == (STREAM, (0, 1, 2, 3), tuple(GATE_EDGES))
    assert [x.steps for x in candidates(recording, [PACK])] == [(0, 1), (1, 2)]
    assert [x.steps for x in fold_candidates(recording)] == [(0, 2), (0, 2, 3), (1, 3), (2, 3)]
    profile = fusing(STREAM, [SiLU, (ElementwiseMul, {"size": 512})], [(0, "y", 1, "a")])
    assert fusions(recording, profile) == (found[2],)
    assert fusions(recording, fusing(STREAM, [SiLU, ElementwiseMul], [(0, "y", 1, "b")])) == ()


def test_what_others_read_stays_in_memory():
    def returned(self, x):
        middle = ReLU.step(x)
        return middle, SiLU.step(middle)

    def sliced(self, x):
        return SiLU.step(ReLU.step(x)[:128])

    def paused(self, x):
        middle = ReLU.step(x)
        iron.on_host(lambda _: None, x)
        return SiLU.step(middle)

    for body in (returned, sliced, paused):
        assert candidates(graph_of(body).record(x=(256,)), [STREAM, STAGED, FOLD]) == ()


def test_an_edge_may_have_two_readers():
    def body(self, x):
        middle = ReLU.step(x)
        return SiLU.step(middle) * middle

    edges = [(0, "y", 1, "x"), (0, "y", 2, "b"), (1, "y", 2, "a")]
    profile = fusing(STREAM, [(ReLU, {}, {"tile_size": 64}), SiLU, ElementwiseMul], edges)
    same_and_faster(graph_of(body), profile, {"x": normal(2048)})


@pytest.mark.parametrize("kind", [STREAM, FOLD])
@pytest.mark.parametrize("count", [1, 700, 2048])
def test_both_sides_may_follow_one_bound(kind, count):
    def body(self, x, y, *, n: Scratchpad[np.int32]):
        return SiLU.step(x[:n], tile_size=64) * y[:n]

    profile = fusing(kind, [SiLU, ElementwiseMul], [(0, "y", 1, "a")])
    inputs = {"x": normal(2048), "y": normal(2048)}
    same_and_faster(graph_of(body), profile, inputs, {"n": count}, used=count)


@pytest.mark.parametrize(
    ("first", "second"),
    [((4, 64), (1, 1024)), ((4, 128), (2, 64)), ((1, 1024), (4, 64)), ((2, 64), (2, 256))],
)
def test_staged_lanes_join_and_split(first, second):
    def body(self, x):
        middle = ReLU.step(x, num_aie_columns=first[0], tile_size=first[1])
        return SiLU.step(middle, num_aie_columns=second[0], tile_size=second[1])

    graph = graph_of(body)
    assert [x.kind for x in candidates(graph.record(x=(1024,)))] == [STAGED]
    same_and_faster(graph, fusing(STAGED, [ReLU, SiLU], [(0, "y", 1, "x")]), {"x": normal(1024)})


def test_eight_lanes_join_in_two_levels(monkeypatch, capfd):
    monkeypatch.delenv("IRONSAND_STRICT")
    weight = iron.param(normal(256, 64))
    graph = graph_of(lambda self, x: RMSNorm.step(GEMV.step(weight, x, num_aie_columns=8)))
    profile = fusing(STAGED, [GEMV, RMSNorm], [(0, "C", 1, "x")])
    version = same_and_faster(graph, profile, {"x": normal(64)})
    assert version.plan.steps[0].as_mlir().count("aie.objectfifo.link") == 3
    assert "from one link into another" in capfd.readouterr().err


def test_folds_move_past_other_steps_and_bring_an_input():
    gemv = (GEMV, {}, {"num_aie_columns": 2})
    profile = fusing(FOLD, [gemv, SiLU], [(0, "C", 1, "x")])
    profile.add_fusion(FOLD, [gemv, (ElementwiseMul, {})], [(0, "C", 1, "b")])
    version = same_and_faster(Gate(), profile, {"x": normal(256)})
    assert planned(version) == [(FOLD, (0, 2)), (FOLD, (1, 3))]
    assert all(step.as_mlir().count("aie.core(") == 2 for step in version.plan.steps)


def test_a_fold_waits_for_its_other_input():
    graph = graph_of(lambda self, x: SiLU.step(x) * ReLU.step(x))
    profile = fusing(FOLD, [SiLU, ElementwiseMul], [(0, "y", 1, "a")])
    version = same_and_faster(graph, profile, {"x": normal(256)})
    assert planned(version) == [(None, (1,)), (FOLD, (0, 2))]


def test_a_chain_folds_if_the_core_has_streams_for_it():
    graph = graph_of(lambda self, x, y: ReLU.step(SiLU.step(x) * y) + y)
    found = fold_candidates(graph.record(x=(256,), y=(256,)))
    assert [x.steps for x in found] == [(0, 1), (0, 1, 2), (1, 2), (2, 3)]
    profile = fusing(FOLD, [SiLU, ElementwiseMul, ReLU], [(0, "y", 1, "a"), (1, "y", 2, "x")])
    version = same_and_faster(graph, profile, {"x": normal(256), "y": normal(256)})
    assert planned(version) == [(FOLD, (0, 1, 2)), (None, (3,))]


def test_a_residual_waits_for_a_norm_and_a_product():
    weight, narrow = iron.param(normal(512, 512)), {"num_aie_columns": 2, "tile_size": 64}

    def body(self, x):
        kept = ReLU.step(x, **narrow)
        product = GEMV.step(weight, RMSNorm.step(kept), num_aie_columns=2)
        return ElementwiseAdd.step(product, kept, **narrow)

    edges = [(0, "y", 1, "x"), (1, "y", 2, "B"), (2, "C", 3, "a"), (0, "y", 3, "b")]
    profile = fusing(STAGED, [ReLU, RMSNorm, GEMV, ElementwiseAdd], edges)
    same_and_faster(graph_of(body), profile, {"x": normal(512)})


@pytest.mark.parametrize("kind", FusionKind)
def test_operators_of_your_own_fuse(kind):
    def body(self, x):
        first = Double.step(x)
        return (first, Double.step(x)) if kind is PACK else Double.step(first)

    edges = [] if kind in (PACK, MERGE) else [(0, "y", 1, "x")]
    graph, profile = graph_of(body), fusing(kind, [Double, Double], edges)
    x = np.arange(1024, dtype=np.int32).reshape(4, 256)
    graph.profile = profile
    version = graph.compile(x=(x.shape, x.dtype))
    assert planned(version) == [(kind, (0, 1))]
    for result in outputs_of(version, {"x": x}, {}):
        assert np.array_equal(result, x.ravel() * (2 if kind is PACK else 4))


class Layer(iron.Graph):
    """Its two norms are one design with two weights, and its attention has a moving bound."""

    def __init__(self):
        self.gains = [iron.param(normal(64)) for _ in range(2)]
        self.cache = iron.state((1, 64, 64))

    def body(self, x, *, at: Scratchpad[np.int32]):
        query = RMSNorm.step(RMSNorm.step(x, weight=self.gains[0]), weight=self.gains[1])
        self.cache[0, at] = query
        seen = self.cache[:, : at + 1]
        return MHA.step(query.reshape(1, 1, 64), seen, seen).reshape(64) + x


def test_a_merge_runs_its_steps_in_turn():
    profile = fusing(MERGE, [RMSNorm, RMSNorm, Copy, MHA])
    version = same_and_faster(Layer(), profile, {"x": normal(64)}, {"at": 3})
    assert planned(version) == [(MERGE, (0, 1, 2, 3)), (None, (4,))]
    assert version.plan.steps[0].as_mlir().count("aie.core(") == 3


def test_a_packing_is_one_configuration():
    profile = packing(RMSNorm, Copy, MHA, ElementwiseAdd)
    version = same_and_faster(Layer(), profile, {"x": normal(64)}, {"at": 3})
    assert [step.packing for step in version.plan.steps] == [0] * 5
    text = version.plan.steps[0].as_mlir()
    assert text.count("aie.device(") == 1 and text.count("aie.runtime_sequence") == 4
    # A plain call leaves out the members that wait, and a watched one runs them too.
    x = normal(64)
    plain, time = np.array(version(x, at=3)), version.npu_time
    with ironsand.watch(sanitize=True) as seen:
        assert np.array_equal(version(x, at=3), plain) and version.npu_time == time
    assert len(seen.fifo("RMSNorm0_x_0")) == 2 and not seen.findings


def test_a_bundle_loads_a_packing_once(tmp_path):
    layer = Layer()
    layer.profile = packing(RMSNorm, Copy, MHA, ElementwiseAdd)
    ironsand._core.export_bundles(str(tmp_path), lambda: layer(normal(64), at=3), False, 1)
    (steps,) = tmp_path.glob("*/steps.txt")
    words = [line.split()[0] for line in steps.read_text().splitlines() if line]
    assert words.count("load") == 1 and words.count("run") == 5


def test_what_does_not_fit_is_an_error_in_code_and_a_warning_in_a_file(
    tmp_path, monkeypatch, capfd
):
    def body(self, x):
        return ReLU.step(SiLU.step(x, tile_size=64) * x, tile_size=64)

    graph = graph_of(body)
    wide = (ElementwiseMul, {}, {"tile_size": 64})
    for profile in (packing(SiLU, wide, ReLU), fusing(MERGE, [SiLU, wide])):
        graph.profile = profile
        with pytest.raises(ValueError, match="streams in"):
            graph.compile(x=(2048,))
    packing(SiLU, wide, ReLU).save(tmp_path / "npu2.json")
    graph.profile = tmp_path
    with pytest.raises(ValueError, match="cannot be one configuration"):
        graph.compile(x=(2048,))
    monkeypatch.delenv("IRONSAND_STRICT")
    assert [step.packing for step in graph.compile(x=(2048,)).plan.steps] == [0, None, 0]
    assert "npu2.json:" in capfd.readouterr().err


def test_edges_that_do_not_match_are_named():
    graph = graph_of(lambda self, x: SiLU.step(ReLU.step(x, tile_size=64), tile_size=128))
    graph.profile = fusing(STREAM, [ReLU, SiLU], [(0, "y", 1, "x")])
    with pytest.raises(ValueError, match=r"ReLU's y is written in 8 lanes of bfloat16\[64\]"):
        graph.compile(x=(1024,))


def test_tools_speak_of_the_users_steps():
    graph, x = Gate(), normal(256)
    graph.profile = fusing(STREAM, [SiLU, ElementwiseMul], [(0, "y", 1, "a")])
    with ironsand.watch() as seen:
        graph(x)
    assert [step.index for step in seen.steps] == [0, 1, 2]
    assert "SiLU + ElementwiseMul(stream of SiLU(" in repr(seen.steps[2])
    checked = graph.compile(x=(256,), check=True)
    assert len(checked.plan.steps) == 4 and not checked.plan.full_elf


def test_a_profile_keeps_its_fusions_and_their_versions(tmp_path):
    graph = graph_of(lambda self, x: SiLU.step(ReLU.step(x)))
    profile = Profile()
    steps = [(ReLU, {}, {"num_aie_columns": 2}), (SiLU, {})]
    profile.add_fusion(STREAM, steps, [(0, "y", 1, "x")], [graph.record(x=(256,)).version])
    profile.add_packing([(GEMV, {"M": 8}), (Copy, {})], versions=[()])
    profile.save(tmp_path / "npu2.json")
    loaded = Profile.load(tmp_path / "npu2.json")
    assert (loaded.fusions(), loaded.packings()) == (profile.fusions(), profile.packings())
    stored = json.loads((tmp_path / "npu2.json").read_text())
    assert stored["fusions"][0]["versions"] == [{"x": [[256], "bfloat16"]}]
    graph.profile = loaded
    assert [len(graph.compile(x=(n,)).plan.steps) for n in (256, 512)] == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((STREAM, [(SiLU, {})], []), "at least two"),
        ((STREAM, [(SiLU, {"rows": 1}), (ReLU, {})], []), "no param 'rows'"),
        ((MERGE, [(SiLU, {}, {"size": 1}), (ReLU, {})], []), "no tunable 'size'"),
        ((STREAM, [(SiLU, {}), (ReLU, {})], [(0, "x", 1, "x")]), "no output 'x'"),
        ((STREAM, [(SiLU, {}), (ReLU, {})], [(0, "y", 2, "x")]), "not 0 to 2"),
        ((STREAM, [(SiLU, {}), (ReLU, {})], [(0, 1)]), "each of edges"),
        ((STREAM, [(SiLU, {}), (ReLU, {})], []), "needs an edge"),
        ((MERGE, [(SiLU, {}), (ReLU, {})], [], []), "at least one version"),
        ((MERGE, [SiLU, ReLU], []), "each of steps"),
    ],
)
def test_a_wrong_entry_is_refused(arguments, message):
    with pytest.raises(TypeError, match=message):
        Profile().add_fusion(*arguments)


@pytest.mark.parametrize("check", [False, True])
def test_coded_weights_keep_the_bits(check):
    graph, profile = graph_of(lambda self, x: GEMV.step(self.w, x)), Profile()
    graph.w = iron.param(normal(512, 1024))
    profile.add(GEMV, coded_a=True)
    version = same_and_faster(graph, profile, {"x": normal(1024)}, check=check)
    with pytest.raises(KeyError, match="coded rows"):
        version.read(graph.w)


def test_a_weight_that_cannot_be_coded_is_read_plain(monkeypatch, capfd):
    monkeypatch.delenv("IRONSAND_STRICT")
    graph = graph_of(lambda self, x: GEMV.step(self.w, x))
    graph.w = iron.param(np.tile(2.0 ** np.arange(-64, 64), (8, 1)).astype(bfloat16))
    x = normal(128)
    plain = np.array(graph(x))
    graph.profile = Profile()
    graph.profile.add(GEMV, coded_a=True)
    assert np.array_equal(graph.compile(x=(128,))(x), plain)
    assert "it is read plain" in capfd.readouterr().err


def test_a_version_can_be_timed_without_arguments():
    version = Layer().compile(x=(64,))
    version(normal(64), at=5)
    (stats,) = run_interleaved([version.callable], rounds=1, calls=1)
    assert stats.min_us == pytest.approx(version.npu_time / 1e3, abs=1e-3)
    assert version.plan.full_elf and version.emit is None
    assert "at: iron.scratchpad" in version.plan.report("layer")


def test_only_the_bounded_part_of_a_window_must_be_inside():
    def body(self, x, *, start: Scratchpad[np.int32], n: Scratchpad[np.int32]):
        return Copy.step(x[start : start + 64][:n])

    graph, x = graph_of(body), normal(200, 8)
    assert np.array_equal(graph.reference(x, start=150, n=50), x[150:])
    assert np.array_equal(graph(x, start=150, n=50)[:400], x[150:].ravel())
    with pytest.raises(IndexError, match=r"start \+ n is 201"):
        graph(x, start=150, n=51)


def test_host_steps_are_listed_and_keep_their_place():
    class Pause(iron.Graph):
        seen = iron.state((256,))

        def body(self, x):
            middle = SiLU.step(ReLU.step(x))
            iron.on_host(lambda a, b: np.copyto(b, a), middle, writes=[self.seen])
            return x + self.seen

    profile = fusing(STREAM, [ReLU, SiLU], [(0, "y", 1, "x")])
    version = same_and_faster(Pause(), profile, {"x": normal(256)})
    assert [step.at for step in version.recording.host] == [2] and version.plan.commands == (2,)

    def both(self, x):
        Pause.seen[:] = x
        iron.on_host(lambda _: None, writes=[Pause.seen])

    with pytest.raises(ValueError, match="which a step writes too"):
        graph_of(both).record(x=(256,))
