"""Small designs that the dataflow tests share."""

import subprocess
import sys
import textwrap

import numpy as np

import aie.iron as iron
from aie.iron import ObjectFifo, Program, Runtime, Worker


def vector(*shape, dtype=np.int32):
    return np.ndarray[shape, np.dtype[dtype]]


def pipe(workers, source, sink, sent, received):
    def sequence(x, y):
        source.prod().fill(x)
        sink.cons().drain(y, wait=True)

    runtime = Runtime(sequence, [sent, received])
    return Program(iron.get_current_device(), runtime, workers).resolve_program()


def stage(body, given, made=None, extra=()):
    """One worker that calls `body(input, output, *extra)` on objects as large as the tensors."""
    made = made or given
    source, sink = ObjectFifo(given, name="in"), ObjectFifo(made, name="out")

    def core(source, sink, *extra):
        body(source.acquire(1), sink.acquire(1), *extra)
        source.release(1)
        sink.release(1)

    return pipe([Worker(core, [source.cons(), sink.prod(), *extra])], source, sink, given, made)


def run(build, x, size=None, dtype=None):
    """Calls the design that `build` makes on the values `x`, and returns its output."""

    @iron.jit(use_cache=False)
    def design(x: iron.In, y: iron.Out):
        return build()

    x = np.asarray(x, getattr(x, "dtype", np.int32))
    y = iron.zeros(size or x.shape, dtype=dtype or x.dtype)
    design(iron.tensor(x, dtype=x.dtype), y)
    return y.numpy()


def script(folder, text, name="main.py"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))
    return path


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=120, **options
    )


def ironsand(*arguments, **options):
    return python("-m", "ironsand", *arguments, **options)
