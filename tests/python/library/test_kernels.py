import numpy as np
import pytest
from ml_dtypes import bfloat16

import aie.iron as iron
from aie.iron import In, ObjectFifo, Out, Program, Runtime, Worker, kernels
from aie.iron.device import NPU1, NPU2

FACTORIES = [name for name in kernels.factories() if name != "merge_rows"]


@pytest.fixture(params=[NPU1, NPU2])
def device(request):
    iron.set_current_device(request.param())
    yield request.param
    iron.set_current_device(None)


def on_a_core(body, a, b, like):
    """Runs `body(a, b, out)` once."""
    types = [np.ndarray[(v.size,), np.dtype[v.dtype.type]] for v in (a, b, like)]

    @iron.jit
    def design(x: In, y: In, z: Out):
        fifos = [ObjectFifo(each, depth=1) for each in types]

        def core(*ends):
            body(*(end.acquire(1) for end in ends))
            for end in ends:
                end.release(1)

        def sequence(x, y, z):
            fifos[0].prod().fill(x)
            fifos[1].prod().fill(y)
            fifos[2].cons().drain(z, wait=True)

        worker = Worker(core, [fifos[0].cons(), fifos[1].cons(), fifos[2].prod()])
        return Program(
            iron.get_current_device(), Runtime(sequence, types), [worker]
        ).resolve_program()

    tensors = [iron.tensor(v.ravel().copy(), dtype=v.dtype) for v in (a, b, like)]
    design(*tensors)
    return tensors[2].numpy()


@pytest.mark.parametrize("name", FACTORIES)
def test_every_factory_declares_a_kernel_of_the_library(name):
    kernel = getattr(kernels, name)()
    assert isinstance(kernel, iron.ExternalFunction)
    assert kernel == getattr(kernels, name)()
    assert kernel.object_file_name.endswith(".o")


def test_blocks_follow_the_device(device):
    assert kernels.mm().mac_dims == ((4, 4, 4) if device is NPU1 else (4, 4, 8))


def test_a_matmul_takes_blocks_and_wraps():
    matmul = kernels.mm(8, 8, 16, b_col_maj=1)
    r, s, t = matmul.mac_dims
    a, b = (
        np.random.default_rng(1).integers(-999, 999, size, np.int16) for size in ((8, 8), (8, 16))
    )

    def blocks(matrix, rows, columns):
        return matrix.reshape(len(matrix) // rows, rows, -1, columns).swapaxes(1, 2).ravel()

    def body(x, y, out):
        matmul.zero(out)
        matmul(x, y, out)

    result = on_a_core(body, blocks(a, r, s), blocks(b.T, t, s), b)
    assert result.tolist() == blocks(a @ b, r, t).tolist()


def test_a_core_rounds_down_until_told_otherwise():
    a, b = np.random.default_rng(2).uniform(-4, 4, (2, 1024)).astype(bfloat16)
    exact = a.astype(np.float32) * b.astype(np.float32)

    def to_nearest(x, y, out):
        kernels.conv_even()()
        kernels.mul()(x, y, out)

    assert (on_a_core(to_nearest, a, b, a) == exact.astype(bfloat16)).all()
    floored = on_a_core(kernels.mul(), a, b, a).astype(np.float32)
    assert (floored <= exact).all()
    assert (exact - floored < abs(exact) / 128).all()


@pytest.mark.parametrize("name", ["relu", "silu", "gelu", "bf16_exp", "softmax"])
def test_references_agree_with_their_kernels(name):
    x = np.linspace(-3, 3, 1024).astype(bfloat16)
    kernel = getattr(kernels, name)()
    count = [1024] * (name == "softmax")
    result = on_a_core(lambda a, _, out: kernel(a, out, *count), x, x, x)
    expected = getattr(kernels, f"{name}_ref")(x)
    assert expected.dtype == x.dtype
    absolute = 0 if count else 0.02
    np.testing.assert_allclose(result.astype(float), expected.astype(float), 0.1, absolute)


def test_a_count_past_the_array_is_reported():
    x = np.arange(16, dtype=np.int32)
    copy = kernels.passthrough(16)
    with pytest.raises(RuntimeError, match=r"(?s)test_kernels.py:\d+.*17 int32.*\[out-of-bounds\]"):
        on_a_core(lambda a, _, out: copy(a, out, 17), x, x, x)


def test_refusals_name_their_cause():
    with pytest.raises(ValueError, match=r"test_kernels.py:\d+.*gelu\(\).*must be 1024"):
        kernels.gelu(512)
    with pytest.raises(ValueError, match="unsupported dtypes float32 to int16"):
        kernels.mm(input_dtype=np.float32)
    with pytest.raises(NotImplementedError, match="kernels.mha"):
        kernels.mha(64)
    assert not hasattr(kernels, "nonsense")
