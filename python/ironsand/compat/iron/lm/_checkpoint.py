"""Weights on disk."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from ironsand import _core

from .._arguments import integer, keywords, path_of, require, shown
from .._handle import Array, param
from .._held import leaves

_DEEPEST_NAME = 32


def _random(name: str, like: Array, rng: np.random.Generator) -> Array:
    values: Array = np.asarray(rng.standard_normal(like.shape, np.float32))
    if like.ndim > 1:
        return values / math.sqrt(max(math.prod(like.shape[1:]), 1))
    return values / 10 + (0 if name.endswith("bias") else 1)


def _nested(tensors: Mapping[str, Any]) -> Any:
    """Splits the names at their dots. Children that are numbered from 0 make a list."""
    if "" in tensors:
        if len(tensors) > 1:
            raise ValueError(f"a tensor's name continues in another's: {max(tensors)!r}")
        return tensors[""]
    groups: dict[str, dict[str, Any]] = {}
    for name, tensor in tensors.items():
        if name.count(".") > _DEEPEST_NAME:
            raise ValueError(f"a tensor's name has more than {_DEEPEST_NAME} dots")
        first, _, rest = name.partition(".")
        groups.setdefault(first, {})[rest] = tensor
    children = {name: _nested(group) for name, group in groups.items()}
    numbers = [str(number) for number in range(len(children))]
    if children and children.keys() == set(numbers):
        return [children[number] for number in numbers]
    return SimpleNamespace(**children)


def renamed(tree: Any, renames: Mapping[str, str]) -> Any:
    """The same weights, with each run of dotted parts that is a key of `renames` replaced.

    It is made of namespaces and lists, even if `tree` is a dict by whole names.
    """
    renames = keywords("renames", renames)
    tensors: dict[str, Any] = {}
    for path, tensor, _, _ in leaves(tree):
        if tensors.setdefault(name := _core.renamed(path, renames), tensor) is not tensor:
            raise ValueError(f"after renaming, two weights have the name {name}")
    return _nested(tensors)


def subtree(tree: Any, **parts: Any) -> SimpleNamespace:
    """A tree of weights in which `parts` take the place of the branches of those names."""
    require("tree", tree, SimpleNamespace, "a Checkpoint.tree()")
    return SimpleNamespace(**vars(tree) | parts)


class Checkpoint:
    """The weights in a `.safetensors` file, in the files that an `.index.json` lists, or in their
    folder.

    They are mapped into memory and not copied. `tensors` has each array by its name.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._checkpoint = _core.Checkpoint(path_of("path", path))
        arrays = self._checkpoint.tensors()
        self.tensors: dict[str, Array] = {name: arrays[name] for name in self._checkpoint.names()}

    def fingerprint(self) -> str:
        """A hash of the names, the types and a sample of the values."""
        return f"{self._checkpoint.fingerprint():016x}"

    def release(self, array: Array) -> None:
        """Lets the system reclaim the pages of one of the tensors, which stays readable."""
        if require("array", array, np.ndarray, "one of the tensors").flags.c_contiguous:
            self._checkpoint.release(array)

    def tree(self, fill: str = "read", seed: int = 0, layers: int | None = None) -> Any:
        """Returns the weights as nested namespaces and lists, split at the dots of their names.

        `fill` is "read" for the stored values, "unread" for zeros, or "random" for values drawn
        from `seed`. With `layers`, only that many of the first layers are kept.
        """
        if not isinstance(fill, str) or fill not in ("read", "unread", "random"):
            raise ValueError(f"fill is 'read', 'unread' or 'random', not {shown(fill)}")
        layers = None if layers is None else integer("layers", layers)
        rng = np.random.default_rng(integer("seed", seed, 0, None)) if fill == "random" else None
        params = {}
        for name, array in self.tensors.items():
            number = name.partition("layers.")[2].partition(".")[0]
            if layers is not None and number.isdecimal() and int(number) >= layers:
                continue
            if rng is not None:
                array = _random(name, array, rng).astype(array.dtype)
            elif fill == "unread":
                array = np.zeros(array.shape, array.dtype)
            params[name] = param(array) if array.size else array
        return _nested(params)
