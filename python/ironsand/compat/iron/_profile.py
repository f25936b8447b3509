"""Tunables for operators, chosen by their params."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn, TypeVar

from ironsand import _core

from ._arguments import keywords, path_of, wrong
from ._operator import Operator, class_of, declared_kinds

_Op = TypeVar("_Op", bound=Operator)


class FusionKind(str, enum.Enum):
    STREAM = "stream"
    STAGED = "staged"
    FOLD = "fold"
    PACK = "pack"
    MERGE = "merge"


def _kind_of(cls: Any) -> _core.OperatorClass:
    if not (isinstance(cls, type) and issubclass(cls, Operator)):
        raise wrong("cls", cls, "a class of operators, such as iron.operators.GEMM")
    return cls._concrete_kind()


def file_in(folder: str | os.PathLike[str]) -> str:
    """Where a folder of profiles has the current device's."""
    return os.path.join(folder, f"{_core.current_device().name.partition('_')[0]}.json")


class Profile:
    """Fills the tunables that a graph's steps leave open. The entry with the most keys wins."""

    def __init__(self) -> None:
        self._profile = _core.Profile()

    def add(self, cls: type[Operator], /, **fields: Any) -> None:
        """The params among `fields` choose the steps, and the tunables are what those steps get."""
        self._profile.add(_kind_of(cls), cls._encode(fields))

    def tunables_for(self, cls: type[Operator], given: Mapping[str, Any]) -> dict[str, Any]:
        found = self._profile.tunables_for(_kind_of(cls), cls._encode(keywords("given", given)))
        return cls._decode(found)

    def make(self, cls: type[_Op], /, **fields: Any) -> _Op:
        return cls(**{**fields, **self.tunables_for(cls, fields)})

    def __len__(self) -> int:
        return len(self._profile.entries())

    def __iter__(self) -> Iterator[tuple[type[Operator], dict[str, Any], dict[str, Any]]]:
        for kind, keys, tunables in self._profile.entries():
            cls = class_of(kind)
            yield cls, cls._decode(keys), cls._decode(tunables)

    def save(self, path: str | os.PathLike[str]) -> None:
        self._profile.save(path_of("path", path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Profile:
        """An entry may name an operator of the catalog, or one of yours that is already defined."""
        profile = cls()
        profile._profile = _core.Profile.load(path_of("path", path), declared_kinds())
        return profile

    def add_fusion(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError("on-chip fusion is not built; every step runs on its own")

    def add_packing(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError("packing is not built; every step runs on its own")
