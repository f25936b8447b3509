"""Designs that more than one suite measures."""

import os
from contextlib import contextmanager

import numpy as np

import aie.iron as iron
from aie.helpers.taplib import TensorAccessPattern
from aie.iron import CompileTime, In, ObjectFifo, Out, Program, Runtime, TaskGroup, Worker, kernels
from aie.iron.controlflow import range_
from aie.iron.device import Tile

TILE = 64


def array(dtype, *shape):
    return np.ndarray[shape, np.dtype[dtype]]


def with_settings(design, **settings):
    """A call of the jit design that runs with these IRONSAND_ variables."""

    @contextmanager
    def environment():
        former = dict(os.environ)
        os.environ.update({f"IRONSAND_{name.upper()}": str(v) for name, v in settings.items()})
        yield
        os.environ.clear()
        os.environ.update(former)

    def call(*args, **values):
        with environment():
            design(*args, **values)

    return call


def finish(workers, sequence, arguments):
    return Program(
        iron.get_current_device(), Runtime(sequence, arguments), workers
    ).resolve_program()


@iron.jit
def pipeline(seed: In, last: Out, *, objects: CompileTime[int], via_dma: CompileTime[bool] = False):
    """A source, two workers that add 1, and a sink: three hand-offs for each 64-byte object."""
    kind = array(np.int32, 16)
    first, result = ObjectFifo(kind), ObjectFifo(kind)
    a, b, c = (ObjectFifo(kind, depth=2, via_DMA=via_dma) for _ in range(3))

    def step(source, target):
        x, y = source.acquire(1), target.acquire(1)
        for i in range_(16):
            y[i] = x[i] + 1

    def begin(source, target):
        for _ in range_(objects):
            step(source, target)
            target.release(1)
        source.release(1)

    def middle(source, target):
        step(source, target)
        source.release(1)
        target.release(1)

    def end(source, target):
        for _ in range_(objects):
            step(source, target)
            source.release(1)
        target.release(1)

    def sequence(x, y, source, sink):
        source.fill(x)
        sink.drain(y, wait=True)

    stages = zip((begin, middle, middle, end), (first, a, b, c), (a, b, c, result), strict=True)
    workers = [Worker(body, [source.cons(), target.prod()]) for body, source, target in stages]
    return finish(workers, sequence, [kind, kind, first.prod(), result.cons()])


@iron.jit
def multiply_add(a: In, b: In, c: Out, *, size: CompileTime[int]):
    fifos = [ObjectFifo(array(np.int32, 1024)) for _ in range(3)]

    def body(*ends):
        x, y, out = (end.acquire(1) for end in ends)
        for i in range_(1024):
            out[i] = x[i] * y[i] + 1
        for end in ends:
            end.release(1)

    def sequence(a, b, c):
        fifos[0].prod().fill(a)
        fifos[1].prod().fill(b)
        fifos[2].cons().drain(c, wait=True)

    worker = Worker(body, [fifos[0].cons(), fifos[1].cons(), fifos[2].prod()])
    return finish([worker], sequence, [array(np.int32, size)] * 3)


@iron.jit
def matmul(a: In, b: In, c: Out, *, size: CompileTime[int], dtype: CompileTime[type]):
    """On 32 cores: a tile of A is broadcast along each row, and one of B up each column."""
    rows, columns, steps = 4, 8, size // TILE
    multiply = kernels.mm(TILE, TILE, TILE, dtype, np.int32)
    r, s, t = multiply.mac_dims
    tile_in, tile_out = array(dtype, TILE, TILE), array(np.int32, TILE, TILE)

    def blocks(height, width):
        return [(TILE // height, height * TILE), (TILE // width, width), (height, TILE), (width, 1)]

    a_in, b_in = ([ObjectFifo(tile_in) for _ in range(count)] for count in (rows, columns))
    c_out = [
        ObjectFifo(
            array(np.int32, rows * TILE, TILE),
            dims_to_stream=[(TILE // r, r * TILE), (r, t), (TILE // t, r * t), (t, 1)],
        )
        for _ in range(columns)
    ]
    a_rows = [
        f.cons().forward(Tile(2 * i, 1), dims_to_stream=blocks(r, s)) for i, f in enumerate(a_in)
    ]
    b_columns = [
        f.cons().forward(Tile(i, 1), dims_to_stream=blocks(s, t)) for i, f in enumerate(b_in)
    ]
    shares = [row * TILE * TILE for row in range(rows)]
    c_parts = [
        f.prod().join(shares, Tile(i, 1), obj_types=[tile_out] * rows, depths=[1] * rows)
        for i, f in enumerate(c_out)
    ]

    def body(a_end, b_end, c_end):
        sums = c_end.acquire(1)
        multiply.zero(sums)
        for _ in range_(steps):
            multiply(a_end.acquire(1), b_end.acquire(1), sums)
            a_end.release(1)
            b_end.release(1)
        c_end.release(1)

    workers = [
        Worker(
            body,
            [a_rows[row].cons(), b_columns[col].cons(), c_parts[col][row].prod()],
            Tile(col, 2 + row),
        )
        for col in range(columns)
        for row in range(rows)
    ]

    def tap(offset, sizes, strides):
        return TensorAccessPattern((size, size), offset, sizes, strides)

    def sequence(a, b, c, a_ends, b_ends, c_ends):
        across, stripe = steps // columns, columns * TILE
        for top in range(0, size, rows * TILE):
            group, sizes = TaskGroup(), [across, steps, TILE, TILE]
            for row, end in enumerate(a_ends):
                end.fill(a, tap((top + row * TILE) * size, sizes, [0, TILE, size, 1]), group=group)
            for col, (source, sink) in enumerate(zip(b_ends, c_ends, strict=True)):
                source.fill(b, tap(col * TILE, sizes, [stripe, TILE * size, size, 1]), group=group)
                band = tap(
                    top * size + col * TILE, [1, across, rows * TILE, TILE], [0, stripe, size, 1]
                )
                sink.drain(c, band, wait=True, group=group)
            group.finish()

    matrices = [array(dtype, size, size)] * 2 + [array(np.int32, size, size)]
    ends = [[f.prod() for f in a_in], [f.prod() for f in b_in], [f.cons() for f in c_out]]
    return finish(workers, sequence, matrices + ends)


def matmul_operands(size, dtype):
    rng = np.random.default_rng(0)
    a, b = (iron.randint(-9, 9, (size, size), dtype=dtype, generator=rng) for _ in range(2))
    return a, b, iron.zeros(size, size, dtype=np.int32)


def check_matmul(a, b, c):
    assert np.array_equal(c.numpy(), a.numpy().astype(np.float32) @ b.numpy().astype(np.float32))
