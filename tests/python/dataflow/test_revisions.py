"""Names from upstream's older and newer revisions, and what a missing one says."""

import importlib
import importlib.util
from pathlib import Path

import numpy as np
import pytest

import aie.iron as iron
from aie.dialects import aie, aiex, index, memref, scf
from aie.extras.context import mlir_mod_ctx
from aie.extras.dialects.memref import view
from aie.helpers.taplib import TensorAccessPattern
from aie.ir import InsertionPoint, IntegerType, MemRefType
from aie.iron import Bd, Buffer, DmaChannel, Flow, Lock, ObjectFifo, Program, Runtime
from aie.iron.controlflow import range_, yield_
from aie.iron.device import NPU2, Tile
from aie.utils import config
from designs import pipe, run, stage, vector


@pytest.mark.parametrize(
    ("code", "kind", "words"),
    [
        ("import aie.passmanager", ModuleNotFoundError, "MLIR's passes"),
        ("from aie.ir import Context", ImportError, "general Python bindings"),
        ("from aie.dialects import aievec", ImportError, "C\\+\\+ kernel"),
        ("import aie.ir; aie.ir.Context", AttributeError, "general Python bindings"),
        ("from aie.iron import ObjectFIfo", ImportError, "did you mean 'ObjectFifo'"),
        ("from aie.dialects.aie import *; plio(1)", Exception, "Versal"),
        ("from aie.iron.device import NPU3; NPU3()", Exception, "NPU3"),
    ],
)
def test_a_missing_name_says_what_it_is(code, kind, words):
    with pytest.raises(NotImplementedError, match=rf"{words}.*\[unsupported\]") as caught:
        exec(code, {})
    assert isinstance(caught.value, kind)


def test_asking_whether_a_name_exists_raises_nothing():
    assert not hasattr(iron, "nothing")
    assert importlib.util.find_spec("aie.passmanager") is None


def test_older_paths_lead_to_todays_objects():
    assert importlib.import_module("aie.helpers.dialects.ext.scf")._for is range_
    assert importlib.import_module("aie.iron.jit").jit is iron.jit
    assert iron.device.NPU1Col4 is iron.device.NPU1


def on_one_core(body, sequence=None):
    """A design in the dialects, whose core calls `body(input, output)` on 8 words."""
    words = MemRefType.get((8,), IntegerType.get_signless(32))
    with mlir_mod_ctx() as context:

        @aie.device(aie.AIEDevice.npu2)
        def _():
            shim, tile = aie.tile(0, 0), aie.tile(0, 2, allocation_scheme="basic-sequential")
            source = aie.object_fifo("in", shim, tile, 2, words)
            sink = aie.object_fifo("out", tile, shim, 2, words)

            @aie.core(tile)
            def _():
                consume, produce = aie.ObjectFifoPort.Consume, aie.ObjectFifoPort.Produce
                body(source.acquire(consume, 1), sink.acquire(produce, 1))
                source.release(consume, 1)
                sink.release(produce, 1)

            @aiex.runtime_sequence(words, words)
            def _(x, y):
                aiex.npu_dma_memcpy_nd("out", 3, y, sizes=[1, 1, 1, 8])
                if sequence is None:
                    aiex.npu_dma_memcpy_nd("in", 5, x, sizes=[1, 1, 1, 8], burst_length=64)
                else:
                    sequence(x)
                aiex.npu_sync(column=0, row=0, direction=0, channel=0)

    return context.module


def magnitudes(x, y):
    for i in scf.for_(8):
        value = memref.load(x, [i])
        branch = scf.IfOp(value < 0, [np.int32], hasElse=True)
        with InsertionPoint(branch.then_block):
            scf.yield_([-value])
        with InsertionPoint(branch.else_block):
            scf.yield_([value + index.casts(np.int32, i)])
        memref.store(branch.result, y, [i])
        scf.yield_([])


def test_the_structured_dialects_compute():
    x = np.array([3, -4, 5, -6, 7, -8, 9, -10], np.int32)
    assert run(lambda: on_one_core(magnitudes), x).tolist() == [3, 4, 7, 6, 11, 8, 15, 10]
    text = str(on_one_core(magnitudes))
    assert "basic-sequential" in text
    assert "burst_length = 64" in text


def test_a_transfer_can_be_written_register_by_register():
    def send_reversed_halves(x):
        for number, start in ((7, 16), (8, 0)):
            aiex.npu_writebd(column=0, row=0, bd_id=number, buffer_length=4, valid_bd=1)
            aiex.npu_address_patch(0x1D004 + 0x20 * number, 0, start)
            aiex.npu_push_queue(0, 0, aie.DMAChannelDir.MM2S, 0, False, 0, number)

    got = run(lambda: on_one_core(lambda x, y: memref.copy(x, y), send_reversed_halves), range(8))
    assert got.tolist() == [4, 5, 6, 7, 0, 1, 2, 3]


def test_a_view_reads_bytes_as_another_type():
    def body(x, y):
        words = view(x, [2], np.int32, shift=1)
        y[0], y[1] = words[0], words[1]

    x = np.arange(16, dtype=np.int8)
    got = run(lambda: stage(body, vector(16, dtype=np.int8), vector(2)), x, 2, np.int32)
    assert np.array_equal(got, x.view(np.int32)[1:3])
    with pytest.raises(IndexError, match="from byte 12 does not fit"):
        stage(lambda x, y: view(x, [2], np.int32, shift=3), vector(16, dtype=np.int8))


def test_the_older_trace_calls_ask_for_a_trace():
    from aie.utils import trace

    def sequence(x):
        events = [trace.CoreEvent.LOCK_STALL, trace.PortEvent(trace.CoreEvent.PORT_RUNNING_0, 2)]
        trace.configure_packet_tracing_aie2([Tile(0, 2)], Tile(0, 0), 4096, coretile_events=events)
        trace.gen_trace_done_aie2(Tile(0, 0))

    text = str(on_one_core(magnitudes, sequence))
    assert "LOCK_STALL" in text
    assert "channel=1" in text.replace(" ", "")


def test_a_fifo_takes_access_patterns():
    def build():
        columns = TensorAccessPattern((2, 4), 0, [4, 2], [1, 4])
        source = ObjectFifo(vector(8))
        sink = source.cons().forward(to_stream=columns, channel=3)
        return pipe([], source, sink, vector(8), vector(8))

    assert run(build, range(8)).tolist() == [0, 4, 1, 5, 2, 6, 3, 7]
    assert str(build()) == str(build())


def test_flows_choose_their_channels_and_a_chain_comes_round():
    def build():
        shim, home = Tile(0, 0), Tile(0, 1)
        inward, outward = Flow(shim, home), Flow(home, shim)
        free, full = Lock(home, init=2), Lock(home)
        halves = [Buffer(vector(4), tile=home) for _ in range(2)]

        def ring(flow, take, give, buffers):
            locks = {"acquires": [iron.Acquire(take)], "releases": [iron.Release(give)]}
            end = flow.endpoint(home)
            return DmaChannel(end.direction, end, [Bd(half, **locks) for half in buffers])

        def sequence(x, y):
            inward.fill(x)
            outward.drain(y, wait=True)

        runtime = Runtime(sequence, [vector(16)] * 2)
        only = iron.DeviceConfiguration("copy", NPU2(), runtimes=[runtime])
        for flow in (inward, outward, Flow(Tile(1, 0), home, src_channel=0, dst_channel=0)):
            only.add_flow(flow)
        channels = [ring(inward, free, full, halves), ring(outward, full, free, halves)]
        only.add_tile_dma(iron.TileDma(home, channels))
        return Program.compose([only], entry=runtime).resolve_program()

    assert run(build, range(16)).tolist() == list(range(16))


def test_a_loop_carries_a_task_group_and_a_call_can_be_refused():
    @iron.jit
    def copy(x: iron.In, y: iron.Out, *, rows: iron.DispatchTime[np.int32]):
        source = ObjectFifo(vector(4))
        sink = source.cons().forward()

        def sequence(x, y, rows, into, out):
            def issue(offset):
                group, row = iron.TaskGroup(), {"offset": offset, "sizes": [4], "strides": [1]}
                into.fill(x, group=group, **row)
                out.drain(y, wait=True, group=group, **row)
                return group

            iron.require(rows <= 4, "the tensors have 4 rows")
            for i, earlier, last in range_(1, rows, iter_args=[issue(0)]):  # noqa: B007
                later = issue(i * 4)
                earlier.finish()
                yield_([later])
            last.finish()

        arguments = [vector(16), vector(16), rows, source.prod(), sink.cons()]
        return Program(NPU2(), Runtime(sequence, arguments)).resolve_program()

    x, y = iron.arange(16, dtype=np.int32), iron.zeros(16, dtype=np.int32)
    copy(x, y, rows=3)
    assert y.numpy().tolist() == [*range(12), 0, 0, 0, 0]
    with pytest.raises(RuntimeError, match="refuses this call: the tensors have 4 rows"):
        copy(x, y, rows=5)


@pytest.mark.parametrize(("setting", "expected"), [("0", [0]), ("1", [7])])
def test_a_worker_calls_its_kernels_setup_only_when_asked(monkeypatch, setting, expected):
    monkeypatch.setenv("IRONSAND_KERNEL_SETUP", setting)
    text = """static int mode; extern "C" void choose() { mode += 7; }
              extern "C" void report(int*, int* y) { y[0] = mode; }"""

    def build():
        kernel = iron.ExternalFunction("report", source_string=text, arg_types=[vector(1)] * 2)
        setup = kernel.object_file.bind("choose")
        kernel.contract = type("Contract", (), {"setup": staticmethod(lambda: setup)})
        return stage(lambda x, y, own: own(x, y), vector(1), extra=[kernel])

    assert run(build, [0]).tolist() == expected


def test_a_kernel_can_be_copied_into_the_users_kernel_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("IRONSAND_CACHE", str(tmp_path))
    source = Path(config.cxx_header_path(), "aie_kernels", "aie2p", "mine.cc")
    tables = Path(config.root_path(), "aie_runtime_lib", "AIE2", "lut_based_ops.cpp")
    assert source.is_relative_to(tmp_path)
    assert tables.is_file()
    source.write_text(
        '#include "../aie_kernel_utils.h"\nextern "C" void mine(int* x, int* y) { *y = *x + 2; }'
    )
    kernel = iron.ExternalFunction("mine", source_file=source, arg_types=[vector(1)] * 2)
    assert kernel._source_file == str(source)
    assert run(lambda: stage(kernel, vector(1)), [40]).tolist() == [42]
