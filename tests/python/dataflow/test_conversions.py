"""No number changes its value on the way into a design without a finding."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import aie.iron as iron
from aie.iron import Buffer, ExternalFunction, In, ObjectFifo, Out
from aie.iron.controlflow import if_
from designs import run, stage, vector


def storing(compute):
    def body(a, b):
        b[0] = compute(a[0])

    return body


def below_256(a, b):
    with if_(a[0] < 256):
        b[0] = 1


@pytest.mark.parametrize(
    "dtype, body, text",
    [
        (np.uint8, below_256, "256 does not fit uint8, and becomes 0"),
        (np.int8, storing(lambda x: x // 200), "200 does not fit int8, and becomes -56"),
        (np.uint16, storing(lambda x: x * -1), "-1 does not fit uint16, and becomes 65535"),
        (np.int16, storing(lambda x: x & 0x10000), "65536 does not fit int16"),
        (np.int32, storing(lambda x: 2**31), "2147483648 does not fit int32"),
        (np.int32, storing(lambda x: 1e10), "10000000000 does not fit int32"),
        (np.float32, storing(lambda x: x + 1e39), "does not fit float32, and becomes inf"),
    ],
)
def test_a_constant_beyond_its_type(dtype, body, text, capsys, monkeypatch):
    stage(body, vector(4, dtype=dtype))
    printed = capsys.readouterr().err
    assert text in printed and printed.count("warning:") == 1 and printed.startswith(__file__)
    monkeypatch.setenv("IRONSAND_STRICT", "1")
    with pytest.raises(ValueError, match=text):
        stage(body, vector(4, dtype=dtype))


def test_masks_and_rounded_floats_are_sound(capsys):
    masked = storing(lambda x: x & 0xF0)
    assert run(lambda: stage(masked, vector(4, dtype=np.int8)), np.full(4, -1, np.int8))[0] == -16
    stage(storing(lambda x: x * 0.1 + float("inf")), vector(4, dtype=bfloat16))
    stage(storing(lambda x: x + (2**64 - 1)), vector(4, dtype=np.uint64))
    Buffer(vector(4), np.arange(4.0))
    Buffer(vector(4, dtype=np.int8), np.full(4, 200, np.uint8))
    assert iron.tensor(np.float32([1.5]))[0] == 1.5
    assert capsys.readouterr().err == ""


def call_with_300():
    types = [vector(4), np.int8]
    kernel = ExternalFunction("k", source_string="void k();", arg_types=types)
    stage(lambda a, b: kernel(a, 300), vector(4))


@pytest.mark.parametrize(
    "action, text",
    [
        (lambda: Buffer(vector(4), np.full(4, 2**40)), "is 1099511627776, which does not fit"),
        (lambda: Buffer(vector(2), np.array([1, 0.5])), "element 1 of the initial value"),
        (lambda: ObjectFifo(vector(1), 1, init_values=[np.array([2**32])]), "becomes 0"),
        (lambda: iron.tensor([1, 2.5]), "element 1 of the tensor is 2.5"),
        (lambda: iron.randint(0, 300, 4, dtype=np.int8), "from 0 to 299 fits int8"),
        (call_with_300, "300 does not fit int8"),
    ],
)
def test_other_values_that_do_not_fit(action, text, capsys):
    action()
    assert text in capsys.readouterr().err


@iron.jit
def increment(x: In, y: Out):
    return stage(storing(lambda x: x + 1), vector(4))


def test_a_read_only_array_can_be_read_but_not_written():
    x, y = np.full(4, 6, np.int32), np.zeros(4, np.int32)
    x.flags.writeable = False
    increment(x, y)
    assert y[0] == 7
    with pytest.raises(ValueError, match="argument 2 is a read-only array"):
        increment(y, x)
    assert x[0] == 6


def test_floats_for_integers_are_named_but_packed_bytes_are_not(capsys):
    y = np.zeros(4, np.int32)
    increment(np.zeros(16, np.uint8), y)
    assert capsys.readouterr().err == ""
    increment(np.ones(4, np.float32), y)
    assert "argument 1 is float32[4], and the design expects int32[4]" in capsys.readouterr().err


def test_float64_is_never_taken_for_packed_words():
    with pytest.raises(ValueError, match=r"argument 1 is float64\[2\]"):
        increment(np.ones(2), np.zeros(4, np.int32))
