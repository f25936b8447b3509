"""What the operands of the elementwise families are declared with."""

from iron.common import BinaryElementwise as BinaryElementwise
from iron.common import Elementwise, Rowwise, UnaryElementwise

__all__ = ["CORES", "BinaryElementwise", "Elementwise", "Rowwise", "UnaryElementwise"]

CORES = (Elementwise.num_aie_columns, Elementwise.num_channels)
"""The tunables whose product is the number of cores. Pass it as an operand's `per=`."""
