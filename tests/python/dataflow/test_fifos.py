import numpy as np
import pytest

import aie.iron as iron
from aie.helpers.taplib import TensorTiler2D
from aie.iron import Buffer, ObjectFifo, Program, Runtime, TaskGroup, Worker, WorkerRuntimeBarrier
from aie.iron.controlflow import range_, yield_
from aie.iron.dataflow import ObjectFifoLink
from aie.iron.device import AnyShimTile, Tile
from aie.iron.placers import SequentialPlacer
from aie.iron.runtime import IronRuntimeError
from designs import pipe, run, vector


def add(source, sink, term):
    a, b = source.acquire(1), sink.acquire(1)
    for i in range_(source.shape[0]):
        b[i] = a[i] + term
    source.release(1)
    sink.release(1)


def test_split_and_join_take_unequal_shares():
    def build():
        source, sink = ObjectFifo(vector(6)), ObjectFifo(vector(6))
        shares = {"offsets": [0, 2], "obj_types": [vector(2), vector(4)]}
        parts = source.cons().split(**shares, dims_to_stream=[None, [(2, 1), (2, 2)]])
        results = sink.prod().join(**shares)
        workers = Worker.grid(
            1, 2, lambda _, i: Worker(add, [parts[i].cons(), results[i].prod(), 10 * i])
        )
        return pipe(workers[0], source, sink, vector(6), vector(6))

    assert run(build, range(6)).tolist() == [0, 1, 12, 14, 13, 15]


def test_a_link_of_existing_fifos_can_rearrange_at_the_consumer():
    def build():
        source, middle, sink = (ObjectFifo(vector(6)) for _ in range(3))
        ObjectFifoLink(source.cons(), middle.prod())
        worker = Worker(add, [middle.cons(dims_from_stream=[(3, 1), (2, 3)]), sink.prod(), 0])
        return pipe([worker], source, sink, vector(6), vector(6))

    assert run(build, range(6)).tolist() == [0, 2, 4, 1, 3, 5]


def test_a_loop_of_the_sequence_carries_a_task():
    def build():
        source = ObjectFifo(vector(2))
        sink = source.cons().forward()

        def sequence(x, y, pairs):
            def drain(pair):
                return sink.cons().drain(
                    y, offset=6 - 2 * pair, sizes=[2], wait=True, managed=False
                )

            source.prod().fill(x)
            for pair, former, last in range_(1, pairs, iter_args=[drain(0)]):  # noqa: B007
                task = drain(pair)
                former.await_()
                yield_([task])
            last.await_()

        return Program(
            iron.get_current_device(), Runtime(sequence, [vector(8), vector(8), 4])
        ).resolve_program()

    assert run(build, range(8)).tolist() == [6, 7, 4, 5, 2, 3, 0, 1]


def test_the_older_spellings(capsys):
    @iron.jit(is_placed=False)
    def transpose_and_add(x, y, term=100):
        source, sink = ObjectFifo(vector(4), 2, "in"), ObjectFifo(vector(4), name="out")
        value, barrier = Buffer(vector(1), name="term", use_write_rtp=True), WorkerRuntimeBarrier()

        def core(source, sink, value, barrier):
            barrier.wait_for_value(1)
            add(source, sink, value[0])

        worker = Worker(core, [source.cons(), sink.prod(), value, barrier], placement=Tile(1, 3))
        rt = Runtime()
        with rt.sequence(vector(*x.shape), vector(*y.shape)) as (a, b):
            rt.start(worker)
            rt.inline_ops(lambda buffer: buffer.__setitem__(0, term), [value])
            rt.set_barrier(barrier, 1)
            group = rt.task_group()
            columns = TensorTiler2D.simple_tiler(x.shape, tile_col_major=True)[0]
            rt.fill(source.prod(), a, columns, task_group=group, placement=AnyShimTile)
            rt.drain(sink.cons(), b, wait=True, task_group=group, placement=Tile(1, 0))
            rt.finish_task_group(group)
        return Program(iron.get_current_device(), rt).resolve_program(
            SequentialPlacer(cores_per_col=2)
        )

    x, y = iron.arange(8, shape=(2, 4), dtype=np.int32), iron.zeros(4, 2, dtype=np.int32)
    transpose_and_add(x, y)
    assert np.array_equal(y.numpy(), x.numpy().T + 100)
    assert capsys.readouterr().err == ""


def test_handles():
    fifo = ObjectFifo(vector(2, 3, dtype=np.int16), depth=3, name="f")
    assert fifo.prod() is fifo.prod() and fifo.cons() is not fifo.cons()
    handle = fifo.prod()
    assert (handle.name, handle.depth, handle.shape, handle.dtype) == ("f", 3, (2, 3), np.int16)
    worker = Worker(None, [handle])
    assert handle.endpoint is worker and worker.fifos == [handle]
    with pytest.raises(ValueError, match="already has an owner"):
        Worker(None, [[handle]])


@pytest.mark.parametrize(
    "misuse, error, text",
    [
        (lambda f: Worker(None, [f]), ValueError, "its prod"),
        (lambda f: Worker(None, tile=Tile(0, 1)), ValueError, "row 1 holds memory tiles"),
        (lambda f: f.cons().split([0, 2], depths=[1]), ValueError, "depths has 1 entries"),
        (lambda f: f.prod().split([0, 2]), ValueError, "needs a consumer"),
        (lambda f: f.set_iter_count(257), ValueError, "from 1 to 256"),
        (lambda f: f.prod().fill(None), RuntimeError, "only in the body of the runtime sequence"),
        (lambda f: TaskGroup(), IronRuntimeError, "only in the body"),
        (lambda f: ObjectFifo(vector(4), depth=0), ValueError, "depth"),
        (lambda f: ObjectFifo(vector(4), plio=True), NotImplementedError, r"plio.*\[unsupported\]"),
        (lambda f: Program(None, Runtime()), ValueError, "needs a device"),
    ],
)
def test_misuse_is_named(misuse, error, text):
    with pytest.raises(error, match=f"test_fifos.py:.*{text}"):
        misuse(ObjectFifo(vector(4)))
