import numpy as np
import pytest

import aie.iron as iron
from aie.iron import In, ObjectFifo, Out, Program, Runtime, Worker, algorithms, kernels


def ints(count):
    return np.ndarray[(count,), np.dtype[np.int32]]


def run(build, *inputs):
    """The output of a design of one or two inputs and an output like the first."""

    @iron.jit
    def unary(a: In, out: Out):
        return build()

    @iron.jit
    def binary(a: In, b: In, out: Out):
        return build()

    tensors = [iron.tensor(values, dtype=values.dtype) for values in inputs]
    out = iron.zeros_like(tensors[0])
    (unary, binary)[len(inputs) - 1](*tensors, out)
    return out.numpy().tolist()


X = np.arange(256, dtype=np.int32)


@pytest.mark.parametrize("name", ["transform", "transform_parallel", "transform_typed"])
def test_a_function_is_traced_on_elements(name):
    transform = getattr(algorithms, name)
    assert run(lambda: transform(lambda v: v * v - 1, ints(256)), X) == (X * X - 1).tolist()


@pytest.mark.parametrize("name", ["transform_binary", "transform_parallel_binary"])
def test_binary_forms_take_the_tile_size_by_position(name):
    def build():
        return getattr(algorithms, name)(lambda a, b: a - b, ints(256), 32)

    assert run(build, X, X[::-1].copy()) == (2 * X - 255).tolist()
    assert "memref<32xi32>" in str(build())


def test_the_older_forms_take_tensors():
    x, out, factor = (iron.tensor(v, dtype=np.int32) for v in (X, 0 * X, np.int32([7])))
    scale = kernels.scale(64)
    iron.jit(is_placed=False)(algorithms.transform)(scale, x, out, factor, tile_size=64)
    assert out.numpy().tolist() == (7 * X).tolist()
    iron.jit(is_placed=False)(algorithms.for_each)(lambda v: v + 2, x)
    assert x.numpy().tolist() == (X + 2).tolist()
    with pytest.raises(ValueError, match="shape.*doesn't match"):
        algorithms.transform(abs, x, factor)


def test_mistakes_are_reported_at_the_callers_line():
    with pytest.raises(ValueError, match=r"test_algorithms.py:\d+.*multiple of tile size"):
        algorithms.for_each(abs, ints(17))
    with pytest.raises(ValueError, match="num_channels"):
        algorithms.transform_parallel(abs, ints(256), num_channels=3)
    with pytest.raises(TypeError, match="needs a kernel"):
        algorithms.reduce(max, ints(16), ints(1))
    with pytest.raises(TypeError, match="expected a type"):
        algorithms.transform(abs, 256)
    with pytest.raises(ZeroDivisionError):
        algorithms.transform(lambda v: v + 1 // 0, ints(16))


def rows_design(loop):
    """One worker between rows of 4, with a second input."""
    first, second, result = (ObjectFifo(ints(4), depth=3) for _ in range(3))

    def sequence(a, b, out):
        first.prod().fill(a)
        second.prod().fill(b)
        result.cons().drain(out, wait=True)

    worker = Worker(loop, [first.cons(), second.cons(), result.prod()])
    runtime = Runtime(sequence, [ints(16)] * 3)
    return Program(iron.get_current_device(), runtime, [worker]).resolve_program()


def test_row_loops():
    a, b = X[:16].reshape(4, 4), 100 * X[:16].reshape(4, 4)

    def add(out, *rows):
        for i in range(4):
            out[i] = sum((row[i] for row in rows[1:]), rows[0][i])

    def tiled(rows, other, out):
        def body(row, out, wts):
            add(out, row, wts)

        algorithms.row_at_a_time_tiled(
            rows, out, n_rows=2, n_tiles_per_row=2, do_kernel=body, of_wts=other
        )

    def skipping(rows, other, out):
        def body(row, out, skip, wts):
            assert wts is None
            add(out, row, skip)

        algorithms.row_at_a_time_with_skip(rows, out, other, n_rows=4, do_kernel=body)

    def sliding(rows, other, out):
        def body(above, row, below, out, wts, border):
            add(out, above, row, below, *[wts] * border)

        algorithms.sliding_3row(rows, out, n_out_rows=4, do_kernel=body, of_wts=other)

    window = a[[0, 0, 1, 2]] + a + a[[1, 2, 3, 3]] + np.outer([0, 1, 1, 2], b[0])
    for loop, expected in ((tiled, a + b[0]), (skipping, a + b), (sliding, window)):
        result = run(lambda loop=loop: rows_design(loop), a.ravel(), b.ravel())
        assert result == expected.ravel().tolist()
