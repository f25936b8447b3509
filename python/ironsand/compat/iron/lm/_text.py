"""A model's tokenizer and its chat template, read as `transformers` reads them."""

from __future__ import annotations

import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from .._arguments import shown
from ._hub import optional

Messages = Sequence[Mapping[str, Any]]

_TOKEN_OPTIONS = ("content", "single_word", "lstrip", "rstrip", "normalized", "special")


def _read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: it cannot be read as UTF-8 text: {error}") from error


def read_object(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    text = _read_text(path) if path.is_file() else "{}"
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: it is not a JSON object: {error}") from error
    if not isinstance(parsed, dict):
        raise ValueError(f"{path}: it is not a JSON object")
    return parsed


def _token(path: Path, name: str, given: Any) -> dict[str, Any]:
    """A token is stored as its text, or as an object with the options of an `AddedToken`."""
    fields = given if isinstance(given, dict) else {"content": given}
    flags = [fields.get(option, False) for option in _TOKEN_OPTIONS[1:]]
    if not isinstance(fields.get("content"), str) or not all(isinstance(x, bool) for x in flags):
        raise ValueError(f"{path}: {name} must be a string or an added token, not {shown(given)}")
    return {option: fields[option] for option in _TOKEN_OPTIONS if option in fields}


class Text:
    """Turns prompts into ids, and ids into text. Each file is read when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._settings_path = folder, folder / "tokenizer_config.json"

    @cached_property
    def tokenizer(self) -> Any:
        path = self._folder / "tokenizer.json"
        if not path.is_file():
            return None
        tokenizers = optional("tokenizers")
        try:
            # As a str, the file would take several times its size.
            tokenizer = tokenizers.Tokenizer.from_buffer(path.read_bytes().removeprefix(BOM_UTF8))
        except Exception as error:
            raise ValueError(f"{path}: {error}") from error
        # The file keeps whatever its last user asked for, and a prompt wants neither.
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # A token that only the other files name is still never split.
        known = {token.content for token in tokenizer.get_added_tokens_decoder().values()}
        for token in (*self._added_tokens(), *self._special_tokens.values()):
            if token["content"] not in known:
                known.add(token["content"])
                tokenizer.add_tokens([tokenizers.AddedToken(**token)])
        return tokenizer

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return read_object(self._settings_path)

    def _added_tokens(self) -> list[dict[str, Any]]:
        path, by_id = self._settings_path, self._settings.get("added_tokens_decoder") or {}
        if not isinstance(by_id, dict) or not all(key.isdecimal() for key in by_id):
            raise ValueError(f"{path}: added_tokens_decoder must be an object by token id")
        return [_token(path, f"added token {key}", by_id[key]) for key in sorted(by_id, key=int)]

    @cached_property
    def _special_tokens(self) -> dict[str, dict[str, Any]]:
        """By names such as `bos_token`."""
        files = {self._settings_path: self._settings}
        # Only folders that are older than `added_tokens_decoder` rely on the second file.
        if "added_tokens_decoder" not in self._settings:
            path = self._folder / "special_tokens_map.json"
            files[path] = read_object(path)
        return {
            name: _token(path, name, given) | {"special": True}
            for path, settings in files.items()
            for name, given in settings.items()
            # A flag such as `add_bos_token` has the same ending.
            if name.endswith("_token") and given and not isinstance(given, bool)
        }

    @cached_property
    def chat_template(self) -> str | None:
        path = self._folder / "chat_template.jinja"
        template = _read_text(path) if path.is_file() else self._settings.get("chat_template")
        if isinstance(template, list) and all(
            isinstance(each, dict) and isinstance(each.get("name"), str) and "template" in each
            for each in template
        ):
            template = {each["name"]: each["template"] for each in template}
        if isinstance(template, dict):
            template = template.get("default")
        if not isinstance(template, str | None):
            raise ValueError(
                f"{self._settings_path}: chat_template must be a string, or a list of objects "
                f"that each have a name and a template, not {shown(template)}"
            )
        return template

    def _render(self, messages: Messages) -> str:
        if self.chat_template is None:
            raise RuntimeError(f"{self._folder} has no chat template; give the prompt as text")
        optional("jinja2")
        from ._template import ChatRefused, render

        marks = {name: token["content"] for name, token in self._special_tokens.items()}
        try:
            return render(self.chat_template, messages, marks)
        except ChatRefused:
            raise
        except Exception as error:  # A template is a program, and can raise anything.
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
