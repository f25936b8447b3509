"""A model's files on the Hugging Face hub, its tokenizer and its chat template."""

from __future__ import annotations

import importlib
import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

Messages = Sequence[Mapping[str, Any]]


def _optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RuntimeError(f"this needs {module}: pip install 'ironsand[lm]'") from error


def model_folder(path: str | os.PathLike[str]) -> Path:
    """`path` if it is a folder, else the download of the model of that name."""
    if os.path.isdir(path):
        return Path(path)
    is_name = isinstance(path, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", path)
    if not is_name or os.path.exists(path):
        raise ValueError(f"{os.fspath(path)!r} is neither a folder nor a name like 'owner/model'")
    hub = _optional("huggingface_hub")
    wanted = ["*config.json", "model*.safetensors*", "tokenizer.json", "chat_template.jinja"]
    try:
        return Path(hub.snapshot_download(path, allow_patterns=wanted))
    except Exception as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise ValueError(f"{path!r} is not a folder, and cannot be downloaded: {cause}") from error


def _refuse_chat(message: str) -> NoReturn:
    raise ValueError(f"the chat template refuses these messages: {message}")


class Text:
    """Turns prompts into ids, and ids into text. Each file is read when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def tokenizer(self) -> Any:
        path = self._folder / "tokenizer.json"
        if not path.is_file():
            return None
        tokenizers = _optional("tokenizers")
        try:
            return tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:
            raise ValueError(f"{path}: {error}") from error

    @cached_property
    def _settings(self) -> dict[str, Any]:
        path = self._folder / "tokenizer_config.json"
        try:
            return dict(json.loads(path.read_bytes())) if path.is_file() else {}
        except (ValueError, TypeError, RecursionError) as error:
            raise ValueError(f"{path}: it is not a JSON object: {error}") from error

    @cached_property
    def chat_template(self) -> str | None:
        path = self._folder / "chat_template.jinja"
        template = (
            path.read_text("utf-8") if path.is_file() else self._settings.get("chat_template")
        )
        if isinstance(template, list):
            template = {each["name"]: each["template"] for each in template}.get("default")
        return template

    def _render(self, messages: Messages) -> str:
        if self.chat_template is None:
            raise RuntimeError(f"{self._folder} has no chat template; give the prompt as text")
        # The template is a stranger's program.
        sandbox = _optional("jinja2.sandbox").ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        sandbox.globals.update(raise_exception=_refuse_chat, strftime_now=time.strftime)
        marks = {
            name: token["content"] if isinstance(token, dict) else token
            for name, token in self._settings.items()
            if name.endswith("_token") and token
        }
        try:
            template = sandbox.from_string(self.chat_template)
            return str(template.render(marks, messages=messages, add_generation_prompt=True))
        except _optional("jinja2").TemplateError as error:
            raise ValueError(f"the chat template of {self._folder} fails: {error}") from error

    def encode(self, prompt: str | Messages) -> list[int]:
        text = prompt if isinstance(prompt, str) else self._render(prompt)
        text.encode()  # Names the place of a lone surrogate.
        # A template writes the special tokens itself.
        return list(self.tokenizer.encode(text, add_special_tokens=isinstance(prompt, str)).ids)

    def pieces(self, prompt: list[int], tokens: Iterable[int]) -> Iterator[str]:
        """The text that each token adds. A character that spans tokens waits for its last."""
        # Whether a word starts with a space can depend on the token before it.
        window = prompt[-4:]
        shown = text = self.tokenizer.decode(window)
        for token in tokens:
            window.append(token)
            text = self.tokenizer.decode(window)
            if len(text) > len(shown) and not text.endswith("\N{REPLACEMENT CHARACTER}"):
                yield text[len(shown) :]
                shown = text
        if len(text) > len(shown):
            yield text[len(shown) :]
