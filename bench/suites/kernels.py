"""Users' C++ kernels: building, loading, and their speed beside the built-in ones."""

import itertools
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from ml_dtypes import bfloat16

import aie.iron as iron
from aie.iron import CompileTime, ExternalFunction, In, ObjectFifo, Out, Worker, kernels
from aie.iron.controlflow import range_
from harness import Bench, Peer
from suites._designs import TILE, array, finish, with_settings

SOURCES = Path(__file__).parent.parent / "kernels"


def on_one_core(kernel, calls, zero=None):
    """Calls the kernel again and again on one set of objects, so that little else is timed."""
    fifos = [ObjectFifo(kind, depth=1) for kind in kernel.arg_types()]

    def body(*ends):
        objects = [end.acquire(1) for end in ends]
        if zero is not None:
            zero(objects[2])
        for _ in range_(calls):
            kernel(*objects)
        for end in ends:
            end.release(1)

    def sequence(a, b, c):
        fifos[0].prod().fill(a)
        fifos[1].prod().fill(b)
        fifos[2].cons().drain(c, wait=True)

    worker = Worker(body, [fifos[0].cons(), fifos[1].cons(), fifos[2].prod()])
    return finish([worker], sequence, kernel.arg_types())


@iron.jit
def add(a: In, b: In, c: Out, *, built_in: CompileTime[bool], calls: CompileTime[int]):
    types = [array(bfloat16, 1024)] * 3
    if built_in:
        return on_one_core(kernels.add(), calls)
    own = ExternalFunction("add_1024", source_file=str(SOURCES / "add.cc"), arg_types=types)
    return on_one_core(own, calls)


@iron.jit
def multiply(a: In, b: In, c: Out, *, built_in: CompileTime[bool], calls: CompileTime[int]):
    kernel = library = kernels.mm(TILE, TILE, TILE, bfloat16, np.float32)
    if not built_in:
        blocks = zip(("ROWS", "INNER", "COLUMNS"), library.mac_dims, strict=True)
        kernel = ExternalFunction(
            "matmul_64",
            source_file=str(SOURCES / "matmul.cc"),
            arg_types=library.arg_types(),
            compile_flags=[f"-DBLOCK_{name}={size}" for name, size in blocks],
        )
    return on_one_core(kernel, calls, library.zero)


@iron.jit
def counted(
    a: In,
    b: In,
    c: Out,
    *,
    is_scalar: CompileTime[bool],
    counts: CompileTime[bool],
    calls: CompileTime[int],
):
    name, file, dtype = (
        ("scalar_product", "scalar.cc", np.int32) if is_scalar else ("add_1024", "add.cc", bfloat16)
    )
    kernel = ExternalFunction(
        name,
        source_file=str(SOURCES / file),
        arg_types=[array(dtype, 1024)] * 3,
        compile_flags=[] if counts else ["-DIRONSAND_UNCOUNTED"],
    )
    return on_one_core(kernel, calls)


def operands(size, result):
    values = np.random.default_rng(0).standard_normal((2, size)).astype(bfloat16)
    return [*(iron.tensor(row, dtype=bfloat16) for row in values), iron.zeros(size, dtype=result)]


def building(bench: Bench):
    """Each time is that of a new design's first call, so it includes tracing and compiling."""
    tensors, serial = operands(1024, bfloat16), itertools.count(1)
    with tempfile.TemporaryDirectory() as folder:

        def first_call(cache=None):
            cache = cache or tempfile.mkdtemp(dir=folder)
            with_settings(add, cache=cache)(*tensors, built_in=False, calls=next(serial))

        first_call(folder)
        cold, cached = bench.time(first_call, partial(first_call, folder), rounds=5)
    bench.record("first build of a small vector kernel", cold, "the budget", 1.5, at_most=1)
    bench.record("the same from the cache", cached, "the budget", 0.02, at_most=1)


def running(bench: Bench):
    for work, design, size, result, calls, target in (
        ("bf16 mmul in aie_api, 64^3", multiply, TILE * TILE, np.float32, 500, 0.7),
        ("bf16 add in aie_api, 1024 elements", add, 1024, bfloat16, 10_000, 0.5),
    ):
        ours, theirs = operands(size, result), operands(size, result)
        peer = partial(design, *theirs, built_in=True, calls=calls)
        own = partial(design, *ours, built_in=False, calls=calls)
        bench.compare(work, own, Peer("the built-in kernel", peer, at_least=target))
        assert ours[2].numpy().any() and np.array_equal(ours[2].numpy(), theirs[2].numpy())


def counting(bench: Bench):
    """The price of the counters of scalar work."""
    for work, dtype, calls, most in (
        ("a scalar int32 product, 32^3, counted", np.int32, 1000, 1.3),
        ("bf16 add in aie_api, 1024 elements, counted", bfloat16, 10_000, 1.05),
    ):
        values = np.random.default_rng(0).integers(-9, 9, (2, 1024)).astype(dtype)
        inputs = [iron.tensor(row, dtype=dtype) for row in values]
        ours, theirs = iron.zeros(1024, dtype=dtype), iron.zeros(1024, dtype=dtype)
        design = partial(counted, *inputs, is_scalar=dtype is np.int32, calls=calls)
        peer = Peer("the same uncounted", partial(design, theirs, counts=False), at_most=most)
        bench.compare(work, partial(design, ours, counts=True), peer)
        assert ours.numpy().any() and np.array_equal(ours.numpy(), theirs.numpy())


def run(bench: Bench):
    building(bench)
    running(bench)
    counting(bench)
