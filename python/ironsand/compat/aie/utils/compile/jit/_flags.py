"""Those of a jit design's `aiecc_flags` that change what it does."""

from __future__ import annotations

import re
from collections.abc import Sequence

from aie.ir import Module


def value_of(name: str, flags: Sequence[str]) -> str:
    """The last value that `--name` is given, or else the empty string."""
    values: list[str] = re.findall(rf"--{name}[= ]+(\S+)", " ".join(flags))
    return values[-1] if values else ""


def spell_out_loads(flags: Sequence[str]) -> bool:
    return "--expand-load-pdis" in flags or "--load-pdi-to-ctrl-pkt" in flags


def with_entry(module: Module, flags: Sequence[str]) -> Module:
    """Makes the device and the sequence that the flags name, if any, those that a call runs."""
    device, sequence = value_of("device-name", flags), value_of("sequence-name", flags)
    if module._devices and (device or sequence):
        module._entry, module._design = (device, sequence), None
    return module
