"""Runs any kernel that has a contract on one core, and judges its results.

Each call takes one tile for each `In` and gives one for each output. Inputs of one type share a
fifo and a host tensor, since a core has only two input channels.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from aie.iron._contract_methods import one_or_all, reference_dtype
from aie.iron.kernels._contract import Param
from aie.utils.callabledesign import CallableDesign
from aie.utils.compile.jit.markers import In, Out
from aie.utils.tensor_factory import tensor
from aie.utils.verify import Verdict, poisoned
from ironsand import _core

from ._one_core import GUARD_BYTES as GUARD_BYTES
from ._one_core import OneCore
from ._one_core import elems as elems
from ._one_core import shape_dtype as shape_dtype


@dataclass(frozen=True)
class HostBuffer:
    """Describes one tensor that a `KernelDesign` is called with.

    Its `direction` is `In` or `Out`, and `shape` and `dtype` are those of the stored data.
    """

    direction: type
    shape: tuple[int, ...]
    dtype: Any

    @property
    def n_elements(self) -> int:
        """The product of the lengths in `shape`."""
        return math.prod(self.shape)


class KernelDesign:
    """A design that calls `fn` on `calls` independent tiles.

    `scalars` and `params` give the unbound scalar and array `Param`s, which are built into the
    design. With `guard`, each output tile and `GUARD_BYTES` after it are filled with 0x55 before
    each call, so that `run` notices a write past the tile. `arg_byte_offsets` has pairs of an array
    `Param` and how far into its buffer it starts.
    """

    def __init__(
        self,
        fn: Any,
        *,
        calls: int = 1,
        shape: Any = None,
        guard: bool = False,
        scalars: Sequence[Any] = (),
        params: Sequence[Any] | None = None,
        aiecc_flags: Sequence[str] | None = None,
        stack_bytes: int | None = None,
        arg_byte_offsets: Sequence[tuple[int, int]] = (),
    ) -> None:
        if shape is not None:
            raise ValueError("calls take independent tiles, so there is no whole-problem shape")
        if not isinstance(calls, int | np.integer) or calls < 1:
            raise ValueError(f"calls must be a positive integer, got {calls!r}")
        self._plan = OneCore(
            fn, int(calls), guard, tuple(scalars), stack_bytes, tuple(sorted(arg_byte_offsets))
        )
        self._params = None if params is None else tuple(params)
        self._aiecc_flags = tuple(aiecc_flags or ())
        self._designs: dict[tuple[bytes, ...], CallableDesign] = {}

    fn = property(lambda self: self._plan.fn)
    """The kernel that the design calls."""
    contract = property(lambda self: self._plan.contract)
    """The kernel's `KernelContract`, which gives the role of each argument."""
    calls = property(lambda self: self._plan.calls)
    """How many independent tiles one run takes through the kernel."""
    guard = property(lambda self: self._plan.guard)
    """Whether each output tile is followed by bytes that show a write past its end."""
    scalars = property(lambda self: self._plan.scalars)
    """The values of the scalar arguments that the contract leaves open."""
    stack_bytes = property(lambda self: self._plan.stack_bytes)
    """The size of the core's stack, or None for that of the contract."""
    arg_byte_offsets = property(lambda self: self._plan.offsets)
    """Pairs of the position of an array `Param` and how far into its buffer it starts."""
    params = property(lambda self: self._params)
    """The values of the array arguments that are the same in every call, or None."""
    aiecc_flags = property(lambda self: self._aiecc_flags)
    """The options that the design passes to the device's compiler."""

    def design(self, params: Sequence[Any] | None = None) -> CallableDesign:
        """The design to call with the tensors of `upload`, for these values of the `Param`s."""
        constants = self._plan.constants((self._params or ()) if params is None else params)
        key = tuple(value.tobytes() for value in constants.values())
        if key not in self._designs:
            self._designs[key] = self._plan.design(constants, self._aiecc_flags)
        return self._designs[key]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.design()(*args, **kwargs)

    def as_mlir(self, *args: Any, **kwargs: Any) -> Any:
        """Returns the design as text, without running it."""
        return self.design().as_mlir(*args, **kwargs)

    def sample_inputs(self, rng: np.random.Generator | None = None) -> list[NDArray[Any]]:
        """Draws random inputs for `run`: an array for each `In` and for each unbound `Param`.

        The first axis of an `In` counts the calls.
        """
        rng, positions = rng or np.random.default_rng(0), self.fn._input_positions()
        own = self.contract.sample
        drawn = own(rng, self.calls) if own else [self._random(i, rng) for i in positions]
        given = {} if self._params is None else self._plan.unbound_params(self._params)
        return [np.array(given.get(i, x)) for i, x in zip(positions, drawn, strict=True)]

    def _random(self, position: int, rng: np.random.Generator) -> NDArray[Any]:
        declared = self._plan.types[position]
        dtype, shape = reference_dtype(declared), self.contract._shape_of(position, declared)
        if self.contract.roles[position] is not Param:
            shape = (self.calls, *shape)
        if np.dtype(dtype).kind not in "iu":
            return np.asarray(rng.standard_normal(shape, np.float32)).astype(dtype)
        limits = np.iinfo(dtype)
        high = self.fn.input_limit(dtype) or min(limits.max, 2**20)
        return np.asarray(rng.integers(max(limits.min, -high), high, shape, dtype, endpoint=True))

    def host_args(self) -> list[HostBuffer]:
        """The tensors of a call: one for each group of inputs, and then one for each output."""
        plan, buffers = self._plan, []
        for group in plan.groups:
            count, dtype = plan.stored(group[0])
            members = (len(group),) if len(group) > 1 else ()
            buffers.append(HostBuffer(In, (self.calls, *members, count), dtype))
        for i in self.contract.out_indices:
            count, dtype = plan.stored(i)
            buffers.append(HostBuffer(Out, (plan.output_tiles, count), dtype))
        return buffers

    def output_size(self) -> Any:
        """Returns how many elements each output tensor has, with its guards."""
        return one_or_all([each.n_elements for each in self.host_args() if each.direction is Out])

    def host_layout(self, inputs: Sequence[Any]) -> list[NDArray[Any]]:
        """Returns the contents of each input tensor, arranged as the kernel reads them."""
        positions = self.fn._input_positions()
        if len(inputs) != len(positions):
            raise ValueError(f"{self.fn.name}: expected {len(positions)} input arrays")
        values, laid_out = dict(zip(positions, inputs, strict=True)), []
        for group in self._plan.groups:
            tiles = [self._plan.encode(i, values[i], self.calls) for i in group]
            laid_out.append(np.stack(tiles, 1) if len(group) > 1 else tiles[0])
        return laid_out

    def upload(self, inputs: Sequence[Any], *, poison: bool = False) -> tuple[list[Any], Any]:
        """Returns a list of the input tensors, and the output tensor or a tuple of them.

        With `poison`, outputs start as bytes of 0x55 and not as zeros.
        """
        fill = poisoned if poison else np.zeros
        outputs = [fill(x.n_elements, x.dtype) for x in self.host_args() if x.direction is Out]
        return (
            [tensor(x.ravel(), dtype=x.dtype) for x in self.host_layout(inputs)],
            one_or_all([tensor(x, dtype=x.dtype) for x in outputs]),
        )

    def strip_guard(self, outputs: Any) -> tuple[Any, Any]:
        """The outputs without their guards, and how many bytes of each one's guards changed."""
        stripped, changed = [], []
        arrays = self.fn._per_output(outputs, "the result")
        for i, array in zip(self.contract.out_indices, arrays, strict=True):
            if not self._plan.is_guarded(i):
                stripped.append(array)
                changed.append(0)
                continue
            tiles = np.reshape(array, (self._plan.output_tiles, -1))
            data, guards = np.hsplit(tiles, [elems(self._plan.types[i])])
            stripped.append(data.flatten())
            changed.append(int((guards.copy().view(np.uint8) != 0x55).sum()))
        return one_or_all(stripped) if self.guard else outputs, one_or_all(changed)

    def _params_among(self, inputs: Sequence[Any]) -> Sequence[Any]:
        found: list[Any] = self.fn.param_values(inputs)
        for given, own in zip(found, self._params or (), strict=self._params is not None):
            if not np.array_equal(given, own, equal_nan=True):
                raise ValueError(f"{self.fn.name}: an input does not match configured params")
        return found

    def run(self, inputs: Sequence[Any], *, poison: bool = True, trace_config: Any = None) -> Any:
        """Calls the design, and gives a flat array for each output."""
        ins, out = self.upload(inputs, poison=poison)
        outs = self.fn._per_output(out, "the result")
        self.design(self._params_among(inputs))(*ins, *outs, trace_config=trace_config)
        results, changed = self.strip_guard(one_or_all([each.numpy().copy() for each in outs]))
        if np.any(changed):
            raise AssertionError(f"{self.fn.name}: output guard overwritten ({changed} bytes)")
        return results

    def check(self, outputs: Any, inputs: Sequence[Any]) -> Verdict:
        """Judges what `run` gave for these inputs by the kernel's contract."""
        self._params_among(inputs)
        wanted = self.fn.expected(inputs, scalars=self.scalars)
        verdict: Verdict = self.fn.judge(
            outputs, wanted, inputs=inputs, scalars=self.scalars, calls=self.calls
        )
        return verdict

    def cycles_per_call(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raises an `[unsupported]` error. A report has the predicted cycles."""
        _core.unsupported("KernelDesign.cycles_per_call; a report has the predicted cycles")

    def traced_intervals(self) -> NoReturn:
        """Raises an `[unsupported]` error. A report has the predicted cycles."""
        _core.unsupported("KernelDesign.traced_intervals; a report has the predicted cycles")


def design(factory: Callable[..., Any], **keywords: Any) -> CallableDesign:
    """Returns the design of a `KernelDesign` for the kernel that `factory` declares.

    Keywords that `KernelDesign` does not take go to `factory`.
    """
    names = inspect.signature(KernelDesign).parameters
    own = {name: keywords.pop(name) for name in names if name in keywords}
    return KernelDesign(factory(**keywords), **own).design()


def __getattr__(name: str) -> Any:
    if name in ("CallCycles", "split_intervals"):
        _core.unsupported(f"kernel_design.{name}, which reads a device's trace of a kernel")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
