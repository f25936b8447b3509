"""How a graph's steps run: their tunables, and which are fused or share a configuration."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ironsand import _core

from ._arguments import dtype_of, integer, integers, items, keywords, path_of, require, wrong
from ._operator import Operator, class_of, declared_kinds

_Op = TypeVar("_Op", bound=Operator)

# The name, the shape and the dtype's name of each input, as `Recording.version` has them.
VersionKey = tuple[tuple[str, tuple[int, ...], str], ...]
# A class, the params that choose its steps, and their tunables if it gives any.
Member = tuple[type[Operator], dict[str, Any], dict[str, Any] | None]


class FusionKind(str, enum.Enum):
    """How several steps become one design.

    Attributes:
        STREAM: A consumer's cores read the fifos that its producer's cores write.
        STAGED: The same, but streams that differ are joined or split in memory tiles.
        FOLD: The consumer's code runs inside the producer's cores.
        PACK: Independent steps run at the same time, on cores of their own.
        MERGE: Steps run in turn in one configuration, and equal ones share cores.
    """

    STREAM = "stream"
    STAGED = "staged"
    FOLD = "fold"
    PACK = "pack"
    MERGE = "merge"


class Edge(NamedTuple):
    """An intermediate that goes from one step of a fusion to another without leaving the chip.

    Attributes:
        producer: The position, among the fusion's steps, of the one that writes it.
        output: The name of that step's operand.
        consumer: The position of the step that reads it.
        input: The name of that step's operand.
    """

    producer: int
    output: str
    consumer: int
    input: str


class FusionEntry(NamedTuple):
    """The `kind`, `steps`, `edges` and `versions` that `Profile.add_fusion` was given.

    If `versions` is None, the entry is for all.
    """

    kind: FusionKind
    steps: tuple[Member, ...]
    edges: tuple[Edge, ...]
    versions: frozenset[VersionKey] | None


class PackingEntry(NamedTuple):
    """The `members` and `versions` that `Profile.add_packing` was given.

    If `versions` is None, the entry is for all.
    """

    members: tuple[Member, ...]
    versions: frozenset[VersionKey] | None


def kinds_in(name: str, kinds: Any) -> list[str]:
    """The names of some kinds of fusion, each given as a `FusionKind` or by its name."""
    wanted = "a list of iron.FusionKind"
    return [require(name, kind, str, wanted) for kind in items(name, kinds, wanted)]


def _kind_of(cls: Any) -> _core.OperatorClass:
    if not (isinstance(cls, type) and issubclass(cls, Operator)):
        raise wrong("cls", cls, "a class of operators, such as iron.operators.GEMM")
    return cls._concrete_kind()


def _members_in(name: str, given: Any) -> list[tuple[Any, ...]]:
    wanted = "(class, params) or (class, params, tunables)"
    members = []
    for member in items(name, given, f"a list of {wanted}"):
        if not isinstance(member, (tuple, list)) or len(member) not in (2, 3):
            raise wrong(f"each of {name}", member, wanted)
        cls, keys = member[:2]
        tunables = member[2] if len(member) == 3 else None
        kind = _kind_of(cls)
        fields = (keywords("params", keys or {}), keywords("tunables", tunables or {}))
        members.append((kind, *map(cls._encode, fields)))
    return members


def _edges_in(given: Any) -> list[Edge]:
    wanted = "(producer, output, consumer, input)"
    edges = []
    for edge in items("edges", given, f"a list of {wanted}"):
        if not isinstance(edge, (tuple, list)) or [type(x) is str for x in edge] != [0, 1, 0, 1]:
            raise wrong("each of edges", edge, wanted)
        if min(integer("an edge's step", step) for step in edge[::2]) < 0:
            raise TypeError(f"the edge {edge} names a step outside the fusion")
        edges.append(Edge(int(edge[0]), edge[1], int(edge[2]), edge[3]))
    return edges


def _versions_in(given: Any) -> list[dict[str, Any]]:
    if given is None:
        return []
    wanted = "a recording's version"
    versions = []
    for version in items("versions", given, f"a list, each {wanted}"):
        inputs = items("each of versions", version, wanted)
        if not all(isinstance(x, tuple) and len(x) == 3 and type(x[0]) is str for x in inputs):
            raise wrong("each of versions", version, wanted)
        versions.append(
            {x: (dtype_of(f"{x}'s dtype", d), integers(f"{x}'s shape", s)) for x, s, d in inputs}
        )
    if not versions:
        raise TypeError("versions must name at least one version, or be None for all")
    return versions


def _members_from(entries: Iterable[tuple[Any, ...]]) -> tuple[Member, ...]:
    classes = ((class_of(kind), keys, tunables) for kind, keys, tunables in entries)
    return tuple((cls, cls._decode(keys), cls._decode(own) or None) for cls, keys, own in classes)


def _versions_from(versions: Iterable[Mapping[str, Any]]) -> frozenset[VersionKey] | None:
    keys = (
        tuple((name, tuple(shape), np.dtype(dtype).name) for name, (dtype, shape) in own.items())
        for own in versions
    )
    return frozenset(keys) or None


def _is_for(versions: frozenset[VersionKey] | None, version: VersionKey | None) -> bool:
    return versions is None or version is None or tuple(sorted(version)) in versions


def _names(member: Member, op: Operator) -> bool:
    cls, keys, _ = member
    return _core.Profile.matches(_kind_of(cls), cls._encode(keys), op._op)


def file_in(folder: str | os.PathLike[str]) -> str:
    """Where a folder of profiles has the current device's."""
    return os.path.join(folder, f"{_core.current_device().name.partition('_')[0]}.json")


class Profile:
    """Settings for a graph's steps: their tunables, and which of them are fused or packed.

    The tuner makes one, and a graph takes it as its `profile`.

    An entry fills only the tunables that a step leaves open. Where several match, the one that
    names the most params wins.
    """

    def __init__(self) -> None:
        self._profile = _core.Profile()

    def add(self, cls: type[Operator], /, **fields: Any) -> None:
        """The params among `fields` choose the steps, and the tunables are what those steps get."""
        self._profile.add(_kind_of(cls), cls._encode(fields))

    def tunables_for(self, cls: type[Operator], given: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the tunables that the profile has for an operator with the fields `given`."""
        found = self._profile.tunables_for(_kind_of(cls), cls._encode(keywords("given", given)))
        return cls._decode(found)

    def make(self, cls: type[_Op], /, **fields: Any) -> _Op:
        """Returns an operator with these fields, and with the profile's tunables for it."""
        return cls(**{**fields, **self.tunables_for(cls, fields)})

    def __len__(self) -> int:
        return len(self._profile.entries())

    def __iter__(self) -> Iterator[tuple[type[Operator], dict[str, Any], dict[str, Any]]]:
        for kind, keys, tunables in self._profile.entries():
            cls = class_of(kind)
            yield cls, cls._decode(keys), cls._decode(tunables)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the profile to a JSON file, which `Profile.load` reads."""
        self._profile.save(path_of("path", path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Profile:
        """Reads a saved profile. Any operator of yours that it names must be defined by now."""
        profile = cls()
        profile._profile = _core.Profile.load(path_of("path", path), declared_kinds())
        return profile

    def add_fusion(
        self,
        kind: FusionKind | str,
        steps: Sequence[Sequence[Any]],
        edges: Sequence[Sequence[Any]] = (),
        versions: Iterable[VersionKey] | None = None,
    ) -> None:
        """Makes steps that match `steps`, and that are joined by exactly `edges`, one design.

        A step is `(class, params)` or `(class, params, tunables)`. An edge is `(producer, output,
        consumer, input)`, and counts among `steps`. `versions` are some of `Recording.version`.
        """
        name = require("kind", kind, str, "an iron.FusionKind")
        members = _members_in("steps", steps)
        self._profile.add_fusion(name, members, _edges_in(edges), _versions_in(versions))

    def add_packing(
        self, members: Sequence[Sequence[Any]], versions: Iterable[VersionKey] | None = None
    ) -> None:
        """Makes all steps that match a member share one configuration. They still run in turn."""
        self._profile.add_packing(_members_in("members", members), _versions_in(versions))

    def fusions(self) -> list[FusionEntry]:
        """Returns the entries of `add_fusion`, in the order in which they were added."""
        return [
            FusionEntry(
                FusionKind(kind),
                _members_from(steps),
                tuple(Edge(*edge) for edge in edges),
                _versions_from(versions),
            )
            for kind, steps, edges, versions in self._profile.fusions()
        ]

    def packings(self) -> list[PackingEntry]:
        """Returns the entries of `add_packing`, in the order in which they were added."""
        all_ = self._profile.packings()
        return [PackingEntry(_members_from(members), _versions_from(x)) for members, x in all_]

    def fused(
        self,
        kind: FusionKind,
        steps: Sequence[Operator],
        edges: Sequence[Sequence[Any]],
        version: VersionKey | None = None,
    ) -> bool:
        """Whether an entry names this fusion of these operators."""
        return any(
            (entry.kind, sorted(entry.edges)) == (kind, sorted(_edges_in(edges)))
            and len(entry.steps) == len(steps)
            and all(map(_names, entry.steps, steps))
            and _is_for(entry.versions, version)
            for entry in self.fusions()
        )

    def packings_of(
        self, op: Operator, version: VersionKey
    ) -> list[tuple[int, int, dict[str, Any] | None]]:
        """Finds the members of packings that match `op`.

        Returns, for each, the position of its packing, its own position there, and its tunables.
        """
        return [
            (packing, position, member[2])
            for packing, entry in enumerate(self.packings())
            for position, member in enumerate(entry.members)
            if _is_for(entry.versions, version) and _names(member, op)
        ]
