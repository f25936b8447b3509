"""A model's folder, on this machine or from the Hugging Face hub."""

from __future__ import annotations

import importlib
import os
import re
from pathlib import Path
from typing import Any

from .._arguments import path_of

_TEXT_FILES = ["tokenizer.json", "special_tokens_map.json", "chat_template.jinja"]
_LOG_IN = "log in with `hf auth login`, or set HF_TOKEN"


def optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RuntimeError(f"this needs {module}: pip install 'ironsand[lm]'") from error


def _cause(name: str, error: Exception) -> str:
    hub, errors = optional("huggingface_hub"), optional("huggingface_hub.errors")
    # The hub's answer may have been wrapped in an error about the local cache.
    chain: list[BaseException] = [error]
    while chain[-1].__cause__ is not None and chain[-1].__cause__ not in chain:
        chain.append(chain[-1].__cause__)
    if any(isinstance(each, errors.GatedRepoError) for each in chain):
        page = f"{hub.constants.ENDPOINT}/{name}"
        return f"it is a gated repo; ask for access at {page}, and then {_LOG_IN}"
    if any(isinstance(each, errors.RepositoryNotFoundError) for each in chain):
        return f"it was not found on the hub; check its name, and if it is private, {_LOG_IN}"
    return " ".join(str(error).split()) or type(error).__name__


def model_folder(path: str | os.PathLike[str], *, config_only: bool = False) -> Path:
    """`path` if it is a folder, else the download of the model of that name."""
    text = os.fsdecode(path_of("path", path))
    if os.path.isdir(text):
        return Path(text)
    is_name = isinstance(path, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", text)
    if not is_name or os.path.exists(text):
        raise ValueError(f"{text!r} is neither a folder nor a name like 'owner/model'")
    hub = optional("huggingface_hub")
    wanted = ["*config.json", *([] if config_only else ["model*.safetensors*", *_TEXT_FILES])]
    try:
        return Path(hub.snapshot_download(text, allow_patterns=wanted))
    except Exception as error:
        cause = _cause(text, error)
        raise ValueError(f"{text!r} is not a folder, and cannot be downloaded: {cause}") from error
