"""What an operator's author builds on."""

from typing import NoReturn

from iron._build import Built as Built
from iron._build import Rtp as Rtp
from iron._families import BinaryElementwise as BinaryElementwise
from iron._families import Elementwise as Elementwise
from iron._families import RowBroadcast as RowBroadcast
from iron._families import Rowwise as Rowwise
from iron._families import UnaryElementwise as UnaryElementwise
from iron._families import WeightedRowwise as WeightedRowwise
from iron._fields import Precision as Precision
from iron._fields import Unresolvable as Unresolvable
from iron._operand import Operand as Operand
from iron._operator import Operator as Operator


def __getattr__(name: str) -> NoReturn:
    if name in ("Block", "KernelCall", "Value", "Xclbin"):
        raise NotImplementedError(f"iron.common.{name} is not built")
    raise AttributeError(f"module 'iron.common' has no attribute {name!r}")
