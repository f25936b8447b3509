"""Four workers each square a quarter of every object, which a memory tile deals out and gathers."""

import numpy as np

import aie.iron as iron
from aie.iron import CompileTime, In, ObjectFifo, Out, Program, Runtime, Worker
from aie.iron.controlflow import range_

SHARE, WORKERS = 256, 4


def vector(size):
    return np.ndarray[(size,), np.dtype[np.int32]]


@iron.jit
def square(x: In, y: Out, *, size: CompileTime[int]):
    source, sink = (ObjectFifo(vector(SHARE * WORKERS), name=name) for name in ("in", "out"))
    offsets, types = range(0, SHARE * WORKERS, SHARE), [vector(SHARE)] * WORKERS
    inputs = source.cons().split(offsets, obj_types=types)
    outputs = sink.prod().join(offsets, obj_types=types)

    def body(source, sink):
        a, b = source.acquire(1), sink.acquire(1)
        for i in range_(SHARE):
            b[i] = a[i] * a[i]
        source.release(1)
        sink.release(1)

    def sequence(x, y, source, sink):
        source.fill(x)
        sink.drain(y, wait=True)

    workers = [Worker(body, [a.cons(), b.prod()]) for a, b in zip(inputs, outputs, strict=True)]
    runtime = Runtime(sequence, [vector(size), vector(size), source.prod(), sink.cons()])
    return Program(iron.get_current_device(), runtime, workers).resolve_program()


x = iron.arange(32768, dtype=np.int32)
y = iron.zeros_like(x)
_, result = square(x, y, size=x.numel())
assert np.array_equal(y.numpy(), x.numpy() ** 2)
print(f"squares on {WORKERS} cores: {y[:6]} ... {y[-1]}")
print(f"predicted time on the device: {result.npu_time / 1000:.0f} us")
