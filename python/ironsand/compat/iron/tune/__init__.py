"""Searching tunables, fusions and packings by predicted time."""

from ._result import Trial as Trial
from ._result import TunedStep as TunedStep
from ._result import Tuning as Tuning
from ._search import sweep as sweep
from ._search import tune as tune
from .autotune import Point as Point
from .autotune import Timed as Timed
