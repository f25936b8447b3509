"""The designs that generators have made, and when one has to run again.

A generator is skipped only if everything that it could read is known to be as it was. Otherwise it
runs, and if it makes a design that it has made before, that one stays loaded, with its state.
"""

from __future__ import annotations

import itertools
import os
import stat
import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any

from aie._building import setting
from aie.ir import Module
from aie.utils.compile.cache.utils import Key
from aie.utils.compile.jit.markers import DispatchParameter
from aie.utils.hostruntime.tensor_class import TENSORS_READ
from ironsand import _core
from ironsand._code import is_library_file

_MOST_KEYS = 256
_MOST_KEYS_OF_A_DESIGN = 4
# Two writes in quick succession can leave the same time stamp, so a small file is compared whole.
_SMALL_FILE_BYTES = 1 << 16

Generate = Callable[[], tuple[Module, list[DispatchParameter]]]
"""A function that builds a design, and returns it with its `DispatchTime` parameters."""

_serial_numbers = itertools.count()


def _file_state(path: str) -> Hashable:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > _SMALL_FILE_BYTES:
            return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return None


def _files_read(opens: list[tuple[Any, Any, int]]) -> set[str]:
    """A module is imported only once, so its file does not count."""
    read = (path for path, _, flags in opens if not flags & os.O_WRONLY)
    paths = {os.path.abspath(os.fsdecode(path)) for path in read if not isinstance(path, int)}
    paths = {path for path in paths if not (is_library_file(path) or path.endswith(".pyc"))}
    if any(path.endswith(".py") for path in paths):
        modules = list(sys.modules.values())
        paths -= {getattr(module, "__dict__", {}).get("__file__") for module in modules}
    return paths


class Generated:
    """One run of a generator, and what it read that a key does not hold.

    Attributes:
        module: The design that it made.
        late: Its `DispatchTime` parameters.
        scalar_positions: The positions of the numbers among the sequence's parameters.
        origin: Equal designs share their state only if this is equal too.
        name: The key under which the runtime keeps the design loaded.
    """

    def __init__(self, generate: Generate, operands: Iterable[Any], origin: Hashable) -> None:
        opens: list[Any] = []
        tensors_read: set[int] = set()
        with setting(TENSORS_READ, tensors_read):
            self.module, self.late = _core.call_noting_opens(generate, opens)
        self._reads_operand = any(id(operand) in tensors_read for operand in operands)
        self._files = {path: _file_state(path) for path in _files_read(opens)}
        parameters = enumerate(self.module._core.parameters)
        self.scalar_positions = [i for i, kind in parameters if not hasattr(kind, "__args__")]
        # Equal designs share their state only if they also have one origin.
        self.origin = origin
        # The runtime keeps the design loaded under this name.
        self.name = str(next(_serial_numbers))

    @cached_property
    def digest(self) -> str:
        """A hash of the design, which is the same for equal designs."""
        return str(self.module._core.digest())

    def is_current(self) -> bool:
        """Returns whether the generator read no tensor of the call, and no file changed since."""
        files = self._files.items()
        return not self._reads_operand and all(_file_state(path) == was for path, was in files)


_BY_KEY: OrderedDict[Key, Generated] = OrderedDict()


def find_or_generate(
    key_of: Callable[[], Key],
    generate: Generate,
    operands: Iterable[Any],
    origin_of: Callable[[], Hashable],
) -> Generated:
    """Returns the design that was made under this key if it is still current, or else makes it."""
    key = key_of()
    known = _BY_KEY.get(key)
    if known is not None and key.is_complete and known.is_current():
        try:
            _BY_KEY.move_to_end(key)
        except KeyError:  # Another thread has just dropped it.
            _BY_KEY[key] = known
        return known

    made = Generated(generate, operands, origin_of() if known is None else known.origin)
    entries = list(_BY_KEY.items())
    same = [x for x in entries if x[1].origin == made.origin and x[1].digest == made.digest]
    if same:
        made.name, made.module = same[0][1].name, same[0][1].module
    for old_key, _ in same[: 1 - _MOST_KEYS_OF_A_DESIGN] + entries[: 1 - _MOST_KEYS]:
        _BY_KEY.pop(old_key, None)
    # The key is of what the generator left behind, since it may count its own runs.
    key = key_of()
    _BY_KEY.pop(key, None)
    _BY_KEY[key] = made
    return made
