import sys

import numpy as np
import pytest

import aie.iron as iron
from aie.dialects import aie, aiex
from aie.dialects.aie import DMAChannelDir, LockAction, ObjectFifoPort, WireBundle
from aie.iron import Acquire, Bd, Buffer, DmaChannel, Flow, Lock, Release, TileDma, Worker
from aie.iron.controlflow import range_
from aie.iron.device import Tile
from designs import run, vector


def test_the_dialects_fifos_links_and_transfers():
    def build():
        @aie.device(aie.AIEDevice.npu2_1col)
        def _():
            shim, memory, tile = aie.tile(0, 0), aie.tile(0, 1), aie.tile(0, 2)
            outer = aie.object_fifo("outer", shim, memory, 2, vector(4))
            inner = aie.object_fifo("inner", memory, tile, [2, 3], vector(4), [(2, 1), (2, 2)])
            out = aie.object_fifo("out", tile, shim, 2, vector(4))
            aie.object_fifo_link(outer, inner)
            factor = aie.buffer(tile, vector(1), "factor", use_write_rtp=True)

            @aie.core(tile)
            def _():
                for _ in range_(sys.maxsize):
                    a, b = (
                        inner.acquire(ObjectFifoPort.Consume, 1),
                        out.acquire(ObjectFifoPort.Produce, 1),
                    )
                    for i in range_(4):
                        b[i] = a[i] * factor[0]
                    inner.release(ObjectFifoPort.Consume, 1)
                    out.release(ObjectFifoPort.Produce, 1)

            @aiex.runtime_sequence(vector(8), vector(4))
            def _(x, y):
                factor[0] = 10
                aiex.npu_dma_memcpy_nd(outer, 0, x, offsets=[0, 0, 0, 4], sizes=[1, 1, 1, 4])
                aiex.npu_dma_memcpy_nd("out", 1, y, sizes=[1, 1, 1, 4])
                aiex.dma_wait(out)

    assert run(build, range(8), 4).tolist() == [40, 60, 50, 70]


def test_the_dialects_descriptor_blocks():
    def build():
        @aie.device(aie.AIEDevice.npu2)
        def _():
            shim, memory = aie.tile(0, 0), aie.tile(0, 1)
            data = aie.buffer(memory, vector(4))
            empty, full = aie.lock(memory, init=2), aie.lock(memory, init=0)
            aie.flow(shim, WireBundle.DMA, 0, memory, WireBundle.DMA, 0)
            aie.packetflow(
                5, memory, WireBundle.DMA, 0, {"dest": shim, "port": WireBundle.DMA, "channel": 1}
            )
            aie.shim_dma_allocation("up", shim, DMAChannelDir.MM2S, 0)

            def move(take, give, amount, **pattern):
                aie.use_lock(take, LockAction.AcquireGreaterEqual, amount)
                aie.dma_bd(data, **pattern)
                aie.use_lock(give, LockAction.Release, amount)

            @aie.memtile_dma(memory)
            def _(block):
                aie.dma_start(DMAChannelDir.S2MM, 0, dest=block[1], chain=block[3])
                for number, offset in ((1, 2), (2, 0)):
                    with block[number]:
                        move(empty, full, 1, offset=offset, transfer_len=2)
                        aie.next_bd(block[3 - number])
                with block[3]:
                    aie.dma(DMAChannelDir.MM2S, 0)(lambda: move(full, empty, 2, packet=(0, 5)))

            @aiex.runtime_sequence(vector(4), vector(4))
            def _(x, y):
                down = aiex.dma_configure_task(shim, DMAChannelDir.S2MM, 1, issue_token=True)
                with aie.bds(down) as block, block[0]:
                    aiex.shim_dma_bd(y, sizes=[1, 1, 1, 4])
                    aie.EndOp()
                aiex.dma_start_task(aiex.shim_dma_single_bd_task("up", x, sizes=[4]), down)
                aiex.dma_await_task(down)

    assert run(build, range(4)).tolist() == [2, 3, 0, 1]


def test_a_worker_with_its_own_locks_and_channels():
    def build():
        shim, tile = Tile(0, 0), Tile(0, 2)
        data = Buffer(vector(4), tile=tile)
        empty, arrived, done = Lock(tile, init=1), Lock(tile), Lock(tile)

        def negate():
            arrived.acquire()
            for i in range_(4):
                data[i] = 0 - data[i]
            done.release()

        def sequence(x, y):
            sink = aiex.shim_dma_single_bd_task("down", y, issue_token=True)
            aiex.dma_start_task(aiex.shim_dma_single_bd_task("up", x), sink)
            sink.await_()

        runtime = iron.Runtime(sequence, [vector(8), vector(8)])
        runtime.add_flow(Flow(shim, tile, shim_symbol="up"))
        runtime.add_flow(Flow(tile, shim, shim_symbol="down"))
        steps = ((DMAChannelDir.S2MM, empty, arrived), (DMAChannelDir.MM2S, done, empty))
        channels = [
            DmaChannel(way, 0, [Bd(data, acquires=[Acquire(a)], releases=[Release(b)])])
            for way, a, b in steps
        ]
        runtime.add_tile_dma(TileDma(tile, channels))
        return iron.Program(
            iron.get_current_device(), runtime, [Worker(negate, tile=tile)]
        ).resolve_program()

    assert np.array_equal(run(build, range(8)), -np.arange(8))


def test_a_register_is_written_only_in_the_sequence():
    with pytest.raises(RuntimeError, match="writing a register is possible only in the body"):
        aiex.npu_write32(0x1D000, 1)


def test_a_descriptor_is_blamed_at_its_own_line():
    def build():
        tile = Tile(0, 2)
        runtime = iron.Runtime()
        too_long = Bd(Buffer(vector(4), tile=tile), length=8)
        runtime.add_tile_dma(TileDma(tile, [DmaChannel(DMAChannelDir.MM2S, 0, [too_long])]))
        return iron.Program(iron.get_current_device(), runtime).resolve_program()

    line = build.__code__.co_firstlineno + 3
    with pytest.raises(RuntimeError, match=f"test_low_level.py:{line}: .*reaches element 7"):
        run(build, range(4))


def test_a_channels_pad_value_is_one_element():
    def build():
        shim, memory, data = Tile(0, 0), Tile(0, 1), np.arange(4, dtype=np.int8)
        padded = Bd(Buffer(initial_value=data), sizes=[4], strides=[1], pad_dimensions=[(4, 0)])

        def sequence(_, y):
            task = aiex.shim_dma_single_bd_task("down", y, issue_token=True)
            aiex.dma_start_task(task)
            task.await_()

        runtime = iron.Runtime(sequence, [vector(1), vector(8, dtype=np.int8)])
        runtime.add_flow(Flow(memory, shim, shim_symbol="down"))
        runtime.add_tile_dma(TileDma(memory, [DmaChannel(DMAChannelDir.MM2S, 0, [padded], -3)]))
        return iron.Program(iron.get_current_device(), runtime).resolve_program()

    assert run(build, [0], 8, np.int8).tolist() == [-3, -3, -3, -3, 0, 1, 2, 3]
