"""Names from upstream's older and newer revisions, and what a missing one says."""

import importlib
import importlib.util
import itertools
from pathlib import Path

import numpy as np
import pytest

import aie.iron as iron
from aie.dialects import aie, aiex, arith, index, memref, scf
from aie.extras.context import mlir_mod_ctx
from aie.extras.dialects.memref import view
from aie.helpers.taplib import TensorAccessPattern
from aie.ir import IndexType, InsertionPoint, IntegerAttr, IntegerType, MemRefType
from aie.iron import (
    Bd,
    Buffer,
    DmaChannel,
    Flow,
    Lock,
    ObjectFifo,
    ObjectFifoLink,
    Program,
    Runtime,
)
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


def test_operations_can_be_made_by_their_classes():
    def body(x, y):
        first = arith.ConstantOp(IndexType.get(), 0).result
        limit = arith.ConstantOp(np.int32, IntegerAttr.get(np.int32, 4)).result
        value = memref.LoadOp(x, [first]).result
        is_less = arith.CmpIOp(arith.CmpIPredicate.slt, value, limit).result
        memref.StoreOp(arith.SelectOp(is_less, arith.MulIOp(value, limit), limit), y, [first])

    assert [run(lambda: stage(body, vector(1)), [x])[0] for x in (3, 9)] == [12, 4]


def test_a_transform_takes_a_list_of_inputs():
    from aie.iron.algorithms.transform import _transform_gen

    x = np.arange(32, dtype=np.int32)
    assert run(lambda: _transform_gen(lambda v: v * v, [x], x), x).tolist() == (x * x).tolist()
    with pytest.raises(NotImplementedError, match="3 inputs"):
        _transform_gen(max, [x, x, x], x)


def test_a_refined_patterns_numbers_compare_with_lists_and_tuples():
    sizes = TensorAccessPattern.full((4, 6))[1:].sizes
    assert sizes == [3, 6] and sizes == (3, 6) and sizes != [3] and hash(sizes) == hash((3, 6))


def test_a_link_can_feed_another_with_a_warning(capfd):
    def build():
        source = ObjectFifo(vector(16))
        sink = ObjectFifo(vector(16))
        halves = source.cons().split([0, 8], obj_types=[vector(8)] * 2)
        ObjectFifoLink([half.cons() for half in halves[::-1]], sink.prod(), src_offsets=[0, 8])
        return pipe([], source, sink, vector(16), vector(16))

    assert run(build, range(16)).tolist() == [*range(8, 16), *range(8)]
    assert "from one link into another" in capfd.readouterr().err


def test_a_fifo_cannot_feed_two_links():
    source = ObjectFifo(vector(8))
    sinks = [source.cons().forward(name=name).cons() for name in "ab"]
    with pytest.raises(ValueError, match="goes into two links"):
        Program(NPU2(), Runtime(None, [source.prod(), sinks])).resolve_program()


def test_a_worker_can_use_the_buffers_of_a_link_on_its_neighbour():
    with mlir_mod_ctx() as context:

        @aie.device(aie.AIEDevice.npu2)
        def _():
            shim, own, west, north = (aie.tile(*at) for at in [(1, 0), (1, 2), (0, 2), (1, 3)])
            hops = itertools.pairwise([shim, west, own, north, shim])
            fifos = [aie.object_fifo(f"f{i}", *hop, 2, vector(8)) for i, hop in enumerate(hops)]
            fifos[1].allocate(west)
            fifos[2].allocate(north)
            aie.object_fifo_link(*fifos[:2])
            aie.object_fifo_link(*fifos[2:])

            @aie.core(own)
            def _():
                consume, produce = aie.ObjectFifoPort.Consume, aie.ObjectFifoPort.Produce
                for _ in range_(5):
                    x, y = fifos[1].acquire(consume, 1), fifos[2].acquire(produce, 1)
                    for i in range_(8):
                        y[i] = x[i] * 2
                    fifos[1].release(consume, 1)
                    fifos[2].release(produce, 1)

            @aiex.runtime_sequence(vector(40), vector(40))
            def _(x, y):
                aiex.npu_dma_memcpy_nd("f0", 0, x, sizes=[1, 1, 1, 40])
                aiex.npu_dma_memcpy_nd("f3", 1, y, sizes=[1, 1, 1, 40])
                aiex.dma_wait("f3")

    assert run(lambda: context.module, range(40)).tolist() == list(range(0, 80, 2))


def test_a_shim_port_can_be_declared_after_the_sequence():
    with mlir_mod_ctx() as context:

        @aie.device(aie.AIEDevice.npu2)
        def _():
            @aiex.runtime_sequence(vector(8), vector(8))
            def _(x, y):
                aiex.npu_dma_memcpy_nd("in", 0, x, sizes=[1, 1, 1, 8])
                aiex.npu_dma_memcpy_nd("out", 1, y, sizes=[1, 1, 1, 8])
                aiex.dma_wait("out")

            aie.flow(aie.tile(0, 0), dest=aie.tile(1, 0))
            aie.shim_dma_allocation("in", aie.DMAChannelDir.MM2S, 0, 0)
            aie.shim_dma_allocation("out", aie.DMAChannelDir.S2MM, 0, 1)

    assert run(lambda: context.module, range(8)).tolist() == list(range(8))


def test_printed_mlir_keeps_what_the_devices_compiler_acts_on():
    with mlir_mod_ctx() as context:

        @aie.device(aie.AIEDevice.npu2)
        def _():
            shim, memory = aie.tile(0, 0), aie.tile(0, 1, allocation_scheme="basic-sequential")
            given, padded = vector(8, dtype=np.int8), vector(16, dtype=np.int8)
            padding = {"dimensionsToStream": [(8, 1)], "padDimensions": [(4, 4)], "padValue": 7}
            aie.object_fifo_link(
                aie.object_fifo("in", shim, memory, 2, given),
                aie.object_fifo("out", memory, shim, 2, padded, **padding),
            )

            @aiex.runtime_sequence(given)
            def _(x):
                aiex.npu_dma_memcpy_nd("in", 0, x, sizes=[1, 1, 1, 8], burst_length=128)

    for words in ("basic-sequential", "burst_length = 128", "dma_memcpy_nd", "padValue = 7 :"):
        assert words in str(context.module)
