"""MLIR's `math` operations on traced values."""

from ironsand import _core


def absf(operand: _core.Value) -> _core.Value:
    """Returns the absolute value of a float or an integer."""
    return _core.unary(_core.UnaryOp.absolute, operand)


def floor(operand: _core.Value) -> _core.Value:
    """Returns a float rounded down to a whole number."""
    return _core.unary(_core.UnaryOp.floor, operand)


def ceil(operand: _core.Value) -> _core.Value:
    """Returns a float rounded up to a whole number."""
    return _core.unary(_core.UnaryOp.ceiling, operand)


def sqrt(operand: _core.Value) -> _core.Value:
    """Returns the square root of a float."""
    return _core.unary(_core.UnaryOp.square_root, operand)


def rsqrt(operand: _core.Value) -> _core.Value:
    """Returns one over the square root of a float."""
    return _core.unary(_core.UnaryOp.reciprocal_square_root, operand)


def exp(operand: _core.Value) -> _core.Value:
    """Returns e to the power of a float."""
    return _core.unary(_core.UnaryOp.exponential, operand)


def log(operand: _core.Value) -> _core.Value:
    """Returns the natural logarithm of a float."""
    return _core.unary(_core.UnaryOp.logarithm, operand)


def tanh(operand: _core.Value) -> _core.Value:
    """Returns the hyperbolic tangent of a float."""
    return _core.unary(_core.UnaryOp.tanh, operand)


absi = absf
