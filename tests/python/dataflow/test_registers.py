import numpy as np
import pytest

from aie.dialects import aie, aiex
from aie.dialects.aie import DMAChannelDir, LockAction, WireBundle
from aie.extras.context import mlir_mod_ctx
from aie.ir import InsertionPoint
from aie.iron import ObjectFifo, Program, Runtime, ScratchpadParameter, Worker, sync_parameters
from aie.iron.device import NPU2
from designs import run, vector
from ironsand import _core

S2MM, MM2S = DMAChannelDir.S2MM, DMAChannelDir.MM2S


def test_switches_sort_packets_by_hand():
    def build():
        @aie.device(aie.AIEDevice.npu2)
        def _():
            left, right = aie.tile(0, 0), aie.tile(1, 0)
            aie.shim_mux(left)(lambda: aie.connect(WireBundle.DMA, 0, WireBundle.North, 3))
            aie.shim_mux(right)(lambda: aie.connect(WireBundle.North, 2, WireBundle.DMA, 0))
            aie.switchbox(right)(lambda: aie.connect(WireBundle.West, 1, WireBundle.South, 2))

            @aie.switchbox(left)
            def _():
                choice = aie.amsel(2, 3)
                aie.masterset(WireBundle.East, 1, [choice], keep_pkt_header=True)
                with InsertionPoint(aie.packet_rules(WireBundle.South, 3).rules.blocks.append()):
                    aie.rule(0x1F, 7, choice)
                aie.EndOp()

            aie.shim_dma_allocation("up", left, MM2S, 0)
            aie.shim_dma_allocation("down", right, S2MM, 0)

            @aiex.runtime_sequence(vector(2), vector(3))
            def _(x, y):
                aiex.npu_dma_memcpy_nd("up", 0, x, sizes=[1, 1, 1, 2], packet=(0, 7))
                aiex.npu_dma_memcpy_nd("down", 0, y, sizes=[1, 1, 1, 3])
                aiex.dma_wait("down")

    assert run(build, [10, 20], 3).tolist() == [7, 10, 20]
    with pytest.raises(ValueError, match="only inside @switchbox"):
        aie.connect(WireBundle.DMA, 0, WireBundle.North, 3)


def test_resets_run_a_core_and_a_channel_again():
    with mlir_mod_ctx() as context:

        @aie.device(aie.AIEDevice.npu2)
        def _():
            shim, tile = aie.tile(0, 0), aie.tile(0, 2)
            count = aie.buffer(tile, vector(1), initial_value=np.zeros(1, np.int32))
            go, done, sent = aie.lock(tile), aie.lock(tile), aie.lock(tile)
            aie.flow(tile, WireBundle.DMA, 0, shim, WireBundle.DMA, 0)
            aie.shim_dma_allocation("down", shim, S2MM, 0)

            @aie.core(tile)
            def _():
                aie.use_lock(go, LockAction.AcquireGreaterEqual)
                count[0] = count[0] + 1
                aie.use_lock(done, LockAction.Release)

            @aie.mem(tile)
            def _():
                @aie.dma(MM2S, 0)
                def _():
                    aie.use_lock(done, LockAction.AcquireGreaterEqual)
                    aie.dma_bd(count)
                    aie.use_lock(sent, LockAction.Release)

            @aiex.runtime_sequence(vector(1))
            def _(y):
                aiex.core_reset(tile)
                aiex.dma_channel_reset(tile, MM2S, 0)
                aiex.npu_push_queue(0, 2, MM2S, 0, False, 0, 0)
                aiex.set_lock(go, 1)
                aiex.npu_dma_memcpy_nd("down", 0, y, sizes=[1, 1, 1, 1])
                aiex.dma_wait("down")
                with pytest.raises(ValueError, match="no channel 0 that can be reset"):
                    aiex.dma_channel_reset(shim, MM2S, 0)

    executable, y = _core.Executable(context.module._core), np.zeros(1, np.int32)
    for call in (1, 2, 3):
        executable.call([y])
        assert y[0] == call


def test_scratchpad_parameters_reach_workers_and_transfers():
    factor, start, unused = (ScratchpadParameter(x, np.int32) for x in ("factor", "start", "spare"))
    source, sink = ObjectFifo(vector(2)), ObjectFifo(vector(2))

    def core(source, sink, factor, _):
        x, y = source.acquire(1), sink.acquire(1)
        y[0], y[1] = x[0] * factor.read(), x[1] * factor.read()
        source.release(1)
        sink.release(1)

    def sequence(x, y):
        sync_parameters()
        source.prod().fill(x, sizes=[2], offset_parameter=start)
        sink.cons().drain(y, wait=True)

    worker = Worker(core, [source.cons(), sink.prod(), factor, unused])
    module = Program(NPU2(), Runtime(sequence, [vector(8), vector(2)]), [worker]).resolve_program()
    assert "aiex.scratchpad_parameter @spare : i32" in str(module)
    assert "offset_parameter = @start" in str(module)

    executable, y = _core.Executable(module._core), np.zeros(2, np.int32)
    executable.set_parameter("factor", 10)
    executable.set_parameter("start", 5)
    executable.call([np.arange(8, dtype=np.int32), y])
    assert y.tolist() == [50, 60]


def test_the_dialect_declares_parameters_for_the_whole_module():
    with mlir_mod_ctx() as context:
        aiex.scratchpad_parameter("start", aiex.T.i32())

        @aie.device(aie.AIEDevice.npu2)
        def _():
            aie.flow(aie.tile(0, 0), dest=aie.tile(1, 0))
            aie.shim_dma_allocation("up", aie.tile(0, 0), MM2S, 0)
            aie.shim_dma_allocation("down", aie.tile(1, 0), S2MM, 0)

            @aiex.runtime_sequence(vector(8), vector(8))
            def _(x, y):
                aiex.npu_dma_memcpy_nd("up", 0, x, sizes=[1, 1, 1, 2], offset_parameter="start")
                aiex.npu_writebd(column=1, bd_id=0, buffer_length=2, valid_bd=1)
                aiex.npu_address_patch(0x201D004, 1, 0)
                aiex.npu_update_from_scratchpad(
                    0, 0x201D004, func=aiex.StateTableFunc.Mul, func_arg=8
                )
                aiex.npu_push_queue(1, 0, S2MM, 0, True, 0, 0)
                aiex.npu_sync(1, 0, S2MM, 0)

    executable, y = _core.Executable(context.module._core), np.zeros(8, np.int32)
    executable.set_parameter("start", 3)
    executable.call([np.arange(8, dtype=np.int32), y])
    assert y.tolist() == [0, 0, 0, 0, 0, 0, 3, 4]
