"""From an operator, a graph or a function that records calls, to the library's search."""

from __future__ import annotations

import copy
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from ironsand import _core

from .._arguments import integer, items, keywords, real
from .._devices import selected
from .._graph import Graph
from .._operator import Operator
from .._profile import FusionKind, Profile, file_in, kinds_in
from ._jobs import Submitter
from ._result import Tuning, wrap_profile
from .autotune import Point, Timed

Record = Callable[[Profile], Sequence[Timed]]


def _show(line: str, is_finished: bool) -> None:
    """On a terminal, one line follows the search. Elsewhere, only its end is printed."""
    if sys.stderr.isatty():
        import shutil

        line = line + "\n" if is_finished else line[: shutil.get_terminal_size().columns - 1]
        print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)
    elif is_finished:
        print(line, file=sys.stderr, flush=True)


def own_profile(graph: Graph) -> Profile | None:
    """The graph's profile for the current device, if it has one."""
    if graph.profile is None or isinstance(graph.profile, Profile):
        return graph.profile
    path = file_in(graph.profile)
    return Profile.load(path) if os.path.exists(path) else None


def _record_of(graph: Graph, inputs: Mapping[str, Any], values: Mapping[str, int]) -> Record:
    def record(profile: Profile) -> list[Timed]:
        twin = copy.copy(graph)
        twin.profile = profile
        return [Timed(twin.record(**inputs), values)]

    return record


def _calls(record: Record, profile: _core.Profile) -> list[tuple[Any, ...]]:
    calls = record(wrap_profile(profile))
    if not isinstance(calls, Sequence) or not all(isinstance(call, Timed) for call in calls):
        raise TypeError(f"record(profile) must return a list of Timed, not {calls!r}")
    return [
        (call.recording._recording, {**call.values, **at.values}, at.weight, dict(call.contents))
        for call in calls
        for at in call.points or [Point(1.0, {})]
        if at.weight != 0
    ]


def tune(
    target: Operator | Graph | Record,
    inputs: Mapping[str, Any] | None = None,
    values: Mapping[str, int] | None = None,
    *,
    dev: Any = None,
    start: Profile | None = None,
    hold: Iterable[type[Operator]] = (),
    exhaustive_up_to: int = 32,
    budget: float | None = None,
    progress: bool | Callable[[str, bool], object] = False,
    executor: Executor | None = None,
    tunables: bool = True,
    fusions: Iterable[FusionKind | str] = tuple(FusionKind),
    packings: bool = True,
    coded_weights: bool = False,
    same_bits: bool = False,
) -> Tuning:
    """Searches for the settings with the least predicted time, and returns a `Tuning`.

    It tries the open tunables first, and then fusions and packings.

    Args:
        target: An operator, a graph, or a function that takes a profile and returns a list of
            `Timed` calls.
        inputs: A graph's shapes, as `compile` takes them.
        values: The per-call values of the call that is timed.
        dev: The device to tune for. By default, the current one.
        start: The profile to start from. By default, the graph's own.
        hold: Classes of operators whose steps stay as they are.
        exhaustive_up_to: With at most this many settings, all are tried. With more, one tunable
            moves at a time.
        budget: The host's seconds after which the search keeps what it has.
        progress: True prints to standard error. A function is called with a line, and with whether
            its step is finished.
        executor: A `concurrent.futures` executor on which the trials of tunables run.
        tunables: Whether tunables are searched.
        fusions: The kinds of fusion that are searched.
        packings: Whether packings are searched.
        coded_weights: Whether storing weights as coded rows is tried too.
        same_bits: Forbids tunables that change a bit of any result. Fusions and packings never do.
    """
    inputs = {} if inputs is None else keywords("inputs", inputs)
    values = {} if values is None else keywords("values", values)
    if inputs and not isinstance(target, Graph):
        raise TypeError("inputs are the shapes of a graph, and the target is none")
    if not isinstance(target, (Operator, Graph)):
        if isinstance(target, type) or not callable(target):
            raise TypeError(f"tune takes an operator, a graph or record(profile), not {target!r}")
        if values:
            raise TypeError("the values of recorded calls belong in each Timed")
    if not isinstance(start, Profile | None):
        raise TypeError(f"start must be a Profile, not {start!r}")
    held = items("hold", hold, "a list of classes of operators")
    if not all(isinstance(cls, type) and issubclass(cls, Operator) for cls in held):
        raise TypeError(f"hold takes classes of operators, not {hold!r}")
    if dev is None and isinstance(target, Operator):
        dev = target._op.describe().device

    show = progress if callable(progress) else _show if progress else None
    submit = None if executor is None else Submitter(executor)
    with selected(dev):
        if start is None and isinstance(target, Graph):
            start = own_profile(target)
        options = _core.TuneOptions(
            _core.current_device(),
            (start or Profile())._profile,
            [cls._concrete_kind() for cls in held],
            min(integer("exhaustive_up_to", exhaustive_up_to, high=None), sys.maxsize),
            math.inf if budget is None else real("budget", budget),
        )
        options.tunables, options.packings = bool(tunables), bool(packings)
        options.coded_weights, options.same_bits = bool(coded_weights), bool(same_bits)
        options.set_fusions(kinds_in("fusions", fusions))
        try:
            if isinstance(target, Operator):
                call = (target._op, set(target.pinned), values)
                return Tuning(_core.tune_operator(*call, options, show, submit))
            record: Record = target
            if isinstance(target, Graph):
                record = _record_of(target, inputs, values)
            return Tuning(_core.tune_calls(lambda x: _calls(record, x), options, show, submit))
        finally:
            if submit:
                submit.cancel()


def sweep(
    target: Operator | Graph | Record,
    inputs: Mapping[str, Any] | None = None,
    values: Mapping[str, int] | None = None,
    *,
    executor: Executor | None = None,
    **options: Any,
) -> Tuning:
    """As `tune`, but tries every setting. The result does not depend on the executor."""
    return tune(target, inputs, values, exhaustive_up_to=sys.maxsize, executor=executor, **options)
