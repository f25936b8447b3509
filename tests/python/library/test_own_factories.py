"""A program's own factory, written with the helpers that the library's factories have upstream."""

from dataclasses import replace

import numpy as np
import pytest

import aie.iron as iron
from aie.iron import In, InOut, Out
from aie.iron.algorithms import transform
from aie.iron.device import NPU1, NPU2
from aie.iron.kernels import KernelContract, Param, _common

TILE = np.ndarray[(128,), np.dtype[np.int32]]


def copy_kernel(**options):
    source = _common._default_source_path("passThrough.cc", "generic")
    flags = [f"-DBIT_WIDTH={_common._dtype_to_bit_width(np.int32, factory_name='copy')}"]
    types = [TILE, TILE, np.int32]
    return _common._make_extern("passThroughLine", source, types, compile_flags=flags, **options)


def test_a_source_of_the_library_is_the_built_in_kernel():
    @iron.jit
    def design(x: In, y: Out):
        return transform(copy_kernel(), np.ndarray[(256,), np.dtype[np.int32]], tile_size=128)

    x, y = iron.arange(256, dtype=np.int32), iron.zeros(256, dtype=np.int32)
    design(x, y)
    np.testing.assert_array_equal(y.numpy(), np.arange(256))


def test_each_variant_has_an_object_of_its_own():
    with iron.set_current_device(NPU1()):
        first = copy_kernel()
        assert (_common._detect_arch(), _common._arch_traits().bf16_lanes) == ("aie2", 16)
        assert copy_kernel() is first
    with iron.set_current_device(NPU2()):
        assert copy_kernel().object_file_name != first.object_file_name
        assert copy_kernel(shared_object_file_name="both.o").object_file_name == "both.o"


def test_a_contract_keeps_other_keywords_and_can_be_varied():
    contract = KernelContract(roles=[In, Out, Param], parameter_bindings=[(2, 128)], colour="red")
    assert (contract.colour, contract.out_index, contract.reference_indices()) == ("red", 1, [0])
    assert replace(contract, roles=(In, InOut, Param)).accumulates


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"roles": (In, Out)}, "one entry per argument"),
        ({"roles": (In, Out, In)}, "argument 2: scalar"),
        ({"roles": ("in", Out, Param)}, "role 'in'"),
        ({"roles": (In, Out, Param), "parameter_bindings": [(0, 1)]}, "distinct Param"),
        ({"roles": (Param, Out, Param), "parameter_bindings": [(0, [1])]}, r"shape \(128,\)"),
        ({"roles": (In, Out, Param), "initializers": [(1, None)]}, "distinct InOut"),
    ],
)
def test_a_contract_must_fit_its_kernel(fields, message):
    with pytest.raises(ValueError, match=message):
        copy_kernel(contract=KernelContract(**fields))
