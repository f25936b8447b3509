"""Summaries of a trace, which raise `[unsupported]`."""

from aie.utils.trace import parse_trace

get_cycles = get_cycles_summary = print_cycles_summary = parse_trace
