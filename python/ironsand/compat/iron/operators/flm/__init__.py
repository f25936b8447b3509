"""The operators that upstream took from FastFlowLM."""

from typing import NoReturn

from .dequant.op import DequantBFP
from .gemm.op import ProjectionGEMM

__all__ = ["DequantBFP", "ProjectionGEMM"]


def __getattr__(name: str) -> NoReturn:
    raise AttributeError(f"the operator flm.{name} is not built; there are {', '.join(__all__)}")
