import os
import types

import numpy as np
import pytest

import aie.iron as iron
from aie.iron import Buffer, CompileTime, DispatchTime, ExternalFunction, In, Out
from aie.iron.controlflow import range_
from aie.iron.device import NPU1, NPU2Col1
from aie.utils import NPUKernel, cleanup_npu_runtime
from designs import ironsand, script, stage, vector

TERM = 1


@pytest.fixture(autouse=True)
def fresh(tmp_path, monkeypatch):
    monkeypatch.setenv("NPU_CACHE_HOME", str(tmp_path))
    with iron.set_current_device(None):
        yield
    cleanup_npu_runtime()


def adding(term):
    def body(a, b):
        for i in range_(4):
            b[i] = a[i] + term

    return stage(body, vector(4))


def first_output(design, **values):
    y = iron.zeros(4, dtype=np.int32)
    design(iron.zeros_like(y), y, **values)
    return y[0]


@iron.jit
def add(x: In, y: Out, *, term: CompileTime[int]):
    return adding(term)


@iron.jit
def count_calls(x: In, y: Out):
    def body(a, b, calls):
        calls[0] += 1
        b[0] = calls[0]

    return stage(body, vector(4), extra=[Buffer(initial_value=np.zeros(1, np.int32))])


def test_state_lasts_until_the_design_is_unloaded():
    assert [first_output(count_calls) for _ in range(3)] == [1, 2, 3]
    cleanup_npu_runtime()
    assert first_output(count_calls) == 1
    for option in ({"use_cache": False}, {"full_elf": True}):
        design = count_calls.specialize(**option)
        assert [first_output(design) for _ in range(2)] == [1, 1]


def test_a_hit_does_not_run_the_generator():
    runs = []

    @iron.jit(term=2)
    def design(x: In, y: Out, *, term: CompileTime[int]):
        runs.append(iron.get_compile_arg("term"))
        return adding(term)

    assert [first_output(design), first_output(design), first_output(design, term=3)] == [2, 2, 3]
    assert runs == [2, 3]


def test_whatever_the_generator_sees_makes_a_new_design(monkeypatch):
    class Settings:
        scale = 0

    table, held, closed = np.zeros(3, np.int32), types.SimpleNamespace(inner={"term": 0}), 0

    def helper():
        return TERM + Settings.scale

    @iron.jit
    def design(x: In, y: Out):
        return adding(
            helper() + table[1] + held.inner["term"] + closed + iron.get_current_device().cols
        )

    outputs = [first_output(design)]
    for change in (
        lambda: monkeypatch.setitem(globals(), "TERM", 2),
        lambda: setattr(Settings, "scale", 1),
        lambda: table.fill(1),
        lambda: held.inner.update(term=1),
        lambda: iron.set_current_device(NPU2Col1()),
    ):
        change()
        outputs.append(first_output(design))
    closed = 100
    assert [*outputs, first_output(design)] == [9, 10, 11, 12, 13, 6, 106]


def test_an_edited_header_rebuilds_a_loaded_design(tmp_path):
    source = script(
        tmp_path,
        '#include "term.h"\nextern "C" void put(int* x, int* y) { *y = TERM + EXTRA; }',
        "put.cc",
    )

    @iron.jit(compile_flags=["-DEXTRA=10"])
    def design(x: In, y: Out):
        put = ExternalFunction("put", source_file=source, arg_types=[vector(4)] * 2)
        return stage(put, vector(4))

    for term in (1, 2):
        os.utime(script(tmp_path, f"#define TERM {term}", "term.h"), (term, term))
        assert first_output(design) == term + 10


def test_a_dispatch_time_value_needs_no_new_design():
    runs = []

    @iron.jit
    def shift(x: In, y: Out, *, start: DispatchTime[np.int32] = 2):
        runs.append(1)
        source = iron.ObjectFifo(vector(2))
        sink = source.cons().forward()

        def sequence(x, start, y):
            source.prod().fill(x, offset=start, sizes=[2])
            sink.cons().drain(y, wait=True)

        runtime = iron.Runtime(sequence, [vector(8), start, vector(2)])
        return iron.Program(iron.get_current_device(), runtime).resolve_program()

    x, y = iron.arange(8, dtype=np.int32), iron.zeros(2, dtype=np.int32)
    for values, expected in (({}, 2), ({"start": 5}, 5)):
        shift(x, y, **values)
        assert y[0] == expected
    assert len(runs) == 1
    shift.specialize(start=3)(x, y)
    assert y[0] == 3


def test_compiled_files_run_in_another_process(tmp_path):
    image, instructions = add.specialize(term=7).compile(tmp_path / "a.xclbin", tmp_path / "a.bin")
    host = script(
        tmp_path,
        f"""
        import numpy as np, aie.utils as utils
        y = utils.zeros(4, dtype=np.int32)
        utils.NPUKernel("{image}", "{instructions}")(utils.arange(4, dtype=np.int32), y)
        print(y.numpy())
    """,
    )
    assert ironsand("run", host).stdout == "[ 7  8  9 10]\n"
    image.write_bytes(b"xclbin2\0")
    with pytest.raises(NotImplementedError, match="not a design that Ironsand compiled"):
        NPUKernel(image, instructions)()


def test_the_result_has_a_predicted_time():
    x = iron.zeros(4, dtype=np.int32)
    _, result = add(x, x, term=1)
    assert result.is_success() and 1e5 < result.npu_time < 1e6


def test_a_design_for_another_device_does_not_load():
    iron.set_current_device(NPU1())
    with pytest.raises(RuntimeError, match="not loadable on runtime device npu2"):
        first_output(add, term=1)
    assert "aie.device(npu1)" in add.as_mlir(term=1)


def with_unmarked_default(x: In, n=1):
    pass


@pytest.mark.parametrize(
    "call, error, text",
    [
        (lambda x: add(x, x), TypeError, "compile_kwargs do not match"),
        (lambda x: add(x, y=x, term=1), TypeError, "positionally"),
        (lambda x: add(x, x, x, term=1), TypeError, "at most 2"),
        (lambda x: add(x, term=1), TypeError, "missing its tensor 'y'"),
        (lambda x: add(x, iron.zeros(5, dtype=np.int32), term=1), RuntimeError, r"int32\[5\]"),
        (lambda x: add(x, "text", term=1), TypeError, "not str"),
        (lambda x: iron.jit(with_unmarked_default), TypeError, "has a default"),
        (lambda x: iron.jit(size=1)(lambda x: None), TypeError, "neither an option"),
    ],
)
def test_a_wrong_call_is_named(call, error, text):
    with pytest.raises(error, match=text):
        call(iron.zeros(4, dtype=np.int32))


def test_two_kernels_cannot_make_one_object_file():
    ExternalFunction._instances.clear()
    kernels = [ExternalFunction("f", "f.o", source_string="// one") for _ in range(2)]
    assert len(set(kernels)) == 1
    with pytest.raises(ValueError, match="would collide"):
        ExternalFunction("f", "f.o", source_string="// another")
    unnamed = ExternalFunction("g", source_string="// one")
    assert ExternalFunction._instances == {kernels[0], unnamed}
