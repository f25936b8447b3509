"""The command line of a family's own file."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from ironsand._generate import add_generate_arguments

from .._arguments import wrong
from ._model import CausalLM


def main(model: type[CausalLM], argv: Sequence[str] | None = None) -> NoReturn:
    """Runs `ironsand generate` with this class of model, and exits with its status."""
    if not (isinstance(model, type) and issubclass(model, CausalLM)):
        raise wrong("model", model, "a subclass of CausalLM")
    parser = argparse.ArgumentParser(description=f"generate text with {model.__name__}")
    add_generate_arguments(parser, model)
    options = parser.parse_args(argv)
    sys.exit(options.action(options))
