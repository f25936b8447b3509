"""The library's kernels against their contracts' NumPy references, through `KernelDesign`."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import aie.iron as iron
from aie.helpers.util import v8bfp16ebs8
from aie.iron import ExternalFunction, In, InOut, Out, kernels
from aie.iron.algorithms import KernelDesign, kernel_design
from aie.iron.device import NPU1, NPU2
from aie.iron.kernels import KernelContract, Param
from iron.common import UnaryElementwise

MERGED = {"audio_token": -7, "image_token": 258880, "audio_at": 1000, "vision_at": 2000}

WITH_DEFAULTS = """
    passthrough scale add mul relu silu gelu swiglu bf16_exp softmax reduce_add reduce_min
    compute_max bitwise_or bitwise_and gray2rgba mv convert_copy layer_norm layer_norm_f32 limbs_f32
    expand rope zero
"""
# A factory, its keywords, and the scalars of the call.
CASES = [
    *[(name, {}, ()) for name in WITH_DEFAULTS.split()],
    ("add_sized", {"tile_size": 96}, ()),
    ("mul_add", {}, (1,)),
    ("reduce_max", {"dtype": bfloat16}, ()),
    *[("threshold", {}, (100, 200, mode)) for mode in range(5)],
    ("mm", {"dim_m": 32, "dim_k": 16, "b_col_maj": True, "c_col_maj": True}, ()),
    ("mm", {"dim_m": 16, "dim_k": 32, "input_dtype": bfloat16, "output_dtype": np.float32}, ()),
    ("mm", {"dim_m": 16, "dim_k": 8, "vectorized": False, "b_col_maj": True}, ()),
    ("rms_norm", {"cols": 150}, ()),
    ("rms_norm_eps", {}, (0.5,)),
    ("layer_norm_eps", {"tile_size": 48}, (0.25,)),
    ("layer_norm_affine_cast", {"cols": 256}, ()),
    *[("mm_activation_epilogue", {}, (mode,)) for mode in range(4)],
    ("axpy", {}, (-1.3,)),
    ("axpy", {"tile_size": 10, "vectorized": False}, (2.5,)),
    ("affine_cast", {"rows": 5, "cols": 48}, ()),
    ("expand", {"tile_size": 256, "group_size": 64}, ()),
    ("transpose", {"dim_m": 32, "dim_n": 8}, ()),
    ("transpose", {"dim_m": 16, "dim_n": 24, "subtile": 8, "dtype": np.uint8}, ()),
    ("transpose", {"dim_m": 8, "dim_n": 4, "dtype": np.uint32}, ()),
    ("rope", {"tile_size": 96, "two_halves": True}, ()),
    ("merge_rows", MERGED, ()),
    ("row_addresses", {"table_rows": 100}, (0x1FFFFFFE, 0x3FFFFFFF)),
    ("zero", {"tile_size": (3, 10), "dtype": bfloat16, "vectorized": False}, ()),
]


@pytest.fixture
def on_device(monkeypatch):
    def select(device):
        monkeypatch.setenv("IRONSAND_DEVICE", device.name)
        iron.set_current_device(device)

    yield select
    iron.set_current_device(None)


def verdict_on(kernel, **options):
    harness = KernelDesign(kernel, calls=3, **options)
    inputs = harness.sample_inputs()
    return harness.check(harness.run(inputs), inputs)


@pytest.mark.parametrize("device", [NPU1, NPU2])
@pytest.mark.parametrize(("name", "keywords", "scalars"), CASES)
def test_a_kernel_keeps_its_contract(on_device, device, name, keywords, scalars):
    on_device(device())
    verdict = verdict_on(getattr(kernels, name)(**keywords), scalars=scalars)
    assert verdict and verdict.n_checked >= 3, verdict.detail


@pytest.mark.parametrize(
    "make",
    [
        lambda: kernels.q4nx_dequant(),
        lambda: kernels.q4nx_dequant(m_tile=48, k_tile=96, group=24, ct_k=32),
        lambda: kernels.zero(8, v8bfp16ebs8),
    ],
)
def test_only_npu2_has_blocks_of_floats(on_device, make):
    assert verdict_on(make())
    on_device(NPU1())
    with pytest.raises(NotImplementedError, match="only NPU2"):
        make()


def test_q4nx_rounds_down_twice():
    scales, minima = np.full(16, 0.5, bfloat16), np.full(16, -1 - 2**-7, bfloat16)
    levels = np.repeat(np.uint8([0, 1, 2, 3, 4, 5, 6, 15]) * 17, 8)
    tile = np.hstack([scales.view(np.uint8), minima.view(np.uint8), levels])
    result = KernelDesign(kernels.q4nx_dequant(m_tile=16, k_tile=8, group=8, ct_k=8)).run([tile])
    # The greatest value is near 6.5, so a step is a sixteenth.
    assert (
        result.reshape(16, 9).view(np.int8).tolist()
        == [[-127, -17, -9, -1, 7, 15, 23, 31, 103]] * 16
    )


def test_a_wrong_result_fails_its_check():
    harness = KernelDesign(kernels.rms_norm(64), calls=2)
    inputs = harness.sample_inputs()
    result = harness.run(inputs)
    result[70] *= 1.03
    verdict = harness.check(result, inputs)
    assert (bool(verdict), verdict.n_mismatch, verdict.first_bad_index) == (False, 1, 70)


SOURCE = """extern "C" void both(int *x, int *y, int *w, int k, int *sum, float *difference) {
  for (int i = 0; i < 16; ++i) sum[i] = (x[i] + y[i] + w[i]) * k, difference[i] = x[i] - y[i];
}
extern "C" void spill(int *x, int *y) { for (int i = 0; i < 17; ++i) y[i] = x[0]; }
extern "C" void total(int *x, int at, int *y) { y[at] = x[0] + x[15]; }"""
WORDS, FLOATS = (np.ndarray[(16,), np.dtype[each]] for each in (np.int32, np.float32))


def own_kernel(name, types, **fields):
    contract = KernelContract(**fields)
    return ExternalFunction(name, source_string=SOURCE, arg_types=types, contract=contract)


def test_a_users_kernel_with_params_guards_and_two_outputs():
    kernel = own_kernel(
        "both",
        [WORDS, WORDS, WORDS, np.int32, WORDS, FLOATS],
        roles=(In, In, Param, Param, Out, Out),
        reference=lambda x, y, w, k: ((x + y + w) * k, x - y),
    )
    harness = KernelDesign(kernel, calls=3, scalars=(2,), guard=True, arg_byte_offsets=[(2, 16)])
    assert [each.shape for each in harness.host_args()] == [(3, 2, 16), (3, 32), (3, 32)]
    for seed in (1, 2):
        x, y, w = inputs = harness.sample_inputs(np.random.default_rng(seed))
        sums, differences = harness.run(inputs)
        assert sums.tolist() == (2 * (x + y + w)).ravel().tolist()
        assert harness.check((sums, differences), inputs)
        assert not harness.check((sums, -differences), inputs)
    with pytest.raises(ValueError, match="does not match configured params"):
        KernelDesign(kernel, calls=3, scalars=(2,), params=[w + 1]).run(inputs)
    with pytest.raises(ValueError, match=r"expected 1 scalar"):
        KernelDesign(kernel, calls=3).run(inputs)


def test_guards_and_offsets_suit_arrays_of_any_rank():
    assert verdict_on(kernels.zero((4, 8), bfloat16), guard=True)
    assert verdict_on(kernels.mm(16, 16, 16), guard=True)
    harness = KernelDesign(kernels.filter2d(64))
    inputs = harness.sample_inputs()
    for options in ({"guard": True}, {"arg_byte_offsets": [(5, 32)]}):
        assert (KernelDesign(harness.fn, **options).run(inputs) == harness.run(inputs)).all()


def test_a_guard_shows_a_write_past_the_tile():
    harness = KernelDesign(own_kernel("spill", [WORDS, WORDS], roles=(In, Out)), guard=True)
    with pytest.raises(AssertionError, match=r"spill: output guard overwritten \(4 bytes"):
        harness.run([np.ones(16, np.int32)])


def test_calls_may_share_one_output():
    fields = {"roles": (In, Param, Out), "parameter_bindings": [(1, 0)], "out_offset": (1, 1)}
    kernel = own_kernel("total", [WORDS, np.int32, WORDS], **fields)
    x = np.arange(256, dtype=np.int32).reshape(16, 16)
    assert KernelDesign(kernel, calls=16).run([x]).tolist() == (x[:, 0] + x[:, 15]).tolist()
    with pytest.raises(ValueError, match="must fill"):
        KernelDesign(kernel, calls=15).output_size()


def test_a_design_from_a_factory():
    design = kernel_design.design(kernels.passthrough, calls=2, tile_size=128)
    x, y = iron.arange(256, dtype=np.int32), iron.zeros(256, dtype=np.int32)
    design(x, y)
    assert y.numpy().tolist() == list(range(256))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: KernelDesign(kernels.conv2dk1()), "declares no contract"),
        (lambda: KernelDesign(kernels.relu(), calls=0), "positive integer"),
        (lambda: KernelDesign(kernels.cascade_mm()).design(), "cascade"),
        (lambda: KernelDesign(kernels.relu()).run([np.ones(5)]), "1 x 1024 elements, not 5"),
        (
            lambda: KernelDesign(own_kernel("spill", [WORDS] * 2, roles=(In, InOut))).design(),
            "initializer",
        ),
        (lambda: kernels.layer_norm(24), "multiple of 16, not 24"),
        (lambda: kernels.rms_norm(64, cols=32), "must agree"),
        (lambda: kernels.rope(48, two_halves=True), "multiple of 32"),
        (lambda: kernels.transpose(dim_m=4), "dim_m must be"),
        (lambda: kernels.transpose(subtile=2), "4 or 8"),
        (lambda: kernels.expand(group_size=0), "group_size"),
        (lambda: kernels.q4nx_dequant(ct_k=96), "k_tile must be a positive multiple of 96"),
        (lambda: kernels.q4nx_dequant(s=4), "both be 8"),
        (lambda: kernels.sample_select(chunk=100), "divide"),
        (lambda: kernels.merge_rows(**MERGED | {"image_token": -7}), "distinct"),
        (lambda: kernels.row_addresses(low_bits=31), "0 to 30"),
        (lambda: kernels.zero((4, 0)), "positive integer or shape"),
        (lambda: kernels.zero(1.5), "positive integer or shape"),
    ],
)
def test_refusals_name_their_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("gives_count", [False, True])
def test_an_operator_may_give_a_count_that_the_contract_binds(gives_count):
    class Normed(UnaryElementwise):
        def kernel(self):
            return kernels.rms_norm(self.tile_size)

        def scalars(self):
            return (self.tile_size,) * gives_count

    x, y = iron.full((64,), -3, dtype=bfloat16), iron.zeros(64, dtype=bfloat16)
    Normed(size=64, tile_size=64, num_aie_columns=1)(x, y)
    assert y.numpy().tolist() == [-1] * 64
