"""A decoder as a graph, and generating text with it."""

from __future__ import annotations

import dataclasses
import functools
import inspect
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
from .._held import holders_in, leaves
from .._signature import Carried, Scratchpad, carry
from ._attention import Rope
from ._call import Call, core_call, core_ids
from ._checkpoint import Checkpoint, renamed
from ._hub import model_folder
from ._layers import Decoder, DecoderLayer
from ._modules import Linear
from ._recurrent import Checkpoints
from ._text import Text
from .config import DecoderConfig

_Model = TypeVar("_Model", bound="CausalLM")
Progress = Callable[[int, int], object]

# A subclass that has any of these describes its own weights.
_STRUCTURE = ("config", "layer_class", "decoder_class", "renames", "rotary", "load_state_dict")
# These change only what a call records.
_HOOKS = ("lookup", "positions", "layer", "head")


def _ids(name: str, tokens: Iterable[Any], wanted: str = "a list of token ids") -> list[int]:
    ids = [integer(f"each id of {name}", x, high=None) for x in items(name, tokens, wanted)]
    for token in ids:
        if abs(token) >= 2**31:
            raise IndexError(f"the token {token} is outside the vocabulary")
    return ids


def _states(handles: Mapping[str, _core.Handle]) -> dict[str, State]:
    states = {name: object.__new__(State) for name in handles}
    for name, state in states.items():
        state._handle, state._is_named = handles[name], True
    return states


def _built_in_layer(decoder: _core.Decoder, index: int, x: Handle, call: Call) -> Handle:
    return Handle(decoder.layer(index, core_call(call), unwrap(x, "x")))


def _quantize(linears: list[Linear], progress: Progress | None) -> None:
    done, total = 0, sum(linear.weight.size for linear in linears)
    for linear in linears:
        linear.quantize()
        done += linear.weight.size
        if progress is not None:
            progress(done, total)


class CausalLM(Graph):
    """A language model that predicts the next token, as a graph.

    `load` makes one from a folder or a Hugging Face name, and `generate` continues a prompt with
    it.

    To make one directly, give a config and `weights`: a `Checkpoint.tree()`, or a dict by Hugging
    Face names. If the config says to `quantize`, `progress(done, total)` hears how many weights are
    converted.

    A subclass is a family of its own once it sets `config`, `layer_class`, `decoder_class` or
    `renames`, or overrides `rotary`, `lookup`, `positions`, `layer` or `head`. It is then made of
    `iron.lm.blocks`, which it holds as `model` and `lm_head`.

    Attributes:
        Config: The class of configs that a checkpoint is read with.
        model_type: The one built-in family that the class takes, or None for all.
        config: The model's config. A subclass may set it to a class of configs.
        layer_class: Makes a layer, from the config and the layer's position.
        decoder_class: The class that holds the embedding, the layers and the last norm.
        renames: Maps a run of the dotted parts of a stored name to what the blocks call it.
        stats: The times and rates of the latest generation, on the host and as predicted.
    """

    Config: ClassVar[type[DecoderConfig]] = DecoderConfig
    model_type: ClassVar[str | None] = None

    config: Any = None
    layer_class: ClassVar[Callable[[Any, int], Graph]] = DecoderLayer
    decoder_class: ClassVar[type[Decoder]] = Decoder
    renames: ClassVar[Mapping[str, str]] = {}

    # The library's family, or None for one of Python blocks.
    _decoder: _core.Decoder | None = None

    @classmethod
    def _has_own_blocks(cls) -> bool:
        names = _STRUCTURE + (_HOOKS if cls.model_type is None else ())
        own = [name for name in names if getattr(cls, name) is not getattr(CausalLM, name)]
        # The default blocks are Llama's, and would leave out what sets another family apart.
        if own and cls.model_type not in (None, "llama"):
            raise TypeError(
                f'the layers of "{cls.model_type}" are built in, so {cls.__name__} cannot set '
                f"{own[0]}; subclass CausalLM for blocks of your own"
            )
        return bool(own)

    def __init__(
        self, config: DecoderConfig, weights: Any, progress: Progress | None = None
    ) -> None:
        require("config", config, DecoderConfig, "a DecoderConfig")
        if progress is not None:
            require_callable("progress", progress)
        self.config = config
        has_blocks = self._has_own_blocks() or config.model_type is None
        # A config that names no family gets the default blocks, which are Llama's.
        if self.model_type not in (None, config.model_type or "llama"):
            raise NotImplementedError(
                f'{self.name} runs the architecture "{self.model_type}", not the architecture '
                f'"{config.model_type or "llama"}"; iron.lm.load chooses the class for a model'
            )
        by_name = {path: array for path, array, _, _ in leaves(weights)}
        if not by_name:
            raise wrong("weights", weights, "a Checkpoint.tree(), or a dict of arrays by name")
        self.stats = _core.GenerationStats()
        self._decode_and_prompt: list[CompiledGraph] = []
        self._text: Text | None = None
        self._session: tuple[_core.CompiledGraph, _core.Session] | None = None
        self._adopted: dict[str, weakref.ref[Any]] = {}
        if has_blocks:
            self._make_blocks(by_name, progress)
        else:
            self.weights = by_name
            self._adopt_tensors(progress)

    def _make_blocks(self, weights: dict[str, Any], progress: Progress | None) -> None:
        config = self.config
        if config.quantize not in (None, "q4"):
            raise ValueError(f'quantize must be "q4", not {config.quantize!r}')
        self.states = _states(_core.sampling_states(config._sizes()))
        self.rotary_emb = None if config.rope_theta is None else self.rotary(config)
        self.model = self.decoder_class(config, type(self).layer_class)
        for layer in self.model.layers:
            layer.rope = self.rotary_emb
        sizes = config.hidden_size, config.vocab_size
        self.lm_head = Linear(*sizes, bias=False, precision=config.precision)
        # Old checkpoints store RoPE's rates, which follow from the config.
        used = {name: x for name, x in weights.items() if not name.endswith("rotary_emb.inv_freq")}
        tree = renamed(used, self.renames)
        # As in the built-in families, tied tables that are both stored each serve as themselves.
        tables = {"lm_head.weight", "model.embed_tokens.weight"}
        if config.tie_word_embeddings and not tables <= {found.path for found in leaves(tree)}:
            self.lm_head.weight = self.model.embed_tokens.weight
        self.load_state_dict(tree)
        self.layers: list[Any] = self.model.layers
        if config.quantize:
            _quantize(holders_in(self, Linear), progress)

    def _adopt_tensors(self, progress: Progress | None = None) -> None:
        """Makes the decoder of `weights`. Its cache is new, since the old one came from others."""
        if "model" in vars(self) and self._decoder is None:
            return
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
        self.states = _states(self._decoder.states())
        self.layers = [
            functools.partial(_built_in_layer, self._decoder, index)
            for index in range(self.config.num_hidden_layers)
        ]
        self._adopted = {name: weakref.ref(array) for name, array in self.weights.items()}

    def rotary(self, config: Any) -> Rope:
        """Makes the RoPE table that every layer begins with."""
        return Rope(config)

    def lookup(self, ids: Any) -> Any:
        """The embeddings of a chunk's ids, or of a decode step's token, as a row for each."""
        if self._decoder is None:
            return self.model.embed_tokens(ids)
        return Handle(self._decoder.embed(core_ids(ids)))

    def positions(self, x: Handle, call: Call) -> Any:
        """Override this to add absolute positions to the embeddings. By default it adds none."""
        return x

    def layer(self, call: Call, i: int, w: Any, x: Handle) -> Any:
        """Runs `w`, which is layer `i`, on `x`."""
        return w(x, call)

    def head(self, x: Handle) -> Any:
        """The logits for `x`, which is the last row of the last layer's result."""
        if self._decoder is None:
            return self.lm_head(self.model.norm(x))
        return Handle(self._decoder.head(unwrap(x, "x")))

    def _prepare(self, call: Call, embeddings: Handle) -> None:
        """Records what all layers read."""
        call.embeddings = embeddings
        if self._decoder is not None:
            self._decoder.prepare(core_call(call), unwrap(embeddings))
            return
        ropes = dict.fromkeys(getattr(layer, "rope", None) for layer in self.layers)
        call.ropes = {rope: rope.rows(call) for rope in ropes if rope is not None}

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
        """Records one call, which returns the last logits.

        It carries the token that is drawn from them, and the next position.

        With no `ids`, it is a decode step, which runs `token` at `position`. Otherwise it runs the
        first `rows` of `ids`, from `start` up to `position`.
        """
        call = Call(ids, token, position, start, rows, rope_start)
        x = self.lookup(call.ids).reshape(-1, self.config.hidden_size)
        self._prepare(call, x)
        x = self.positions(x, call)
        for i, w in enumerate(self.layers):
            x = self.layer(call, i, w, x)
        scores = self.head(Handle(core_call(call).last_row(unwrap(x, "a layer's result"))))
        states = {name: unwrap(self.states[name]) for name in ("draws", "tokens")}
        logits, drawn = core_call(call).draw(unwrap(scores, "the result of head"), states)
        return Handle(logits), carry(token=Handle(drawn), position=position + 1)

    def shapes(self) -> list[dict[str, Any]]:
        """What `compile` takes for a decode step, and for a chunk of a prompt."""
        return [{}, {"ids": ((self.config._sizes().chunk(),), np.int32)}]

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
        """Reads a model from a folder or a Hugging Face name, without compiling it.

        `random_weights` is a seed for weights to use in place of the stored ones. `max_seq_len`
        replaces the length of the context, and `quantize="q4"` converts the projections and the
        head to 4-bit weights.
        """
        if random_weights is not None:
            integer("random_weights", random_weights, 0, None)
        folder = model_folder(path)
        if cls.config is not None:
            config = cls.config.from_checkpoint(folder)
        elif cls.model_type is None and cls._has_own_blocks():
            config = cls.Config.from_checkpoint(folder)
        else:
            config = cls.Config.read(folder / "config.json")
        if max_seq_len is not None:
            config = dataclasses.replace(config, max_seq_len=max_seq_len)
        if quantize is not None:
            config = dataclasses.replace(config, quantize=quantize)
        fill = "read" if random_weights is None else "random"
        weights = Checkpoint(folder).tree(fill, random_weights or 0)
        # A subclass's own constructor need not take `progress`.
        takes_progress = "progress" in inspect.signature(cls).parameters
        model = cls(config, weights, progress=progress) if takes_progress else cls(config, weights)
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
        """Reads a model as `from_checkpoint` does, and compiles it so that it can `generate`."""
        model = cls.from_checkpoint(
            path, random_weights=random_weights, max_seq_len=max_seq_len, quantize=quantize
        )
        return model.load_versions(full_elf=full_elf)

    @property
    def session(self) -> _core.Session:
        """The `Session` that runs the compiled model, and knows which tokens its cache holds."""
        if not self._decode_and_prompt:
            raise RuntimeError(f"{self.name} is not compiled; call load_versions() first")
        decode, prompt = (version._current() for version in self._decode_and_prompt)
        if self._session is None or self._session[0] is not decode:
            self._session = (decode, self._new_session(decode, prompt))
        return self._session[1]

    def _new_session(
        self, decode: _core.CompiledGraph, prompt: _core.CompiledGraph
    ) -> _core.Session:
        draws = unwrap(self.states["draws"])
        if self._decoder is not None:
            config, is_recurrent = self.config._to_core(), self._decoder.is_recurrent()
            return _core.Session(config, draws, is_recurrent, None, decode, prompt)
        sizes, states = self.config._sizes(), holders_in(self, Checkpoints)
        for state in states:
            if min(state.chunk, sizes.max_seq_len) != sizes.chunk():
                raise ValueError(
                    f"{self.name} has Checkpoints for chunks of {state.chunk}, and its "
                    f"prefill_chunk is {sizes.prefill_chunk}"
                )
        offset = None if self.rotary_emb is None else self.rotary_emb.table_start
        return _core.Session(sizes, draws, bool(states), offset, decode, prompt)

    @property
    def tokenizer(self) -> Any:
        """The model's `tokenizers.Tokenizer`, or None if its folder has no tokenizer.json."""
        return self._text and self._text.tokenizer

    @property
    def chat_template(self) -> str | None:
        """The Jinja text that turns chat messages into a prompt, or None if there is none."""
        return self._text.chat_template if self._text else None

    @property
    def eos(self) -> tuple[int, ...]:
        """The ids of the tokens after which generation stops."""
        return tuple(self.config.eos)

    def __call__(self, /, *tensors: Any, **values: Any) -> Any:
        self.forget(0)
        return super().__call__(*tensors, **values)

    def forget(self, position: int = 0) -> None:
        """Drops what the cache holds from `position` on, so that those tokens run again."""
        self.session.forget(integer("position", position))

    def logits(self, tokens: Iterable[int]) -> Array:
        """Returns the logits of the token that follows `tokens`.

        Those at the start that the last call shared do not run again.
        """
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
        """Continues a prompt, and returns what was added.

        A string or a list of chat messages gives text, and a list of token ids gives ids. With no
        `sampler`, it always takes the likeliest token.

        It stops after an end token, after `max_tokens`, or when the context is full.
        """
        drawn = self.stream(prompt, max_tokens, sampler)
        return "".join(drawn) if _is_text(prompt) else list(drawn)


def _is_text(prompt: Any) -> bool:
    is_chat = isinstance(prompt, (list, tuple)) and any(isinstance(x, Mapping) for x in prompt)
    return is_chat or isinstance(prompt, str)
