"""Chat templates, with the tags and filters that `transformers` gives them."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from typing import Any, NoReturn

from jinja2.ext import Extension, loopcontrols
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment


class ChatRefused(ValueError):
    """The template itself found fault with the messages."""


class _Generation(Extension):
    """`{% generation %}` marks the model's own words for training, and renders as its body."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _refuse(message: str) -> NoReturn:
    raise ChatRefused(f"the chat template refuses these messages: {message}")


def _to_json(value: Any, ensure_ascii: bool = False, indent: Any = None, **options: Any) -> str:
    """Jinja's own filter is for HTML: it sorts keys and escapes `<`."""
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, **options)


def render(template: str, messages: Any, special_tokens: Mapping[str, str]) -> str:
    # The template is a stranger's program.
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols]
    )
    sandbox.globals.update(raise_exception=_refuse, strftime_now=time.strftime)
    sandbox.filters["tojson"] = _to_json
    return sandbox.from_string(template).render(
        special_tokens, messages=messages, tools=None, documents=None, add_generation_prompt=True
    )
