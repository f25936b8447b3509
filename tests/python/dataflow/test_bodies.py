import numpy as np
import pytest
from ml_dtypes import bfloat16

from aie.dialects.arith import CmpIPredicate, cmpi
from aie.extras import types
from aie.extras.dialects import arith
from aie.helpers.dialects.func import func
from aie.helpers.dialects.scf import else_, if_
from aie.iron import Buffer
from aie.iron.controlflow import range_, yield_
from designs import run, stage, vector


def elementwise(operation, x):
    def body(a, b):
        for i in range_(len(x)):
            b[i] = operation(a[i])

    return run(lambda: stage(body, vector(len(x), dtype=x.dtype.type)), x)


@pytest.mark.parametrize(
    "dtype", [np.int8, np.uint16, np.int32, np.int64, np.float16, np.float32, bfloat16]
)
def test_arithmetic_stays_in_its_type(dtype):
    x = np.arange(40, 56).astype(dtype)
    three = dtype(3)
    assert np.array_equal(elementwise(lambda v: three * v * v - 7, x), three * x * x - dtype(7))


def test_division_truncates_and_floors():
    x = np.array([7, -7, 9, -1], np.int32)
    assert elementwise(lambda v: v / 2, x).tolist() == [3, -3, 4, 0]
    assert elementwise(lambda v: v // 2, x).tolist() == [3, -4, 4, -1]
    assert elementwise(lambda v: v % 2, x).tolist() == [1, -1, 1, -1]


def test_raw_operations_read_bits_by_their_own_sign():
    def widen(v):
        byte = arith.trunci(types.i8(), v)
        below = cmpi(CmpIPredicate.ult, v, arith.constant(5))
        return arith.select(below, arith.extsi(types.i32(), byte), arith.extui(types.i32(), byte))

    assert elementwise(widen, np.array([3, -1, 384, 0], np.int32)).tolist() == [3, 255, 128, 0]


def test_branches_and_carried_values():
    def body(a, b):
        for i, total, result in range_(4, iter_args=[arith.constant(0)], insert_yield=False):  # noqa: B007
            with if_(a[i] > 0) as branch:
                b[i] = total
            with else_(branch):
                b[i] = arith.index_cast(i, to=types.i32())
            yield_([total + a[i]])
        b[0] = result

    assert run(lambda: stage(body, vector(4)), [5, 6, -1, 2]).tolist() == [12, 5, 2, 10]


def test_rows_and_slices_are_views():
    def body(a, b):
        b[0] = a[1]
        b[1:, :2] = a[:1, 2:]
        b[1, 2:] = a[0, :2]

    x = np.arange(8, dtype=np.int32).reshape(2, 4)
    assert run(lambda: stage(body, vector(2, 4)), x).tolist() == [[4, 5, 6, 7], [2, 3, 0, 1]]


def test_a_python_kernel_takes_buffers_and_numbers():
    @func
    def look_up(a: vector(4), b: vector(4), table: vector(3), count: np.int32):
        for i in range_(count):
            b[i] = table[a[i]]

    def build():
        table = Buffer(initial_value=np.array([10, 20, 30], np.int32))
        return stage(lambda a, b, table: look_up(a, b, table, 4), vector(4), extra=[table])

    assert run(build, [2, 0, 1, 1]).tolist() == [30, 10, 20, 20]


def test_python_control_flow_on_a_traced_value_is_refused_at_its_line():
    def body(a, b):
        b[0] = max(a[0], a[1])

    line = body.__code__.co_firstlineno + 1
    with pytest.raises(TypeError, match=f"test_bodies.py:{line}: .*use if_"):
        stage(body, vector(4))


def test_a_break_is_refused():
    def body(a, b):
        for _ in range_(4):
            break

    with pytest.raises(ValueError, match="left early"):
        stage(body, vector(4))
