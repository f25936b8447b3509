"""Draws inputs, runs an operator on them, and compares what it writes."""

import numpy as np
from ml_dtypes import bfloat16

import aie.utils
from aie.utils.verify import compare


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def upto(rng, most, least=1):
    return int(rng.integers(least, most + 1))


def normal(rng, *shape):
    return rng.normal(size=shape).astype(bfloat16)


def wide(array):
    return array.astype(np.float64)


def run(op, *inputs, **values):
    """What the device writes to each output, which starts as rubbish."""
    tensor = aie.utils.DEFAULT_TENSOR_CLASS
    given = [tensor(x, dtype=x.dtype) for x in inputs]
    given += [
        tensor(np.full(y.shape, 77, y.dtype), dtype=y.dtype) for y in op.buffers[len(given) :]
    ]
    op(*given, **values)
    return [x.numpy() for x, y in zip(given, op.buffers, strict=True) if y.drains]


def check(op, inputs, expected, part=..., tolerance=None, **values):
    """The device and the reference both give `expected`, in `part` of the output."""
    tolerance = tolerance or op.resolved().tolerance()
    bound = None
    if tolerance.bound:
        bound = tolerance.bound(*(np.nan_to_num(wide(x)).astype(x.dtype) for x in inputs))[part]
    for result in (run(op, *inputs, **values)[0], op.reference(*inputs, **values)):
        verdict = compare(result[part], expected.astype(result.dtype), tolerance, bound=bound)
        assert verdict, f"{op.resolved()} {values}: {verdict.detail}"
