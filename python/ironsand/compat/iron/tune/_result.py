"""What the tuner found."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from ironsand import _core

from .._operator import class_of
from .._profile import Profile


def wrap_profile(profile: _core.Profile) -> Profile:
    wrapped = Profile()
    wrapped._profile = profile
    return wrapped


class Trial(NamedTuple):
    """One setting that the tuner tried.

    Attributes:
        tunables: The value of each tunable.
        predicted_nanoseconds: The predicted time, which is infinite if the setting was skipped.
        refusal: Why the setting was skipped, if it was.
    """

    tunables: dict[str, Any]
    predicted_nanoseconds: float
    refusal: str


class TunedStep:
    """What the tuner tried for the `count` equal steps that one entry of a profile stands for.

    `cls` and `keys` are their operator and its params. The first of `trials` is where they started,
    and `best` is the one that was kept.
    """

    def __init__(self, step: _core.TunedStep) -> None:
        self._step = step
        self.cls = class_of(step.kind)
        self.keys = self.cls._decode(step.keys())
        self.count = step.count
        self.trials = [
            Trial(self.cls._decode(setting), time, refusal)
            for setting, time, refusal in step.trials()
        ]
        self.best = self.trials[step.best]

    def ranking(self) -> str:
        """A line for each setting that ran, the fastest first."""
        return self._step.ranking()

    def __repr__(self) -> str:
        return self._step.summary()


class Tuning:
    """The result of `tune`.

    `profile` is the whole tuned profile, and `found` has only the fusions and packings that were
    added. `before` and `after` are the predicted nanoseconds of all calls, and `steps` has a
    `TunedStep` for each entry.
    """

    def __init__(self, tuning: _core.Tuning) -> None:
        self._tuning = tuning
        self.profile = wrap_profile(tuning.profile)
        self.found = wrap_profile(tuning.found)
        self.steps = [TunedStep(step) for step in tuning.steps]
        self.before, self.after = tuning.before(), tuning.after()

    def report(self) -> str:
        """What was tried, skipped and changed."""
        return self._tuning.report()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes `profile` or, if there is a file, sets the tuned entries in what it now holds."""
        if not os.path.exists(path):
            self.profile.save(path)
        elif self.after < self.before:
            stored = Profile.load(path)
            self._tuning.merge_into(stored._profile)
            stored.save(path)
