"""Programs of several device configurations, and of several sequences."""

import numpy as np
import pytest

import aie.iron as iron
from aie.dialects import arith
from aie.dialects.aie import DMAChannelDir
from aie.helpers.taplib import TensorAccessPattern
from aie.ir import Module
from aie.iron import Bd, Buffer, DeviceConfiguration, ObjectFifo, Program, Runtime, Worker
from aie.iron.controlflow import range_
from aie.iron.device import NPU2, Tile
from designs import run, vector

ROW = vector(8)


def stage(name, compute):
    """A worker that gives `compute(element, rows seen before)`, and the sequence for one row."""
    source, sink = ObjectFifo(ROW, name=f"{name}_in"), ObjectFifo(ROW, name=f"{name}_out")

    def core(source, sink):
        for seen in range_(1000):
            x, y = source.acquire(1), sink.acquire(1)
            for i in range_(8):
                y[i] = compute(x[i], arith.index_cast(np.int32, seen))
            source.release(1)
            sink.release(1)

    def sequence(x, y, source, sink):
        source.fill(x)
        sink.drain(y, wait=True)

    runtime = Runtime(sequence, [ROW, ROW, source.prod(), sink.cons()], name=f"run_{name}")
    return Worker(core, [source.cons(), sink.prod()]), runtime


def configuration(name, compute=lambda x, _: x):
    worker, runtime = stage(name, compute)
    return DeviceConfiguration(name, NPU2(), workers=[worker], runtimes=[runtime])


def composed(body, configurations, size=8, **options):
    entry = Runtime(body, [vector(size), vector(size)])
    main = DeviceConfiguration("main", NPU2(), runtimes=[entry])
    return Program.compose([main, *configurations], entry=entry, **options).resolve_program()


def add_then_triple():
    add, triple = configuration("add", lambda x, _: x + 5), configuration("x3", lambda x, _: x * 3)

    def body(x, y):
        with add.configure():
            for start in (0, 8):
                add.runtimes[0].call(x.window(start, (8,)), y.window(start, (8,)))
        with triple.configure():
            triple.runtimes[0].call(y.window(4, (8,)), y.window(4, (8,)))

    return composed(body, [add, triple], 16)


@pytest.mark.parametrize("build", [add_then_triple, lambda: Module.parse(str(add_then_triple()))])
def test_configurations_run_in_turn_on_windows(build):
    expected = np.arange(16) + 5
    expected[4:12] *= 3
    assert run(build, range(16)).tolist() == expected.tolist()


def counted_twice(**options):
    counter = configuration("counter", lambda _, seen: seen)

    def body(x, y):
        for start in (0, 8):
            with counter.configure():
                counter.runtimes[0].call(x.window(start, (8,)), y.window(start, (8,)))

    return composed(body, [counter], 16, **options)


@pytest.mark.parametrize(
    ("options", "second"),
    [
        ({}, 1),
        ({"expand_load_pdis": True}, 0),
        ({"reconfiguration_mode": "load-pdi"}, 1),
        ({"reconfiguration_mode": "control-packets"}, 0),
    ],
)
def test_the_same_configuration_restarts_only_if_its_load_is_spelled_out(options, second):
    assert run(lambda: counted_twice(**options), range(16)).tolist() == [0] * 8 + [second] * 8


def test_a_jit_designs_flags_can_spell_out_its_loads():
    @iron.jit(aiecc_flags=["--expand-load-pdis"])
    def design(x: iron.In, y: iron.Out):
        return counted_twice()

    y = iron.ones(16, dtype=np.int32)
    design(iron.zeros_like(y), y)
    assert not y.numpy().any()


def test_a_jit_designs_flags_choose_a_device_of_its_text(tmp_path):
    (path := tmp_path / "all.mlir").write_text(str(add_then_triple()))
    y = iron.zeros(8, dtype=np.int32)
    iron.jit(path, aiecc_flags=["--device-name", "x3"])(iron.arange(8, dtype=np.int32), y)
    assert y.numpy().tolist() == list(range(0, 24, 3))


def test_a_load_keeps_the_tiles_memory():
    def sender(name, values):
        memory = Tile(0, 1)
        flow = iron.Flow(memory, Tile(0, 0))
        kept = Buffer(ROW, values, f"{name}_row", memory, address=0)
        channel = iron.DmaChannel(DMAChannelDir.MM2S, flow.endpoint(memory), [Bd(kept)])
        own = DeviceConfiguration(
            name, NPU2(), runtimes=[Runtime(lambda y: flow.drain(y, wait=True), [ROW])]
        )
        own.add_flow(flow)
        own.add_tile_dma(iron.TileDma(memory, [channel]))
        return own

    def build():
        first, second = sender("first", np.arange(3, 11, dtype=np.int32)), sender("second", None)

        def body(_, y):
            with first.configure():
                pass
            with second.configure():
                second.runtimes[0].call(y)

        return composed(body, [first, second])

    assert run(build, [0] * 8).tolist() == list(range(3, 11))


def test_merged_runtimes_take_the_arguments_of_each():
    @iron.jit
    def design(a: iron.In, b: iron.Out, c: iron.In, d: iron.Out):
        workers, runtimes = zip(
            stage("add", lambda x, _: x + 5), stage("x3", lambda x, _: x * 3), strict=True
        )
        return Program(NPU2(), Runtime.merge(runtimes), workers).resolve_program()

    x, b, d = iron.arange(8, dtype=np.int32), *(iron.zeros(8, dtype=np.int32) for _ in "bd")
    design(x, b, b, d)
    assert d.numpy().tolist() == [(i + 5) * 3 for i in range(8)]


def test_a_call_chooses_a_part_of_a_pattern_and_is_checked():
    @iron.jit
    def design(x: iron.In, y: iron.Out, *, row: iron.DispatchTime[np.int32]):
        source = ObjectFifo(ROW)
        sink = source.cons().forward()

        def sequence(x, y, row, source, sink):
            source.fill(x, TensorAccessPattern.full((4, 8))[row])
            sink.drain(y, wait=True)

        runtime = Runtime(sequence, [x, y, row, source.prod(), sink.cons()])
        return Program(NPU2(), runtime).resolve_program()

    x, y = iron.arange(32, dtype=np.int32), iron.zeros(8, dtype=np.int32)
    for row in (3, 0):
        design(x, y, row=row)
        assert y.numpy().tolist() == list(range(8 * row, 8 * row + 8))
    for row, words in ((4, "exceeds the dimension"), (-1, "must be >= 0")):
        with pytest.raises(Exception, match=words):
            design(x, y, row=row)


def nested(a, b, x, y):
    with a.configure(), b.configure():
        pass


def in_the_wrong_scope(a, b, x, y):
    with a.configure():
        b.runtimes[0].call(x, y)


def past_the_tensor(a, b, x, y):
    with a.configure():
        a.runtimes[0].call(x.window(1, (8,)), y)


def with_too_few(a, b, x, y):
    with a.configure():
        a.runtimes[0].call(x)


@pytest.mark.parametrize(
    ("misuse", "kind", "words"),
    [
        (nested, RuntimeError, "Nested"),
        (in_the_wrong_scope, ValueError, "belongs to configuration 'b', not 'a'"),
        (lambda a, b, x, y: a.runtimes[0].call(x, y), RuntimeError, "inside a configuration scope"),
        (past_the_tensor, IndexError, "does not lie inside"),
        (with_too_few, Exception, "run_a.* 2"),
    ],
)
def test_a_wrong_call_is_refused(misuse, kind, words):
    a, b = configuration("a"), configuration("b")
    with pytest.raises(kind, match=words):
        composed(lambda x, y: misuse(a, b, x, y), [a, b])


def test_a_wrong_composition_is_refused():
    a = configuration("a")
    with pytest.raises(ValueError, match="already belongs to device configuration 'a'"):
        composed(None, [a, DeviceConfiguration("b", NPU2(), workers=a.workers)])
    with pytest.raises(ValueError, match="duplicate configuration names"):
        composed(None, [a, configuration("a")])
    with pytest.raises(ValueError, match="reconfiguration_mode is one of"):
        composed(None, [a], reconfiguration_mode="quick")
