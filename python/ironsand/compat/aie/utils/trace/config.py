"""The request for a trace, and its file."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from aie.utils._cache_folder import cache_folder
from aie.utils.trace.parse import parse_trace, read_words
from ironsand import _core
from ironsand._errors import HostRuntimeError

_Path = str | os.PathLike[str]


@dataclass
class TraceConfig:
    """Makes a call write the event trace that its design has set up with `enable_trace`.

    Attributes:
        DEFAULT_TRACE_FILE: Where the trace goes if no file is named.
        trace_size: The size of the trace's buffer in bytes.
        trace_file: The text file that the call writes.
        reuse_output_buffer: Whether the trace follows the data of the last tensor.
        enable_ctrl_pkts: Not supported, so it must be False.
        last_tensor_shape: The shape of an output that shares its buffer with the trace.
        last_tensor_dtype: The element type of that output.
        ddr_id: An older option, in which -1 means `reuse_output_buffer`.
        trace_after_last_tensor: An older name of `reuse_output_buffer`.
        physical_mlir_path: The call sets this to the file that `trace_to_json` needs.
    """

    DEFAULT_TRACE_FILE: ClassVar[str] = "trace.txt"
    _not_in_key: ClassVar[tuple[str, ...]] = ("physical_mlir_path",)

    trace_size: int
    trace_file: _Path = DEFAULT_TRACE_FILE
    reuse_output_buffer: bool = False
    enable_ctrl_pkts: bool = False
    last_tensor_shape: Any = field(default=None, repr=False)
    last_tensor_dtype: Any = field(default=None, repr=False)
    ddr_id: int = field(default=4, repr=False, kw_only=True)
    trace_after_last_tensor: bool = field(default=False, repr=False, kw_only=True)
    physical_mlir_path: str | None = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.trace_after_last_tensor or self.ddr_id == -1:
            self.reuse_output_buffer = True
        if self.trace_size <= 0:
            _core.reject(f"a trace's size must be positive, not {self.trace_size}")

    def write_trace(self, trace: Iterable[Any]) -> None:
        """Writes `trace_file`, with one hexadecimal word on each line and no zeros at the end."""
        words = np.trim_zeros(np.fromiter(trace, np.uint32), "b")
        Path(self.trace_file).write_text("\n".join(map("{:08x}".format, words.tolist())))

    def read_trace(self) -> np.ndarray[Any, np.dtype[np.uint32]]:
        """Returns the words in `trace_file`, padded with zeros to `trace_size` bytes."""
        words = read_words(self.trace_file)
        return np.pad(words, (0, max(0, self.trace_size // 4 - len(words))))

    def trace_to_json(self, mlir_file: _Path, output_name: _Path = "trace.json") -> None:
        """Decodes `trace_file` into events that Perfetto can show, and saves them as `output_name`.

        `mlir_file` is the design's MLIR, such as `physical_mlir_path`.
        """
        events = parse_trace(self.read_trace(), Path(mlir_file).read_text())
        Path(output_name).write_text(json.dumps(events, indent=1))

    def _record(self, design: _core.Design, call: Callable[[], Any]) -> None:
        if not _core.has_event_trace(design):
            raise HostRuntimeError(
                "the design has no host buffer argument for the trace; call enable_trace"
            )
        if self.enable_ctrl_pkts:
            _core.unsupported("control packets")
        words, description = _core.capture_event_trace(call)
        self.write_trace(words[: self.trace_size // 4])
        path = cache_folder(design) / "trace_units.mlir"
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_text() != description:
            path.write_text(description)
        self.physical_mlir_path = str(path)
