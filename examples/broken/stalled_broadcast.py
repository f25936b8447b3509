"""Subtracts each column's total from its rows, and stalls. A device would only time out."""

import numpy as np

import aie.iron as iron
from aie.iron import In, ObjectFifo, Out, Program, Runtime, Worker
from aie.iron.controlflow import range_

ROWS, WIDTH = 6, 128
row_type = np.ndarray[(WIDTH,), np.dtype[np.int32]]
table_type = np.ndarray[(ROWS, WIDTH), np.dtype[np.int32]]


def total(rows, totals):
    sums = totals.acquire(1)
    for i in range_(WIDTH):
        sums[i] = 0
    for _ in range_(ROWS):
        row = rows.acquire(1)
        for i in range_(WIDTH):
            sums[i] += row[i]
        rows.release(1)
    totals.release(1)


def centre(rows, totals, results):
    sums = totals.acquire(1)
    for _ in range_(ROWS):
        row, result = rows.acquire(1), results.acquire(1)
        for i in range_(WIDTH):
            result[i] = row[i] - sums[i]
        rows.release(1)
        results.release(1)
    totals.release(1)


@iron.jit
def design(x: In, y: Out):
    rows, totals, results = (ObjectFifo(row_type, name=n) for n in ("rows", "totals", "results"))
    workers = [
        Worker(total, [rows.cons(), totals.prod()]),
        Worker(centre, [rows.cons(), totals.cons(), results.prod()]),
    ]

    def sequence(x, y):
        rows.prod().fill(x)
        results.cons().drain(y, wait=True)

    runtime = Runtime(sequence, [table_type, table_type])
    return Program(iron.get_current_device(), runtime, workers).resolve_program()


design(iron.ones(ROWS, WIDTH, dtype=np.int32), iron.zeros(ROWS, WIDTH, dtype=np.int32))
