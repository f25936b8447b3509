"""Language models, as graphs. Start with `load`, and call `generate` on the model it returns."""

import importlib
from types import ModuleType

from ironsand._core import Sampler as Sampler
from ironsand._core import Session as Session

from ._checkpoint import Checkpoint as Checkpoint
from ._checkpoint import renamed as renamed
from ._checkpoint import subtree as subtree
from ._families import load as load
from ._main import main as main
from ._model import CausalLM as CausalLM
from ._predict import predict as predict
from .blocks import *  # noqa: F403
from .config import DecoderConfig as DecoderConfig
from .config import RopeScaling as RopeScaling
from .config import not_json as not_json
from .config import rope_angles as rope_angles


def __getattr__(name: str) -> ModuleType:
    if name in ("testing", "tune"):
        return importlib.import_module(f"{__name__}.{name}")
    if name in ("Encoder", "EncoderDecoder", "Tower", "Multimodal"):
        raise NotImplementedError(
            f"iron.lm.{name} is not built; make an iron.Graph of iron.lm.blocks instead"
        )
    raise AttributeError(f"module 'iron.lm' has no attribute {name!r}")
