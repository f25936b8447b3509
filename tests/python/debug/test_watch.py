import dataclasses
import runpy
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

import aie.iron as iron
import ironsand
from aie.iron import Buffer, ExternalFunction, ObjectFifo, Worker, kernels
from aie.iron.controlflow import range_
from designs import pipe, run, stage, vector
from iron import Graph, param
from iron.functional import silu
from iron.operators import GEMV
from pages import pages_of

STALLED = Path(__file__).parents[3] / "examples" / "broken" / "stalled_broadcast.py"


def test_the_pages_cure_works(blocks):
    old, new = (line[1:] for line in blocks("diff")[0].splitlines())
    names = {"__name__": "page"}
    with ironsand.watch() as seen:
        exec(compile(blocks("python")[0].replace(old, new), "scale.py", "exec"), names)
    assert seen.explain(names["y"], 2 * names["x"].numpy()) == "All 256 elements are right."


def test_all_is_there_after_a_deadlock(tmp_path):
    with ironsand.watch() as seen, pytest.raises(RuntimeError, match="cycle"):
        runpy.run_path(str(STALLED))
    (finding,) = seen.findings
    assert (finding.kind, finding.file, finding.line) == ("deadlock", str(STALLED), 27)
    assert finding.notes[0].line == 47 and "cycle" in finding.message
    assert seen.fifo("rows").tolist() == [[1] * 128] * 2
    assert seen.fifo("results").shape == (0, 128)
    assert (seen.bottleneck.cause, seen.npu_time) == ("deadlock", 0)
    seen.report(tmp_path / "r.html")
    page = pages_of(tmp_path / "r.html")["stalled_broadcast"]
    assert [flow["contents"]["count"] for flow in page["flows"] if flow["name"] == "rows"] == [2]
    assert len(page["deadlock"]["cores"]) == 2


def test_origin_names_the_kernel_that_changed_an_element():
    kind = vector(64)
    source = (
        'extern "C" void clamp(int* y) { for (int i = 0; i < 64; ++i) if (y[i] > 9) y[i] = 9; }'
    )
    clamp = ExternalFunction("clamp", source_string=source, arg_types=[kind])
    copy = kernels.passthrough(64, np.int32)

    def body(x, y, copy, clamp):
        copy(x, y, 32)
        clamp(y)

    x = np.arange(1, 65, dtype=np.int32)
    with ironsand.watch() as seen:
        y = run(lambda: stage(body, kind, extra=[copy, clamp]), x)
    first = body.__code__.co_firstlineno
    copied, clamped, left = (seen.origin(y, index) for index in (3, 20, -1))
    assert (copied.kind, copied.line, copied.inputs) == ("kernel", first + 1, [("in", 0)])
    assert (clamped.kernel, clamped.line, clamped.file) == ("clamp", first + 2, __file__)
    assert (left.kind, left.index) == ("unwritten", 63)
    assert seen.explain(y, np.minimum(x, 9)).patterns == ["never_written", "tail"]


def test_a_window_of_inputs_is_numbered_from_the_start_of_the_watch():
    @iron.jit
    def pairs(x: iron.In, y: iron.Out):
        source, sink = ObjectFifo(vector(4), name="in", depth=3), ObjectFifo(vector(4), name="out")

        def body(source, sink):
            both, result = source.acquire(2), sink.acquire(1)
            for i in range_(4):
                result[i] = both[0][i] + both[1][i]
            source.release(2)
            sink.release(1)

        worker = Worker(body, [source.cons(), sink.prod()])
        return pipe([worker], source, sink, vector(16), vector(2, 4))

    x, y = iron.arange(16, dtype=np.int32), iron.zeros(2, 4, dtype=np.int32)
    pairs(x, y)
    with ironsand.watch() as seen:
        pairs(x, y)
    origin = seen.origin(y, (1, 2))
    assert (origin.object, origin.index, origin.inputs) == (1, 2, [("in", 2), ("in", 3)])
    with pytest.raises(IndexError):
        seen.origin(y, (2, 0))
    with pytest.raises(ValueError, match="has gaps"):
        seen.origin(y.numpy()[:, 0], 0)
    with pytest.raises(ValueError, match="8 elements, and the expected one has 3"):
        seen.explain(y, [1, 2, 3])
    for misuse in (
        lambda: seen.fifo(3),
        lambda: seen.origin("y", 0),
        lambda: seen.explain(y, None),
    ):
        with pytest.raises(TypeError, match="name|tensor"):
            misuse()
    assert "host has changed" not in str(origin)
    y[0, 0] = -1
    assert "host has changed" in str(seen.origin(y, 0))
    assert "host has changed" in seen.explain(y, np.zeros(8))


def test_a_sanitizing_watch_finds_what_a_plain_run_does_not():
    @iron.jit
    def unset(x: iron.In, y: iron.Out):
        def body(x, y, total):
            y[0] = total[0] + x[0]

        return stage(body, vector(1), extra=[Buffer(vector(1), name="total")])

    x, y = iron.ones(1, dtype=np.int32), iron.zeros(1, dtype=np.int32)
    for sanitize in (False, True, True, False):
        with ironsand.watch(sanitize=sanitize) as seen:
            unset(x, y)
        assert [finding.kind for finding in seen.findings] == ["uninitialized"] * sanitize


def test_each_step_of_a_graph_can_be_read():
    class Layer(Graph):
        def __init__(self):
            self.up = param(np.full((64, 256), 1 / 128, bfloat16))

        def body(self, x):
            return silu(GEMV.step(self.up, x))

    graph, x = Layer(), np.ones(256, bfloat16)
    graph(x), graph(x)
    with ironsand.watch() as seen:
        y = graph(x)
    product, activation = seen.steps
    assert (product.op[:4], product.layer, product.file) == ("GEMV", "up", __file__)
    assert [operand.shape for operand in product.inputs] == [(64, 256), (256,)]
    assert product.outputs[0].tolist() == activation.inputs[0].tolist() == [2] * 64
    assert np.array_equal(activation.outputs[0], y)
    assert seen.npu_time > 0
    assert f"step 1 of Layer, at {__file__}:{activation.line}" in str(seen.origin(y, 0))


def test_a_models_steps_go_by_layer_and_not_by_our_lines(tmp_path):
    from iron.applications.llama import Llama, LlamaConfig
    from lm import tiny_model

    config = LlamaConfig.read(tiny_model.write_model(tmp_path) / "config.json")
    config = dataclasses.replace(config, prefill_chunk=32)
    model = Llama(config, tiny_model.weights()).load_versions()
    with ironsand.watch(fifos=[]) as seen:
        model.logits([1])
    assert {"model.layers.1", "model.layers.1.mlp.down_proj"} <= {step.layer for step in seen.steps}
    assert {step.file for step in seen.steps} == {None}


def test_prints_act_as_the_design_runs(capsys):
    def body(x, y, total):
        print(x[0])
        for i in range_(2):
            y[i] = x[i]
            total[0] = x[i] * 2
            ironsand.print_("pass", i, "of", 2, x, total)
            ironsand.assert_(x[i] < 9, "x is", x[i])

    def build():
        return stage(body, vector(2), extra=[Buffer(vector(1))])

    run(build, [3, 4])
    assert capsys.readouterr().out.splitlines() == [
        "<traced int32; ironsand.print_ shows it as the design runs>",
        "worker 'core' on tile (0, 2): pass 0 of 2 [3 4] [6]",
        "worker 'core' on tile (0, 2): pass 1 of 2 [3 4] [8]",
    ]
    with pytest.raises(RuntimeError, match=r"fails in worker 'core' .*: x is 9 \[assertion\]"):
        run(build, [3, 9])
    with pytest.raises(RuntimeError, match="print_"):
        ironsand.print_(1)
