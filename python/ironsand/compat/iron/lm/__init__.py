"""Language models, as graphs."""

from ironsand._core import Sampler as Sampler
from ironsand._core import Session as Session

from ._checkpoint import Checkpoint as Checkpoint
from ._config import DecoderConfig as DecoderConfig
from ._config import RopeScaling as RopeScaling
from ._families import load as load
from ._model import CausalLM as CausalLM
