"""A wrong argument to any public function is named, with what it must be, at the user's line."""

import copy
import inspect
import pickle
import random
import re

import numpy as np
import pytest
from ml_dtypes import bfloat16

import aie.iron as aie
import iron
from aie.helpers.taplib import TensorAccessPattern, TensorTiler2D
from aie.iron import Buffer, Lock, ObjectFifo, Program, Runtime, Worker, algorithms, kernels
from aie.iron.controlflow import range_
from aie.iron.device import NPU2, Tile
from aie.utils import NPUKernel, TraceConfig
from aie.utils.verify import Tolerance, compare
from designs import stage, vector
from iron.operators import GEMM, Softmax

TYPE = vector(64)
WRONG = [2.5, "text", None, [1.5], (0, 2), {"a": 1}, np.zeros(4, np.int32), object(), 2**40, int]
INTERNAL = re.compile("incompatible function arguments|bad_cast|_core\\b")


def resolved(*workers):
    return Program(NPU2(), Runtime(lambda: None, []), workers).resolve_program()


def in_worker(action):
    """Calls `action(an end, an object of it)` while a worker is traced."""
    fifo = ObjectFifo(TYPE)
    return stage(lambda a, b, end: action(end, a), TYPE, extra=[fifo.cons()])


def in_sequence(action):
    end = ObjectFifo(TYPE).prod()
    return Program(NPU2(), Runtime(lambda x, end: action(end, x), [TYPE, end])).resolve_program()


class Sum(iron.Graph):
    def body(self, x, y):
        return x + y


def sound_calls():
    """Each function, with sound values for the arguments that are made wrong in turn."""
    halves, values = [vector(32)] * 2, np.zeros(256, bfloat16)
    return [
        (ObjectFifo, {"obj_type": TYPE, "depth": 2, "name": "a", "dims_to_stream": [(64, 1)]}),
        (ObjectFifo, {"obj_type": TYPE, "repeat_count": 2, "delegate_tile": Tile(0, 2)}),
        (ObjectFifo(TYPE).cons, {"depth": 2, "channel": 0, "tile": Tile(0, 0)}),
        (lambda **k: ObjectFifo(TYPE).cons().split(**k), {"offsets": [0, 32], "obj_types": halves}),
        (lambda **k: ObjectFifo(TYPE).prod().join(**k), {"offsets": [0, 32], "depths": [2, 2]}),
        (lambda **k: ObjectFifo(TYPE).cons().forward(**k), {"tile": Tile(0, 1), "name": "f"}),
        (
            Buffer,
            {"type": TYPE, "initial_value": np.zeros(64, np.int32), "name": "b", "address": 0},
        ),
        (Lock, {"tile": Tile(0, 2), "lock_id": 1, "init": 0, "name": "l"}),
        (lambda **k: resolved(Worker(None, tile=Tile(**k))), {"col": 0, "row": 2}),
        (
            lambda **k: resolved(Worker(**k)),
            {"core_fn": lambda *_: None, "fn_args": [], "tile": Tile(0, 2), "stack_size": 1024},
        ),
        (
            lambda **k: Program(**k).resolve_program(),
            {"device": NPU2(), "rt": Runtime(lambda: None, []), "workers": []},
        ),
        (
            lambda **k: Program(NPU2(), Runtime(**k)).resolve_program(),
            {"seq_fn": lambda *_: None, "fn_args": [TYPE]},
        ),
        (aie.Kernel, {"name": "k", "object_file_name": "k.o", "arg_types": [TYPE]}),
        (aie.ExternalFunction, {"name": "k", "source_string": "//", "compile_flags": ["-O2"]}),
        (lambda **k: in_worker(lambda end, _: end.acquire(**k)), {"num_elem": 1}),
        (lambda stop: in_worker(lambda *_: list(range_(stop))), {"stop": 4}),
        (lambda **k: in_sequence(lambda end, x: end.fill(x, **k)), {"tap": None, "group": None}),
        (lambda **k: in_sequence(lambda end, x: end.fill(x, **k)), {"sizes": [4], "offset": 0}),
        (aie.set_current_device, {"device": None}),
        (aie.tensor, {"shape_or_data": (4,), "dtype": np.int32, "device": "npu"}),
        (lambda size, **k: aie.zeros(size, **k), {"size": 4, "dtype": np.int32, "out": None}),
        (aie.randint, {"low": 0, "high": 4, "size": (4,), "generator": None}),
        (aie.zeros_like, {"other": aie.zeros(4)}),
        (aie.zeros(64).subview, {"offset": 0, "shape": (16,), "dtype": np.int32}),
        (aie.jit, {"mlir_generator": lambda: None, "source_files": [], "compile_kwargs": {}}),
        (lambda **k: NPUKernel(**k)(), {"xclbin_path": "a.xclbin", "insts_path": "a.bin"}),
        (TraceConfig, {"trace_size": 1024}),
        (TensorAccessPattern, {"tensor_dims": (8, 8), "offset": 0, "sizes": [8], "strides": [1]}),
        (TensorTiler2D.simple_tiler, {"tensor_dims": (8, 8), "tile_dims": (4, 4)}),
        (kernels.mm, {"dim_m": 32, "input_dtype": np.int16, "vectorized": True}),
        (kernels.scale, {"tile_size": 1024, "dtype": np.int32}),
        (algorithms.transform, {"func": lambda x: x, "tensor_ty": TYPE, "tile_size": 16}),
        (Tolerance.relative, {"rtol": 0.1, "atol": 0.1}),
        (
            lambda a, b, t: compare(a, b, t),
            {"a": values, "b": values, "t": Tolerance.relative(0.1)},
        ),
        (GEMM, {"M": 256, "K": 64, "N": 512}),
        (Softmax, {"rows": 32, "cols": 64}),
        (lambda shape, dtype: iron.state(shape, dtype), {"shape": (4,), "dtype": bfloat16}),
        (lambda **k: Sum().record(**k), {"x": (256,), "y": (256,)}),
        (lambda x, y: Sum()(x, y), {"x": values, "y": values}),
        (lambda op, size: iron.Profile().add(op, tile_size=size), {"op": Softmax, "size": 64}),
    ]


def is_unclear(error):
    """Whether it is a binding's list of signatures, or a slip inside the package."""
    if hasattr(error, "diagnostic"):
        return bool(INTERNAL.search(error.diagnostic.message))
    trace = error.__traceback__
    while trace.tb_next:
        trace = trace.tb_next
    is_raised = "raise " in "".join(inspect.getframeinfo(trace).code_context or ())
    # A class is a function too, and what calling it raises is the user's own error.
    is_raised |= str(error).startswith("int()")
    is_slip = not is_raised and isinstance(error, TypeError | AttributeError | KeyError)
    return is_slip or bool(INTERNAL.search(str(error)))


def test_no_wrong_type_gives_an_internal_error():
    chooser, unclear, refused = random.Random(0), [], 0
    for position, (function, sound) in enumerate(sound_calls()):
        for name in sound:
            for value in chooser.sample(WRONG, len(WRONG)):
                try:
                    function(**sound | {name: value})
                except Exception as error:
                    refused += 1
                    if is_unclear(error):
                        unclear.append(f"call {position}, {name}={value!r}: {error!r:.200}")
    assert not unclear, "\n".join(unclear)
    assert refused > 400


@pytest.mark.parametrize(
    "call, message",
    [
        (
            lambda: ObjectFifo(TYPE, depth=4 / 2),
            "argument 'depth' of ObjectFifo must be an integer or None, and is the float 2.0",
        ),
        (lambda: ObjectFifo(vector(128 / 2)), r"'obj_type' .* with integer sizes, and is .*64\.0"),
        (lambda: ObjectFifo(np.zeros(4, np.int8)), r"'obj_type' .* is an array of int8\[4\]"),
        (lambda: Worker(None, [], tile=(0, 2)), r"'tile' of Worker must be a Tile .* \(0, 2\)"),
        (lambda: Worker(None, tile=Tile(0.0, 2)), "'col' of Tile must be an integer"),
        (lambda: resolved(Worker(None, stack_size="1k")), "'stack_size' of Worker .* '1k'"),
        (lambda: aie.Kernel("k", "k.o", [TYPE, 4]), r"'arg_types\[1\]' of Kernel must be a type"),
        (lambda: aie.zeros(4, dtype="integer"), "'dtype' of zeros must be a NumPy type"),
    ],
)
def test_the_message_has_the_argument_its_value_and_the_line(call, message):
    with pytest.raises(TypeError, match=message) as raised:
        call()
    assert str(raised.value).startswith(f"{__file__}:{call.__code__.co_firstlineno}: error:")


def test_errors_of_the_users_own_code_are_left_alone():
    with pytest.raises(AttributeError, match="'float' object has no attribute 'size'"):
        resolved(Worker(lambda value: value.size, [2.5]))
    with pytest.raises(IndexError, match="out of bounds"):
        aie.zeros(4)[9]


def test_public_functions_still_look_like_functions():
    assert inspect.isfunction(aie.tensor) and aie.tensor.__name__ == "tensor"
    assert list(inspect.signature(Tile).parameters)[:2] == ["col", "row"]
    assert pickle.loads(pickle.dumps(aie.tensor)) is copy.deepcopy(aie.tensor) is aie.tensor
