"""The designs of the measured rows. Each function runs one and returns its prediction.

They move the same objects along the same paths as the measured programs, and call kernels of the
same sizes. Their values mean nothing: layouts that cost no time are left out.
"""

import numpy as np
from ml_dtypes import bfloat16

import aie.iron as iron
from aie.helpers.taplib import TensorAccessPattern
from aie.iron import Buffer, ObjectFifo, Program, Runtime, TaskGroup, Worker, kernels
from aie.iron.controlflow import range_
from aie.iron.device import Tile
from iron import operators
from ironsand import _core

LINE = 1024
DTYPES = {
    "bf16": bfloat16,
    "f32": np.float32,
    "int8": np.int8,
    "int16": np.int16,
    "int32": np.int32,
}


def vector(size, dtype):
    return np.ndarray[(size,), np.dtype[dtype]]


def pattern(total, offset, *levels):
    """`levels` are pairs of a size and a stride, outermost first."""
    levels = [(1, 0)] * (4 - len(levels)) + list(levels)
    return TensorAccessPattern((1, total), offset, *map(list, zip(*levels, strict=True)))


def share(total, count, index):
    return pattern(total, total // count * index, (total // count, 1))


def run(tensors, ends, workers, sequence):
    """`tensors` are pairs of a size and a dtype. `sequence` takes them as one list."""

    def spread(*arguments):
        sequence(arguments[: len(tensors)])

    runtime = Runtime(spread, [*(vector(*tensor) for tensor in tensors), ends])
    module = Program(iron.get_current_device(), runtime, workers).resolve_program()
    return _core.Executable(module._core).call([np.zeros(*tensor) for tensor in tensors])


def each_object(kernel, *numbers):
    def body(*ends):
        kernel(*(end.acquire(1) for end in ends), *numbers)
        for end in ends:
            end.release(1)

    return body


def operator(name, **fields):
    op = getattr(operators, name)(**fields)
    arrays = [np.zeros(slot.shape, slot.dtype) for slot in op.buffers]
    return op._load(frozenset()).call(arrays, {})


def lines(kernel, count, elements):
    """Lanes from the shim to a core and back, or with no kernel through a memory tile."""
    dtype = np.int32 if kernel in ("none", "passthrough") else bfloat16
    arity = 2 if kernel in ("add", "mul") else 1
    lanes, workers = [], []
    for _ in range(count):
        sources = [ObjectFifo(vector(LINE, dtype)) for _ in range(arity)]
        if kernel == "none":
            sink = sources[0].cons().forward()
        else:
            sink = ObjectFifo(vector(LINE, dtype))
            numbers = [LINE] if kernel in ("passthrough", "softmax") else []
            body = each_object(getattr(kernels, kernel)(tile_size=LINE), *numbers)
            workers.append(Worker(body, [*(source.cons() for source in sources), sink.prod()]))
        lanes.append([*(source.prod() for source in sources), sink.cons()])

    def sequence(tensors):
        for index, lane in enumerate(lanes):
            for end, tensor in zip(lane[:-1], tensors, strict=False):
                end.fill(tensor, share(elements, count, index))
        for index, lane in enumerate(lanes):
            lane[-1].drain(tensors[-1], share(elements, count, index), wait=True)

    ends = [end for lane in lanes for end in lane]
    return run([(elements, dtype)] * (arity + 1), ends, workers, sequence)


def column_of_exp(elements):
    """A memory tile deals lines out to four cores, and gathers them."""
    source, sink = (ObjectFifo(vector(4 * LINE, bfloat16)) for _ in range(2))
    offsets, types = list(range(0, 4 * LINE, LINE)), [vector(LINE, bfloat16)] * 4
    inputs = source.cons().split(offsets, obj_types=types)
    outputs = sink.prod().join(offsets, obj_types=types)
    body = each_object(kernels.bf16_exp(tile_size=LINE))
    workers = [Worker(body, [a.cons(), b.prod()]) for a, b in zip(inputs, outputs, strict=True)]
    fill, drain = source.prod(), sink.cons()

    def sequence(tensors):
        fill.fill(tensors[0])
        drain.drain(tensors[1], wait=True)

    return run([(elements, bfloat16)] * 2, [fill, drain], workers, sequence)


def reduction(kernel, dtype, count, elements):
    """Each core reduces its share a line at a time, and sends one word."""
    dtype = DTYPES[dtype]
    word = 4 // np.dtype(dtype).itemsize
    reduce = getattr(kernels, kernel)(tile_size=LINE, dtype=dtype)

    def body(source, sink):
        result = sink.acquire(1)
        for _ in range_(elements // count // LINE):
            reduce(source.acquire(1), result, LINE)
            source.release(1)
        sink.release(1)

    pairs = [
        (ObjectFifo(vector(LINE, dtype)), ObjectFifo(vector(word, dtype))) for _ in range(count)
    ]
    workers = [Worker(body, [source.cons(), sink.prod()]) for source, sink in pairs]
    fills, drains = [a.prod() for a, _ in pairs], [b.cons() for _, b in pairs]

    def sequence(tensors):
        for index, end in enumerate(fills):
            end.fill(tensors[0], share(elements, count, index))
        for index, end in enumerate(drains):
            end.drain(tensors[1], share(word * count, count, index), wait=True)

    return run([(elements, dtype), (word * count, dtype)], fills + drains, workers, sequence)


def grouped_reads(groups):
    """Eight cores take 8 MiB and do nothing with it. The last transfer of a group is awaited."""
    elements = 2 << 20
    fifos = [ObjectFifo(vector(LINE, np.int32)) for _ in range(8)]
    workers = [Worker(each_object(lambda _: None), [fifo.cons()]) for fifo in fifos]
    fills = [fifo.prod() for fifo in fifos]

    def sequence(tensors):
        for first in range(0, 8 * groups, 8):
            group = TaskGroup()
            for index, end in enumerate(fills):
                part = share(elements, 8 * groups, first + index)
                end.fill(tensors[0], part, group=group, wait=index == 7)
            group.finish()

    return run([(elements, np.int32)], fills, workers, sequence)


def convolution(width, height, channels):
    row, weights = width * channels, channels * channels
    rows_in, table = (
        ObjectFifo(vector(2 * row, np.int8)),
        ObjectFifo(vector(weights, np.int8), depth=1),
    )
    source, sink = (
        rows_in.cons().forward(obj_type=vector(row, np.int8)),
        ObjectFifo(vector(row, np.int8)),
    )
    rows_out = sink.cons().forward(obj_type=vector(2 * row, np.int8))
    convolve = kernels.conv2dk1_i8(width, channels, channels)

    def body(table, source, sink):
        held = table.acquire(1)
        for _ in range_(height):
            convolve(source.acquire(1), held, sink.acquire(1), width, channels, channels, 10)
            source.release(1)
            sink.release(1)
        table.release(1)

    ends = [rows_in.prod(), table.prod(), rows_out.cons()]
    tensors = [(row * height, np.int8), (weights, np.int8), (row * height, np.int8)]
    worker = Worker(body, [table.cons(), source.cons(), sink.prod()])
    return run(tensors, ends, [worker], lambda tensors: fill_two_and_drain(ends, tensors))


def fill_two_and_drain(ends, tensors, patterns=(None, None, None), group=None):
    ends[0].fill(tensors[0], patterns[0], group=group)
    ends[1].fill(tensors[1], patterns[1], group=group)
    ends[2].drain(tensors[2], patterns[2], group=group, wait=True)


def accumulating(multiply, steps, finish=None):
    """A worker's body. With `finish`, the sums are kept in a buffer until they are complete."""

    def body(a, b, c, own_sums=None):
        sums = own_sums if finish else c.acquire(1)
        multiply.zero(sums)
        for _ in range_(steps):
            multiply(a.acquire(1), b.acquire(1), sums)
            a.release(1)
            b.release(1)
        if finish:
            finish(c.acquire(1))
        c.release(1)

    return body


def matrix_vector(size):
    (M, K), side = size, 32
    a, b = ObjectFifo(vector(side * side, np.int16)), ObjectFifo(vector(side, np.int16))
    c = ObjectFifo(vector(side, np.int32))
    body = accumulating(kernels.mv(side, side), K // side)
    worker = Worker(body, [a.cons().forward().cons(), b.cons(), c.prod()])
    patterns = (
        pattern(M * K, 0, (M // side, side * K), (K // side, side), (side, K), (side, 1)),
        pattern(K, 0, (M // side, 0), (1, 0), (1, 0), (K, 1)),
        None,
    )
    ends, tensors = (
        [a.prod(), b.prod(), c.cons()],
        [(M * K, np.int16), (K, np.int16), (M, np.int32)],
    )
    return run(tensors, ends, [worker], lambda tensors: fill_two_and_drain(ends, tensors, patterns))


def gemm(size, tile, columns, types, rows=4, k_run=None, c_depth=2, **switches):
    """A row of cores shares each tile of A, a column each tile of B, and a core keeps one of C.

    Host memory is read `k_run` columns of A at a time. The switches are `b_by_column`,
    `c_by_column`, `bfp16` and `wide_sums`, which keeps sums in float32 until they are complete.
    """
    (M, K, N), (m, k, n) = size, tile
    narrow, wide = (DTYPES[name] for name in types)
    k_run, feeds = k_run or k, min(rows, columns)
    per_feed, across = rows // feeds, N // n // columns
    sum_type = np.float32 if switches.get("wide_sums") else wide
    multiply = kernels.mm(
        m, k, n, narrow, sum_type, emulate_bf16_mmul_with_bfp16="bfp16" in switches
    )
    # Clearing the result stands in for narrowing the sums into it: both are bound by their stores.
    finish = kernels.mm(m, k, n, narrow, wide).zero if sum_type != wide else None

    def dealt(fifo, ways, elements, column):
        piece, where = vector(elements, narrow), Tile(column, 1)
        if ways == 1:
            return [fifo.cons().forward(obj_type=piece, tile=where)]
        offsets = [elements * way for way in range(ways)]
        return fifo.cons().split(offsets, obj_types=[piece] * ways, tile=where)

    a = [ObjectFifo(vector(per_feed * m * k_run, narrow)) for _ in range(feeds)]
    b = [ObjectFifo(vector(k_run * n, narrow)) for _ in range(columns)]
    c = [ObjectFifo(vector(rows * m * n, wide)) for _ in range(columns)]
    spacing = columns // feeds
    a_rows = [
        part for i, fifo in enumerate(a) for part in dealt(fifo, per_feed, m * k, i * spacing)
    ]
    workers = []
    for column in range(columns):
        (b_column,) = dealt(b[column], 1, k * n, column)
        c_parts = (
            c[column]
            .prod()
            .join(
                [m * n * row for row in range(rows)],
                obj_types=[vector(m * n, wide)] * rows,
                depths=[1 if finish else c_depth] * rows,
                tile=Tile(column, 1),
            )
        )
        for row in range(rows):
            ends = [a_rows[row].cons(), b_column.cons(), c_parts[row].prod()]
            sums = [Buffer(vector(m * n, sum_type))] if finish else []
            body = accumulating(multiply, K // k, finish)
            workers.append(Worker(body, ends + sums, tile=Tile(column, 2 + row)))

    def a_pattern(top, feed):
        levels = (across, 0), (K // k_run, k_run), (per_feed * m, K), (k_run, 1)
        return pattern(M * K, (top + feed * per_feed * m) * K, *levels)

    def b_pattern(column):
        if switches.get("b_by_column"):
            levels = (across, n * K), (K // k_run, k_run), (n, K), (k_run, 1)
            return pattern(K * N, column * across * n * K, *levels)
        return pattern(K * N, column * n, (across, columns * n), (K // k, k * N), (k, N), (n, 1))

    def c_pattern(top, column):
        if switches.get("c_by_column"):
            levels = (across, columns * n * M), (rows, m), (n, M), (m, 1)
            return pattern(M * N, column * n * M + top, *levels)
        return pattern(M * N, top * N + column * n, (across, columns * n), (rows * m, N), (n, 1))

    fills_a = [fifo.prod(tile=Tile(i * spacing, 0)) for i, fifo in enumerate(a)]
    fills_b = [fifo.prod(tile=Tile(i, 0)) for i, fifo in enumerate(b)]
    drains = [fifo.cons(tile=Tile(i, 0)) for i, fifo in enumerate(c)]

    def sequence(tensors):
        """Keeps two bands of C's rows queued."""
        groups = []
        for top in range(0, M, rows * m):
            groups.append(group := TaskGroup())
            for column in range(columns):
                drains[column].drain(tensors[2], c_pattern(top, column), group=group, wait=True)
                if column < feeds:
                    fills_a[column].fill(tensors[0], a_pattern(top, column), group=group)
                fills_b[column].fill(tensors[1], b_pattern(column), group=group)
            if len(groups) == 2:
                groups.pop(0).finish()
        groups.pop().finish()

    tensors = [(M * K, narrow), (K * N, narrow), (M * N, wide)]
    return run(tensors, fills_a + fills_b + drains, workers, sequence)
