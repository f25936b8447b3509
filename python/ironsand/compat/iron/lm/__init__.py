"""Language models, as graphs."""

from typing import NoReturn

from ironsand._core import Sampler as Sampler
from ironsand._core import Session as Session

from ._checkpoint import Checkpoint as Checkpoint
from ._config import DecoderConfig as DecoderConfig
from ._config import RopeScaling as RopeScaling
from ._families import load as load
from ._model import CausalLM as CausalLM
from ._predict import predict as predict


def __getattr__(name: str) -> NoReturn:
    if name in ("blocks", "Linear", "Embedding", "RMSNorm", "LayerNorm", "main", "testing", "tune"):
        raise NotImplementedError(
            f"iron.lm.{name} is not built; write a family in C++, with <ironsand/lm/blocks.hpp>"
        )
    raise AttributeError(f"module 'iron.lm' has no attribute {name!r}")
