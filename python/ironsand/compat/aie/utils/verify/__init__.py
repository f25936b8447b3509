"""Checks of a design's output against a reference."""

from ._assertions import assert_close_with_benchmark as assert_close_with_benchmark
from ._assertions import assert_pass as assert_pass
from ._assertions import count_mismatches as count_mismatches
from ._assertions import nearly_equal as nearly_equal
from ._tolerance import Tolerance as Tolerance
from ._tolerance import Verdict as Verdict
from ._tolerance import bf16_ulp_distance as bf16_ulp_distance
from ._tolerance import compare as compare
from ._tolerance import poisoned as poisoned
