"""Prints the MLIR of a design in which two cores find where two camera frames differ."""

import sys

import numpy as np

from aie.helpers.taplib import TensorAccessPattern
from aie.iron import Kernel, ObjectFifo, Program, Runtime, Worker
from aie.iron.device import NPU1, NPU2

WIDTH, HEIGHT, CORES = 320, 240, 2

line, frame = (np.ndarray[(size,), np.dtype[np.uint8]] for size in (WIDTH, WIDTH * HEIGHT))
difference = Kernel("difference", "difference.o", [line, line, line, np.int32])


def compare(before, after, change, kernel):
    kernel(before.acquire(1), after.acquire(1), change.acquire(1), WIDTH)
    for fifo in (before, after, change):
        fifo.release(1)


fifos = [
    [ObjectFifo(line, name=f"{name}{core}") for name in ("before", "after", "change")]
    for core in range(CORES)
]


def sequence(before, after, change):
    """Each core takes one band of the frame."""
    band = WIDTH * HEIGHT // CORES
    for core, (a, b, c) in enumerate(fifos):
        part = TensorAccessPattern((WIDTH * HEIGHT,), core * band, [1, 1, 1, band], [0, 0, 0, 1])
        a.prod().fill(before, part)
        b.prod().fill(after, part)
        c.cons().drain(change, part, wait=True)


workers = [Worker(compare, [a.cons(), b.cons(), c.prod(), difference]) for a, b, c in fifos]
device = NPU2() if sys.argv[1:] == ["npu2"] else NPU1()
print(Program(device, Runtime(sequence, [frame] * 3), workers).resolve_program())
