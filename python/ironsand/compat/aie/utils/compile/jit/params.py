"""What the body of an operator's class is declared with."""

from iron._members import Select, divisors, param, per_call, tunable, widths

__all__ = ["Select", "divisors", "param", "per_call", "tunable", "widths"]
