"""MLIR's `math` operations on traced values."""

from functools import partial

from ironsand._core import UnaryOp, unary

absf = absi = partial(unary, UnaryOp.absolute)
floor, ceil = partial(unary, UnaryOp.floor), partial(unary, UnaryOp.ceiling)
sqrt, rsqrt = partial(unary, UnaryOp.square_root), partial(unary, UnaryOp.reciprocal_square_root)
exp, log = partial(unary, UnaryOp.exponential), partial(unary, UnaryOp.logarithm)
tanh = partial(unary, UnaryOp.tanh)
