"""The methods with which a kernel that has a contract gives its reference and judges a result."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from aie.helpers.util import np_ndarray_type_get_dtype, v8bfp16ebs8
from aie.utils.verify import Tolerance, Verdict, compare


def reference_dtype(arg_type: Any) -> Any:
    """The type of an array's elements on the host, where blocks of floats are plain floats."""
    dtype = np_ndarray_type_get_dtype(arg_type)
    return np.float32 if dtype is v8bfp16ebs8 else dtype


def one_or_all(values: Sequence[Any]) -> Any:
    """A kernel with one output deals in one value, and a kernel with several in a tuple."""
    return values[0] if len(values) == 1 else tuple(values)


class ContractMethods:
    """A base of `ExternalFunction`. `inputs` has an array for each `In` and unbound array `Param`,
    and `scalars` a number for each unbound scalar."""

    contract: Any = None
    """The `KernelContract` that says how to run and judge this kernel, or None."""
    _arg_types: list[Any]

    def _require_contract(self) -> Any:
        if self.contract is None:
            raise ValueError(f"{self!r} declares no contract; give it a KernelContract")
        return self.contract

    def _input_positions(self) -> list[int]:
        unbound = self._require_contract().reference_indices()
        return [i for i in unbound if get_args(self._arg_types[i])]

    def _reference_arguments(self, inputs: Sequence[Any], scalars: Sequence[Any]) -> list[Any]:
        unbound, arrays = self._require_contract().reference_indices(), self._input_positions()
        if (len(inputs), len(scalars)) != (len(arrays), len(unbound) - len(arrays)):
            raise ValueError(
                f"{self!r}: expected {len(arrays)} input arrays and {len(unbound) - len(arrays)} "
                f"scalar(s), got {len(inputs)} and {len(scalars)}"
            )
        sources = {True: iter(inputs), False: iter(scalars)}
        return [next(sources[i in arrays]) for i in unbound]

    def _per_output(self, values: Any, what: str) -> Sequence[Any]:
        count = len(self._require_contract().out_indices)
        if count == 1:
            return [values]
        if not isinstance(values, tuple | list) or len(values) != count:
            raise ValueError(f"{self!r} has {count} outputs, so {what} must be a tuple of {count}")
        return values

    def param_values(self, inputs: Sequence[Any]) -> list[NDArray[Any]]:
        """Returns those of `inputs` whose role is `Param`, which are the same in every call."""
        pairs = zip(self._input_positions(), inputs, strict=True)
        return [np.asarray(x) for i, x in pairs if self.contract.roles[i].__name__ == "Param"]

    def input_limit(self, dtype: Any, *, reduction: int | None = None) -> int | None:
        """Returns how large integer inputs can be if sums are to fill at most a quarter of the
        accumulator.

        It is None unless both `dtype` and the accumulator are integers.
        """
        accumulator = self._require_contract().acc_dtype
        if accumulator is None or not {np.dtype(dtype).kind, np.dtype(accumulator).kind} <= {*"iu"}:
            return None
        term = np.iinfo(accumulator).max // 4 // (reduction or self.contract.reduction or 1)
        factor = math.isqrt(term) if len(self._input_positions()) > 1 else term
        return int(np.clip(factor, 1, np.iinfo(dtype).max))

    def expected(self, inputs: Sequence[Any], *, scalars: Sequence[Any] = ()) -> Any:
        """Returns what the contract's reference gives for each output, in that output's type.

        `inputs` has an array for each `In` and each unbound array `Param`, and `scalars` has a
        number for each unbound scalar.
        """
        contract = self._require_contract()
        if contract.reference is None:
            raise ValueError(f"the contract of {self!r} has no reference")
        results = contract.reference(*self._reference_arguments(inputs, scalars))
        pairs = zip(contract.out_indices, self._per_output(results, "its reference"), strict=True)
        return one_or_all(
            [np.asarray(x).astype(reference_dtype(self._arg_types[i])) for i, x in pairs]
        )

    def output_dtype(self, ref_dtype: Any = None) -> Any:
        """The type of each output's tensor. The declaration decides it, whatever `ref_dtype` is."""
        outputs = self._require_contract().out_indices
        declared = [np_ndarray_type_get_dtype(self._arg_types[i]) for i in outputs]
        return one_or_all([np.uint8 if each is v8bfp16ebs8 else each for each in declared])

    def judge(
        self,
        got: Any,
        ref: Any,
        *,
        calls: int = 1,
        tolerance: Tolerance | None = None,
        inputs: Sequence[Any] | None = None,
        scalars: Sequence[Any] = (),
    ) -> Verdict:
        """Compares what `calls` calls stored with `ref`. A tolerance that is a function of the
        inputs needs `inputs` and `scalars`."""
        contract = self._require_contract()
        tolerance = tolerance or contract.tolerance
        bounds: Sequence[Any] = [None] * len(contract.out_indices)
        if tolerance is not None and tolerance.bound is not None:
            if inputs is None:
                raise ValueError(f"the tolerance of {self!r} depends on its inputs; pass inputs=")
            bound = tolerance.bound(*self._reference_arguments(inputs, scalars))
            bounds = self._per_output(bound, "its bound")
        results = self._per_output(got, "the result"), self._per_output(ref, "the reference")
        verdicts = []
        for i, stored, wanted, bound in zip(contract.out_indices, *results, bounds, strict=True):
            layout = contract._layout_of(i)
            tiles = layout.decode(stored, calls=calls) if layout else stored
            actual = np.reshape(tiles, (calls, -1))[:, : contract.out_valid]
            # A kernel with no input has one reference for all calls.
            rows = np.reshape(wanted, (calls if self._input_positions() else 1, -1))
            wanted = np.broadcast_to(rows, (calls, rows.shape[1]))[:, : contract.out_valid]
            verdicts.append(compare(actual.copy(), wanted.copy(), tolerance, bound=bound))
        failed = next((verdict for verdict in verdicts if not verdict), verdicts[0])
        return replace(
            failed,
            n_checked=sum(verdict.n_checked for verdict in verdicts),
            n_mismatch=sum(verdict.n_mismatch for verdict in verdicts),
        )
