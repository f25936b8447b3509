"""`ironsand tune` on a jit design: calls it with each setting of its `CompileTime` values."""

from __future__ import annotations

import io
import itertools
import math
import time
from collections.abc import Mapping
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.helpers.util import np_ndarray_type_get_dtype, np_ndarray_type_get_shape
from aie.iron import tensor
from aie.utils.callabledesign import CallableDesign
from aie.utils.verify import compare
from ironsand import _errors

MAX_SETTINGS = 10_000

Layouts = list[tuple[tuple[int, ...], Any]]


@dataclass
class Trial:
    setting: dict[str, Any]
    nanoseconds: int = 0
    #: Empty if the setting can be used.
    rejection: str = ""
    results: list[NDArray[Any]] = field(default_factory=list)


def setting_text(setting: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={getattr(x, '__name__', x)}" for name, x in setting.items())


def _layouts(
    design: CallableDesign, values: Mapping[str, Any], given: Mapping[str, Any]
) -> Layouts:
    """Each tensor's shape and dtype: as given, or else as the design's sequence declares it."""
    names = design.compilable.tensor_params
    if all(name in given for name in names):
        return [given[name] for name in names]
    fixed = {name: x for name, x in values.items() if name in design.compilable.compile_params}
    types = design.compilable.specialize(compile_kwargs=fixed).generate_mlir()._core.parameters
    arrays = [kind for kind in types if hasattr(kind, "__origin__")]
    return [
        given.get(name) or (np_ndarray_type_get_shape(kind), np_ndarray_type_get_dtype(kind))
        for name, kind in zip(names, arrays, strict=False)
    ]


def _operands(layouts: Layouts) -> list[Any]:
    """The same for every setting. Outputs are random too, which shows what one leaves unwritten."""
    random = np.random.default_rng(0)

    def values(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
        if np.issubdtype(dtype, np.integer):
            return random.integers(max(np.iinfo(dtype).min, -100), 100, shape).astype(dtype)
        return random.uniform(0, 1, shape).astype(dtype)

    return [tensor(values(shape, dtype), dtype=dtype) for shape, dtype in layouts]


def _try(
    design: CallableDesign, setting: dict[str, Any], fixed: dict[str, Any], given: Mapping[str, Any]
) -> Trial:
    trial = Trial(setting)
    try:
        with _errors.collected() as heard, redirect_stderr(io.StringIO()):
            operands = _operands(_layouts(design, fixed | setting, given))
            trial.nanoseconds = design(*operands, **fixed, **setting)[1].npu_time
        trial.results = [operand.numpy().ravel() for operand in operands]
    except Exception as error:  # A generator refuses a setting in any way that it likes.
        heard = [error.diagnostic] if hasattr(error, "diagnostic") else []
        trial.rejection = f"{type(error).__name__}: {error}".removesuffix(": ")
    if heard:
        trial.rejection = f"{heard[0].message} [{heard[0].kind}]"
    return trial


def _difference(names: list[str], trial: Trial, reference: Trial) -> str:
    for name, actual, expected in zip(names, trial.results, reference.results, strict=False):
        if not (verdict := compare(actual, expected)).ok:
            return f"{name} differs: {verdict.detail}"
    return ""


def tune_design(
    design: CallableDesign,
    candidates: Mapping[str, list[Any]],
    layouts: Mapping[str, Any],
    budget: float | None,
) -> tuple[dict[str, Any], str]:
    """Returns the fastest setting that agrees with the reference, and a table of all."""
    parameters = design.compilable._signature.parameters
    fixed = {name: values[0] for name, values in candidates.items() if len(values) == 1}
    tuned = {name: values for name, values in candidates.items() if name not in fixed}
    for name in candidates:
        if name not in (design.compilable.compile_params if name in tuned else parameters):
            known = ", ".join(design.compilable.compile_params) or "none"
            raise ValueError(f"{name} is not a CompileTime parameter; the design has {known}")
    if not tuned or not all(tuned.values()):
        raise ValueError("give candidates for a CompileTime value, such as tile=64,128,256")
    if (count := math.prod(map(len, tuned.values()))) > MAX_SETTINGS:
        raise ValueError(f"these make {count} settings, and the most is {MAX_SETTINGS}")

    settings = [dict(zip(tuned, x, strict=True)) for x in itertools.product(*tuned.values())]
    # The design's own values are what its author trusts, so they are tried first.
    own = {name: x.default for name, x in parameters.items() if x.default is not x.empty}
    own |= design.compilable.compile_kwargs
    if all(name in own for name in tuned):
        default = {name: own[name] for name in tuned}
        settings = [default, *(setting for setting in settings if setting != default)]

    deadline = time.monotonic() + (math.inf if budget is None else budget)
    trials: list[Trial] = []
    reference = None
    for setting in settings:
        if reference and time.monotonic() > deadline:
            break
        trials.append(trial := _try(design, setting, fixed, layouts))
        if reference is None:
            reference = None if trial.rejection else trial
            continue
        names = design.compilable.tensor_params
        trial.rejection = trial.rejection or _difference(names, trial, reference)
        trial.results = []

    trials.sort(
        key=lambda trial: (bool(trial.rejection), trial.nanoseconds * (not trial.rejection))
    )
    width = max(len(setting_text(trial.setting)) for trial in trials)
    lines = [
        f"{setting_text(trial.setting):{width}}  "
        + (
            f"rejected: {trial.rejection}"
            if trial.rejection
            else f"{trial.nanoseconds / 1e3:.1f} us"
        )
        for trial in trials
    ]
    if reference is None:
        raise ValueError("\n".join(["no setting runs without an error or a warning", *lines]))
    best = trials[0]
    lines += [
        f"{len(trials)} of {len(settings)} settings were tried. Times are predicted, and results "
        f"were compared with those of {setting_text(reference.setting)}.",
        f"best: {setting_text(best.setting)}, "
        f"{reference.nanoseconds / best.nanoseconds:.2f} times as fast as that",
    ]
    return best.setting, "\n".join(lines)
