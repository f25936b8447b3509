"""Checks of a design's output against a reference."""

from ._assertions import assert_close_with_benchmark as assert_close_with_benchmark
from ._assertions import assert_pass as assert_pass
from ._assertions import count_mismatches as count_mismatches
from ._assertions import nearly_equal as nearly_equal
