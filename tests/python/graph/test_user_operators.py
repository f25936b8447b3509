import enum

import numpy as np
import pytest
from ml_dtypes import bfloat16

import aie.utils
import iron
from aie.iron import ExternalFunction, In, Out, Worker, ceildiv
from aie.iron.controlflow import range_
from aie.iron.kernels import KernelContract, Param
from aie.utils.compile.jit.params import divisors, param, per_call, tunable, widths
from aie.utils.verify import Tolerance
from iron import Scratchpad
from iron.common import Built, Operator, Rtp, UnaryElementwise, Unresolvable
from iron.operators import AXPY, ReLU


class Sign(enum.Enum):
    PLUS = 1
    MINUS = -1


class Shift(Operator):
    """Adds `sign * amount` to each row. With `bug`, its cores add one more."""

    rows: int = param()
    cols: int = param()
    sign: Sign = param(default=Sign.PLUS, array=True)
    bug: bool = param(default=False, array=True)
    words: int = param(derive=lambda op: op.rows * op.cols)
    columns: int = tunable(domain=widths)

    x = In(rows, cols, dtype=np.int32, obj_shape=(cols,), per=(columns,))
    y = Out(like=x, dtype=np.int32, obj_shape=(cols,), per=(columns,))
    amount = per_call()
    valid = per_call(bounds=rows)
    count = per_call(derive=lambda op: ceildiv(op.valid, op.columns))

    def validate(self):
        if self.cols > 64:
            raise ValueError("rows are short")

    def resolve(self, dev):
        columns = self.resolve_columns(dev, self.columns, fits=lambda n: self.rows % n == 0)
        return self.replace(columns=columns)

    def build(self):
        def core(source, target, rtp):
            words = rtp.read()
            for _ in range_(words[self.count]):
                row, result = source.acquire(1), target.acquire(1)
                for i in range_(self.cols):
                    result[i] = row[i] + words[self.amount] * self.sign.value + int(self.bug)
                source.release(1)
                target.release(1)

        rtps = [Rtp([self.count, self.amount]) for _ in range(self.columns)]
        lanes = zip(self.x.fifos(), self.y.fifos(), rtps, strict=True)
        return Built([Worker(core, list(lane)) for lane in lanes], rtps)

    def reference(self, x, amount=0):
        return x + amount * self.sign.value

    def tolerance(self):
        return Tolerance.exact()


class Shifts(iron.Graph):
    def __init__(self, **second):
        self._second = second

    def body(self, x, *, n: Scratchpad[np.int32], k: Scratchpad[np.int32]):
        return Shift.step(Shift.step(x[:n], amount=2 * k), amount=k, **self._second)


X = np.arange(24, dtype=np.int32).reshape(6, 4)


def test_a_users_design_is_a_step_with_bounds_and_values(capsys):
    graph = Shifts(sign=Sign.MINUS, columns=2)
    graph.compile(x=(X.shape, np.int32), check=True)
    for n, k in ((6, 5), (3, -2), (0, 1)):
        np.testing.assert_array_equal(graph(X, n=n, k=k).reshape(6, 4)[:n], X[:n] + k)
        np.testing.assert_array_equal(graph.reference(X, n=n, k=k), X[:n] + k)
    assert capsys.readouterr().err == ""


def test_check_raises_at_the_step_whose_cores_are_wrong():
    graph = Shifts(bug=True)
    graph.compile(x=(X.shape, np.int32), check=True)
    with pytest.raises(RuntimeError, match=r"step 1 of Shifts, Shift\(.*bug=True.*8/8 mismatches"):
        graph(X, n=2, k=1)


def test_an_operator_runs_on_its_own():
    op = Shift(rows=6, cols=4)
    assert (op.words, op.columns, op.sign, op.y.shape) == (24, None, Sign.PLUS, (6, 4))
    x, y = (aie.utils.DEFAULT_TENSOR_CLASS(X.copy()) for _ in "xy")
    op(x, y, amount=3)
    np.testing.assert_array_equal(y.numpy(), X + 3)
    assert op.judge({"x": X}, {"y": y.numpy()}, op.tolerance())["y"].n_mismatch == 24
    with pytest.raises(TypeError, match="device tensors"):
        op(X, X)


def test_its_hooks_refuse_what_does_not_fit():
    with pytest.raises(ValueError, match="rows are short"):
        Shift(rows=1, cols=65)
    with pytest.raises(ValueError, match="words must be 4"):
        Shift(rows=2, cols=2, words=5)
    with pytest.raises(Unresolvable, match="at most"):
        Shift(rows=9, cols=2, columns=9).resolved()
    with pytest.raises(Unresolvable, match="tile_size must be from"):
        AXPY(size=8192, tile_size=8192).resolved()


def test_a_saved_profile_can_name_it(tmp_path):
    class Scaled(AXPY):
        pass

    profile = iron.Profile()
    profile.add(Shift, sign=Sign.MINUS, columns=3)
    profile.add(AXPY, tile_size=64)
    profile.save(tmp_path / "p.json")
    loaded = iron.Profile.load(tmp_path / "p.json")
    assert list(loaded) == list(profile)
    assert loaded.make(Shift, rows=6, cols=1, sign=Sign.MINUS).columns == 3
    assert loaded.make(Shift, rows=6, cols=1).columns is None
    assert loaded.make(Scaled, size=128).tile_size == 64


def test_a_sequence_can_be_written_by_hand():
    class SwapHalves(Operator):
        size: int = param()
        x = In(size, dtype=np.int32, obj_shape=(2,))
        y = Out(size, dtype=np.int32, obj_shape=(2,))

        def build(self):
            (fifo,) = self.x.fifos(tiles=[aie.iron.device.AnyShimTile])
            self.y.bind(fifo.cons().forward().cons())
            return Built([])

        def sequence(self, rt):
            group, half = rt.task_group(), self.size // 2
            self.x.fill(self.x[half:], group=group)
            self.x.fill(self.x[:half], group=group)
            self.y.drain(group=group, wait=True)
            rt.finish(group)

    class Swap(iron.Graph):
        def body(self, x):
            return SwapHalves.step(x)

    assert Swap()(X[0]).tolist() == [2, 3, 0, 1]
    with pytest.raises(ValueError, match="no tolerance"):
        Swap().compile(x=((4,), np.int32), check=True)
    with pytest.raises(NotImplementedError, match="no reference"):
        Swap().reference(X[0])


class Scale(UnaryElementwise):
    factor: float = param(default=2.0, array=True)

    def kernel(self):
        return ExternalFunction(
            "scale",
            source_string="""
                #include <aie_api/aie.hpp>
                extern "C" void scale(bfloat16 *y, bfloat16 *x, int n, float factor) {
                  for (int i = 0; i < n; ++i) y[i] = x[i] * factor;
                }""",
            arg_types=[self.y.obj_type, self.x.obj_type, np.int32, np.float32],
            contract=KernelContract(
                roles=(Out, In, Param, Param),
                parameter_bindings=((2, self.tile_size),),
                reference=lambda x, factor: x.astype(np.float32) * factor,
                tolerance=Tolerance.bf16_ulps(1),
            ),
        )

    def scalars(self):
        return (self.factor,)


def test_a_kernel_with_a_contract_is_a_whole_operator():
    class Model(iron.Graph):
        def body(self, x):
            return ReLU.step(Scale.step(x, factor=-0.5))

    x, graph = np.arange(-50, 50).astype(bfloat16), Model()
    graph.compile(x=x.shape, check=True)
    expected = np.maximum(-x / 2, 0).astype(bfloat16)
    np.testing.assert_array_equal(graph(x), expected)
    np.testing.assert_array_equal(graph.reference(x), expected)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ({"n": param()}, "needs a type annotation"),
        ({"__annotations__": {"n": int}}, "is annotated"),
        ({"size": 4}, "hides an attribute"),
        ({"step": per_call()}, "hides an attribute"),
        ({"z": In(UnaryElementwise.tile_size)}, "a param or an integer"),
    ],
)
def test_a_wrong_declaration_fails_with_its_class(body, text):
    with pytest.raises(TypeError, match=text):
        type("Wrong", (UnaryElementwise,), body)


def test_domains():
    assert divisors(256, of=3072, step=64, cap=512) == (64, 128, 256, 512)
    assert widths(None, aie.iron.device.NPU1(), 3) == (1, 2, 3, 4)
