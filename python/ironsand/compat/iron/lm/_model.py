"""A decoder as a graph, and generating text with it."""

from __future__ import annotations

import dataclasses
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np
from ml_dtypes import bfloat16

from ironsand import _core

from .._arguments import array_of, integer, items, require, require_callable, wrong
from .._compiled import CompiledGraph
from .._graph import Graph
from .._handle import Array, Handle, Param, State, param, unwrap
from .._held import leaves
from .._signature import Carried, Scratchpad, carry
from ._checkpoint import Checkpoint
from ._config import DecoderConfig
from ._hub import model_folder
from ._text import Text

_Model = TypeVar("_Model", bound="CausalLM")
Progress = Callable[[int, int], object]


def _ids(name: str, tokens: Iterable[Any], wanted: str = "a list of token ids") -> list[int]:
    ids = [integer(f"each id of {name}", x, high=None) for x in items(name, tokens, wanted)]
    for token in ids:
        if abs(token) >= 2**31:
            raise IndexError(f"the token {token} is outside the vocabulary")
    return ids


def _state(handle: _core.Handle) -> State:
    state = object.__new__(State)
    state._handle, state._is_named = handle, True
    return state


class CausalLM(Graph):
    """A decoder. `weights` is a `Checkpoint.tree()`, or a dict by Hugging Face names.

    With no input, its body is a decode step: it runs `token` at `position`. With `ids` it runs the
    first `rows` of them, from `start` up to `position`. Either returns the last logits, and carries
    the token drawn from them and the next position.

    If the config says to `quantize`, `progress(done, total)` hears how many weights are converted.
    """

    Config: ClassVar[type[DecoderConfig]] = DecoderConfig
    # The one family that the class takes, or None for all.
    model_type: ClassVar[str | None] = None

    def __init__(
        self, config: DecoderConfig, weights: Any, progress: Progress | None = None
    ) -> None:
        require("config", config, DecoderConfig, "a DecoderConfig")
        if progress is not None:
            require_callable("progress", progress)
        self.config = config
        if self.model_type not in (None, config.model_type):
            raise NotImplementedError(
                f'{self.name} runs the architecture "{self.model_type}", not the architecture '
                f'"{config.model_type}"; iron.lm.load chooses the class for a model'
            )
        self.weights = {path: array for path, array, _, _ in leaves(weights)}
        if not self.weights:
            raise wrong("weights", weights, "a Checkpoint.tree(), or a dict of arrays by name")
        self.stats = _core.GenerationStats()
        self._decode_and_prompt: list[CompiledGraph] = []
        self._text: Text | None = None
        self._session: tuple[_core.CompiledGraph, _core.Session] | None = None
        self._adopted: dict[str, weakref.ref[Any]] = {}
        self._adopt_tensors(progress)

    def _adopt_tensors(self, progress: Progress | None = None) -> None:
        """Makes the decoder of `weights`. Its cache is new, since the old one came from others."""
        adopted = {name: id(reference()) for name, reference in self._adopted.items()}
        if adopted and adopted == {name: id(array) for name, array in self.weights.items()}:
            return
        for name, given in list(self.weights.items()):
            array = given if isinstance(given, Param) else array_of(f"weights[{name!r}]", given)
            if array.size:
                self.weights[name] = param(
                    array, dtype=bfloat16 if array.dtype.kind == "f" else None
                )
            else:
                del self.weights[name]
        handles = {name: unwrap(array) for name, array in self.weights.items()}

        def tell(done: int, total: int) -> None:
            if progress is not None:
                progress(done, total)

        self._decoder = _core.Decoder(self.config._to_core(), handles, tell)
        self.states = {name: _state(handle) for name, handle in self._decoder.states().items()}
        self._adopted = {name: weakref.ref(array) for name, array in self.weights.items()}

    def body(
        self,
        ids: Handle | None = None,
        *,
        token: Carried[np.int32],
        position: Carried[np.int32],
        start: Scratchpad[np.int32] = 0,  # type: ignore[assignment]
        rows: Scratchpad[np.int32] = 1,  # type: ignore[assignment]
        rope_start: Scratchpad[np.int32] = 0,  # type: ignore[assignment]
    ) -> Any:
        values: Any = (token, position, start, rows)
        logits, drawn = self._decoder.record([] if ids is None else [unwrap(ids)], *values)
        return Handle(logits), carry(token=Handle(drawn), position=position + 1)

    def shapes(self) -> list[dict[str, Any]]:
        """What `compile` takes for a decode step, and for a chunk of a prompt."""
        return [{}, {"ids": ((self.config._to_core().chunk(),), np.int32)}]

    @classmethod
    def from_checkpoint(
        cls: type[_Model],
        path: str | os.PathLike[str],
        *,
        random_weights: int | None = None,
        max_seq_len: int | None = None,
        quantize: str | None = None,
        progress: Progress | None = None,
    ) -> _Model:
        """From a folder or a Hugging Face name. `random_weights` is a seed for other weights.

        `quantize="q4"` converts the projections and the head to 4-bit weights.
        """
        if random_weights is not None:
            integer("random_weights", random_weights, 0, None)
        folder = model_folder(path)
        config = cls.Config.read(folder / "config.json")
        if max_seq_len is not None:
            config = dataclasses.replace(config, max_seq_len=max_seq_len)
        if quantize is not None:
            config = dataclasses.replace(config, quantize=quantize)
        fill = "read" if random_weights is None else "random"
        weights = Checkpoint(folder).tree(fill, random_weights or 0)
        # A subclass's own constructor need not take `progress`.
        model = cls(config, weights) if progress is None else cls(config, weights, progress)
        model._text = Text(folder)
        return model

    def load_versions(self: _Model, **options: Any) -> _Model:
        """Compiles both versions for `generate`, with `options` such as `check=True`."""
        self._decode_and_prompt = [self.compile(**shapes, **options) for shapes in self.shapes()]
        return self

    @classmethod
    def load(
        cls: type[_Model],
        path: str | os.PathLike[str],
        *,
        random_weights: int | None = None,
        max_seq_len: int | None = None,
        full_elf: bool | None = None,
        quantize: str | None = None,
    ) -> _Model:
        """`from_checkpoint`, and then `load_versions`."""
        model = cls.from_checkpoint(
            path, random_weights=random_weights, max_seq_len=max_seq_len, quantize=quantize
        )
        return model.load_versions(full_elf=full_elf)

    @property
    def session(self) -> _core.Session:
        if not self._decode_and_prompt:
            raise RuntimeError(f"{self.name} is not compiled; call load_versions() first")
        decode, prompt = (version._current() for version in self._decode_and_prompt)
        if self._session is None or self._session[0] is not decode:
            self._session = (decode, _core.Session(self._decoder, decode, prompt))
        return self._session[1]

    @property
    def tokenizer(self) -> Any:
        """A `tokenizers.Tokenizer`, or None."""
        return self._text and self._text.tokenizer

    @property
    def chat_template(self) -> str | None:
        return self._text.chat_template if self._text else None

    @property
    def eos(self) -> tuple[int, ...]:
        return self.config.eos

    def __call__(self, /, *tensors: Any, **values: Any) -> Any:
        self.forget(0)
        return super().__call__(*tensors, **values)

    def forget(self, position: int = 0) -> None:
        """Drops what the cache holds from `position` on, so that those tokens run again."""
        self.session.forget(integer("position", position))

    def logits(self, tokens: Iterable[int]) -> Array:
        """For the token after `tokens`. A start that the last call shared does not run again."""
        return self.session.logits(_ids("tokens", tokens))

    def _draw(self, generation: _core.Generation) -> Iterator[int]:
        self.stats = generation.stats()
        while (token := generation.next()) is not None:
            self.stats = generation.stats()
            yield token

    def stream(
        self, prompt: Any, max_tokens: int, sampler: _core.Sampler | None = None
    ) -> Iterator[Any]:
        """As `generate`, but yields each id, or each piece of text, as soon as it is drawn."""
        text = self._text if _is_text(prompt) else None
        if _is_text(prompt) and self.tokenizer is None:
            raise RuntimeError(f"{self.name} has no tokenizer.json, so a prompt must be token ids")
        ids = text.encode(prompt) if text else _ids("prompt", prompt, "text, messages or token ids")
        limit = min(integer("max_tokens", max_tokens, high=None), 2**62)
        sampler = _core.Sampler(0) if sampler is None else sampler
        require("sampler", sampler, _core.Sampler, "an iron.lm.Sampler")
        tokens = self._draw(_core.Generation(self.session, ids, limit, sampler))
        return text.pieces(ids, tokens) if text else tokens

    def generate(self, prompt: Any, max_tokens: int, sampler: _core.Sampler | None = None) -> Any:
        """Text for a string or a list of chat messages, and ids for ids. By default, greedy.

        It stops after an end token, after `max_tokens`, or when the context is full.
        """
        drawn = self.stream(prompt, max_tokens, sampler)
        return "".join(drawn) if _is_text(prompt) else list(drawn)


def _is_text(prompt: Any) -> bool:
    is_chat = isinstance(prompt, (list, tuple)) and any(isinstance(x, Mapping) for x in prompt)
    return is_chat or isinstance(prompt, str)
