"""Designs with known bottlenecks, and ways to read a report."""

import json
import re

import numpy as np

import aie.iron as iron
from aie.helpers.taplib import TensorAccessPattern
from aie.iron import ObjectFifo, Program, Runtime, Worker, kernels
from aie.iron.controlflow import range_
from designs import vector


def lanes(name, count, size, tile, work, dtype=np.int32, depth=2, label=str, trace=None):
    """`count` workers each call `work(input, output, kernel)` on a share of a tensor.

    Calls the design once, and returns its predicted time.
    """

    @iron.jit(use_cache=False, trace_config=trace)
    def design(x: iron.In, y: iron.Out):
        part, whole, share = vector(tile, dtype=dtype), vector(size, dtype=dtype), size // count
        sources, sinks = (
            [ObjectFifo(part, depth=depth, name=label(f"{side}{i}")) for i in range(count)]
            for side in ("in", "out")
        )
        copy = kernels.passthrough(tile, dtype)

        def core(source, sink):
            work(source.acquire(1), sink.acquire(1), copy)
            source.release(1)
            sink.release(1)

        def sequence(x, y):
            for i, (source, sink) in enumerate(zip(sources, sinks, strict=True)):
                tap = TensorAccessPattern((size,), i * share, [1, 1, 1, share], [0, 0, 0, 1])
                source.prod().fill(x, tap)
                sink.cons().drain(y, tap, wait=True)

        core.__name__ = label("lane")
        workers = [Worker(core, [a.cons(), b.prod()]) for a, b in zip(sources, sinks, strict=True)]
        program = Program(iron.get_current_device(), Runtime(sequence, [whole, whole]), workers)
        program.enable_trace(trace and trace.trace_size, workers[:1])
        return program.resolve_program(name)

    return design(iron.zeros(size, dtype=dtype), iron.zeros(size, dtype=dtype))[1].npu_time


def copy(x, y, kernel):
    kernel(x, y, x.shape[0])


def copy_slowly(x, y, kernel):
    """Takes about as long as a stream needs for the object."""
    for _ in range_(7):
        copy(x, y, kernel)


def square(x, y, _):
    for i in range_(x.shape[0]):
        y[i] = x[i] * x[i]


def blocks_of(path):
    """The data of a report, by id."""
    pattern = r'<script type="application/json" id="(\w+)">(.*)</script>'
    return {name: json.loads(text) for name, text in re.findall(pattern, path.read_text())}


def pages_of(path):
    """The data of each design or graph, by name."""
    blocks = blocks_of(path)
    return {
        page["name"]: page | blocks[page.get("design") or page["graph"]]
        for page in blocks["index"]["pages"]
    }
