"""A model's predicted speed on a device, from its config alone."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path
from typing import NamedTuple

from ironsand import _core

from .._arguments import integer, path_of
from ._hub import model_folder
from .config import DecoderConfig


class PredictedSpeed(NamedTuple):
    """A model's predicted speed on one chip. The host's own work is left out.

    Attributes:
        ttft: The seconds until the first token.
        tokens_per_s: The rate of the tokens after the first.
    """

    ttft: float
    tokens_per_s: float


def predict(
    model: str | os.PathLike[str] | DecoderConfig,
    prompt_tokens: int = 16,
    new_tokens: int = 40,
    *,
    quantize: str | None = None,
) -> dict[str, PredictedSpeed]:
    """Returns a model's `PredictedSpeed` on each chip, by the chip's name.

    `model` is a folder, a `config.json`, a Hugging Face name or a config. No weights are read.
    """
    sizes = integer("prompt_tokens", prompt_tokens), integer("new_tokens", new_tokens)
    if not isinstance(model, DecoderConfig):
        is_file = os.path.isfile(path_of("model", model))
        path = Path(model) if is_file else model_folder(model, config_only=True) / "config.json"
        model = DecoderConfig.read(path)
    if quantize is not None:
        model = dataclasses.replace(model, quantize=quantize)
    speeds = _core.predict_speed(model._to_core(), *sizes)
    return {chip: PredictedSpeed(ttft, rate) for chip, ttft, rate in speeds}
