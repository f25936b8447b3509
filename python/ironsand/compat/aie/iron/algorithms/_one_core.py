"""The fifos, buffers and worker with which a `KernelDesign` calls its kernel."""

from __future__ import annotations

import inspect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.helpers.util import np_ndarray_type_get_dtype, np_ndarray_type_get_shape, v8bfp16ebs8
from aie.iron.buffer import Buffer
from aie.iron.controlflow import range_
from aie.iron.dataflow import ObjectFifo
from aie.iron.device.device import get_current_device
from aie.iron.kernel import Kernel
from aie.iron.kernels._contract import Param, _is_tensor_type
from aie.iron.program import Program
from aie.iron.runtime import Runtime
from aie.iron.worker import Worker
from aie.utils.callabledesign import CallableDesign
from aie.utils.compile.jit.markers import CompileTime, In, InOut, Out
from aie.utils.verify import poisoned
from ironsand import _core

GUARD_BYTES = 64
"""How many bytes after each output tile a `KernelDesign` with `guard` watches for stray writes."""
# A `Param` at an offset lies in a buffer that is this much larger.
_OFFSET_ROOM = 64
_BLOCK_BYTES = 9
_AT_COMPILE_TIME = CompileTime[Any]


def shape_dtype(arg_type: Any) -> tuple[tuple[int, ...], Any]:
    """Returns the shape and the element type of a kernel's array argument."""
    return np_ndarray_type_get_shape(arg_type), np_ndarray_type_get_dtype(arg_type)


def elems(arg_type: Any) -> int:
    """Returns how many elements a kernel's array argument has."""
    return math.prod(np_ndarray_type_get_shape(arg_type))


def _flat(count: int, dtype: Any) -> Any:
    return np.ndarray[(count,), np.dtype[dtype]]  # type: ignore[misc]


@dataclass
class OneCore:
    """Where each argument of the kernel comes from.

    Arguments are known by their positions. `fn`, `calls`, `guard`, `scalars`, `stack_bytes` and
    `offsets` are the options of a `KernelDesign`.
    """

    fn: Any
    calls: int
    guard: bool
    scalars: tuple[Any, ...]
    stack_bytes: int | None
    offsets: tuple[tuple[int, int], ...]

    def __post_init__(self) -> None:
        self.contract, self.types = self.fn._require_contract(), self.fn.arg_types()
        self.contract.validate_types(self.types)
        by_type: dict[Any, list[int]] = {}
        for i in self._with_role(In):
            by_type.setdefault(self.types[i], []).append(i)
        self.groups = list(by_type.values())
        self.arrays = [i for i in self._with_role(Param) if _is_tensor_type(self.types[i])]
        for i, offset in self.offsets:
            if i not in self.arrays:
                raise self._error(f"argument {i} is not a tensor Param, so it can have no offset")
            if offset not in range(0, _OFFSET_ROOM, self._item_bytes(i)):
                raise self._error(f"an offset must be whole elements below {_OFFSET_ROOM} bytes")

    def _error(self, problem: str) -> ValueError:
        return ValueError(f"{self.fn.name}: {problem}")

    def _with_role(self, wanted: type) -> list[int]:
        return [i for i, role in enumerate(self.contract.roles) if role is wanted]

    def _dtype(self, position: int) -> Any:
        return np_ndarray_type_get_dtype(self.types[position])

    def _item_bytes(self, position: int) -> int:
        dtype = self._dtype(position)
        return _BLOCK_BYTES if dtype is v8bfp16ebs8 else int(np.dtype(dtype).itemsize)

    def is_guarded(self, position: int) -> bool:
        """Returns whether guard bytes follow each tile of the argument at `position`."""
        is_output = position in self.contract.out_indices
        return self.guard and is_output and self._dtype(position) is not v8bfp16ebs8

    def _object_elements(self, position: int) -> int:
        guard = GUARD_BYTES // self._item_bytes(position) if self.is_guarded(position) else 0
        return elems(self.types[position]) + guard

    def stored(self, position: int) -> tuple[int, Any]:
        """The number and the type of the elements that one tile has in a host tensor."""
        count, dtype = self._object_elements(position), self._dtype(position)
        return (count * _BLOCK_BYTES, np.uint8) if dtype is v8bfp16ebs8 else (count, dtype)

    @property
    def output_tiles(self) -> int:
        """How many tiles each output has: one for each call, or one that all calls share."""
        if self.contract.out_offset is None:
            return self.calls
        size, step = elems(self.types[self.contract.out_index]), self.contract.out_offset[1]
        if self.calls * step != size:
            raise self._error(f"{self.calls} calls of {step} elements must fill a tile of {size}")
        return 1

    def encode(self, position: int, values: Any, tiles: int) -> NDArray[Any]:
        """That many tiles of an argument as the kernel wants them stored, one to a row."""
        layout, (count, dtype) = self.contract._layout_of(position), self.stored(position)
        stored = np.array(layout.encode(values) if layout else values, dtype, order="C")
        if stored.size != tiles * count:
            raise self._error(
                f"argument {position} needs {tiles} x {count} elements, not {stored.size}"
            )
        return stored.reshape(tiles, count)

    def _unbound(self, positions: list[int], values: Sequence[Any], what: str) -> dict[int, Any]:
        free = [i for i in positions if i not in dict(self.contract.parameter_bindings)]
        if len(values) != len(free):
            raise self._error(f"expected {len(free)} {what}, got {len(values)}")
        return dict(zip(free, values, strict=True))

    def unbound_params(self, params: Sequence[Any]) -> dict[int, Any]:
        """Returns `params` by the positions of the array `Param`s that the contract leaves open."""
        return self._unbound(self.arrays, params, "param value(s)")

    def constants(self, params: Sequence[Any]) -> dict[int, NDArray[Any]]:
        """The stored form of every array `Param`."""
        values = dict(self.contract.parameter_bindings) | self.unbound_params(params)
        return {i: self.encode(i, values[i], 1)[0] for i in self.arrays}

    def design(self, constants: dict[int, NDArray[Any]], flags: Sequence[str]) -> CallableDesign:
        """Checks that one core can run the kernel, and returns the design that does."""
        if self.contract.unsupported:
            raise self._error(f"one core cannot run it on its own: {self.contract.unsupported}")
        if len(self.groups) > 2 or len(self.contract.out_indices) > 2:
            raise self._error("its input types or its outputs exceed a core's two DMA channels")
        if set(self._with_role(InOut)) != set(dict(self.contract.initializers)):
            raise self._error("every InOut requires a declared initializer")
        numbers = [i for i in self._with_role(Param) if i not in self.arrays]
        fixed = dict(self.contract.parameter_bindings)
        fixed |= self._unbound(numbers, self.scalars, "scalar(s)")

        def kernel_design(*tensors: Any, trace_config: Any = None, **named: Any) -> Any:
            return self._program(fixed, constants, trace_config)

        # The number of tensors depends on the kernel.
        make = inspect.Parameter
        markers = [In] * len(self.groups) + [Out] * len(self.contract.out_indices)
        parameters = [
            make(f"tensor{i}", make.POSITIONAL_OR_KEYWORD, annotation=marker)
            for i, marker in enumerate(markers)
        ]
        parameters.append(
            make("trace_config", make.KEYWORD_ONLY, default=None, annotation=_AT_COMPILE_TIME)
        )
        vars(kernel_design)["__signature__"] = inspect.Signature(parameters)
        kernel_design.__annotations__ = {each.name: each.annotation for each in parameters}
        return CallableDesign(kernel_design, aiecc_flags=list(flags))

    def _depth(self, device: Any, stack: int | None) -> int:
        """Two sets of tiles if they fit, and else one."""

        def size(positions: Sequence[int]) -> int:
            return sum(self._object_elements(i) * self._item_bytes(i) for i in positions)

        tiles = size([*self._with_role(In), *self.contract.out_indices])
        rest = size(self.arrays) + _OFFSET_ROOM * len(self.offsets) + (stack or 1024)
        return 2 if 2 * tiles + rest <= getattr(device, "core_memory_bytes", 65536) else 1

    def _buffer(self, position: int, value: NDArray[Any], name: str) -> Buffer:
        if position not in dict(self.offsets):
            shape = np_ndarray_type_get_shape(self.types[position])
            return Buffer(self.types[position], value.reshape(shape), name)
        padded = poisoned(len(value) + _OFFSET_ROOM // value.itemsize, value.dtype)
        padded[self._part(position)] = value
        return Buffer(initial_value=padded, name=name)

    def _part(self, position: int) -> slice:
        """Where an argument lies in a buffer or an object that is larger than it."""
        start = dict(self.offsets).get(position, 0) // self._item_bytes(position)
        return slice(start, start + elems(self.types[position]))

    def _program(self, fixed: dict[int, Any], constants: dict[int, Any], trace_config: Any) -> Any:
        device, contract = get_current_device(), self.contract
        stack = self.stack_bytes or contract.stack_bytes
        depth = self._depth(device, stack)
        ins = [
            ObjectFifo(self.types[group[0]], name=f"in{j}", depth=depth * len(group))
            for j, group in enumerate(self.groups)
        ]
        outs = {
            i: ObjectFifo(
                self._tensor_type(i, 1) if self.is_guarded(i) else self.types[i],
                name=f"out{j}",
                depth=depth,
            )
            for j, i in enumerate(contract.out_indices)
        }
        buffers = {i: self._buffer(i, constants[i], f"param{j}") for j, i in enumerate(self.arrays)}
        sources = [fifo.cons() for fifo in ins]
        sinks = {i: fifo.prod() for i, fifo in outs.items()}

        def work(*_: Any) -> None:
            held = {i: buffers[i][self._part(i)] for i, _ in self.offsets}
            self._work(fixed | buffers | held, sources, sinks)

        def sequence(*tensors: Any) -> None:
            for fifo, source in zip(ins, tensors, strict=False):
                fifo.prod().fill(source)
            for fifo, sink in zip(outs.values(), tensors[len(ins) :], strict=True):
                fifo.cons().drain(sink, wait=True)

        used = [*sources, *sinks.values(), *buffers.values()]
        worker = Worker(work, used, stack_size=stack, trace=1 if trace_config else None)
        types = [self._tensor_type(group[0], self.calls * len(group)) for group in self.groups]
        types += [self._tensor_type(i, self.output_tiles) for i in outs]
        program = Program(device, Runtime(sequence, types), [worker])
        if trace_config:
            program.enable_trace(trace_config.trace_size, workers=[worker])
        return program.resolve_program()

    def _tensor_type(self, position: int, tiles: int) -> Any:
        return _flat(tiles * self._object_elements(position), self._dtype(position))

    def _work(self, values: dict[int, Any], sources: list[Any], sinks: dict[int, Any]) -> None:
        contract = self.contract
        if contract.setup:
            contract.setup()()
        # All calls write one tile, or else each call has its own.
        per_tile = self.calls // self.output_tiles
        for tile in range_(self.output_tiles):
            values |= {i: self._prepared_output(i, sink.acquire(1)) for i, sink in sinks.items()}
            for inner in range_(per_tile) if per_tile > 1 else [None]:
                call = tile if inner is None else inner
                if contract.out_offset:
                    values[contract.out_offset[0]] = call * contract.out_offset[1]
                if contract.call_index is not None:
                    values[contract.call_index] = call
                for group, source in zip(self.groups, sources, strict=True):
                    held = source.acquire(len(group))
                    values |= zip(group, held if len(group) > 1 else [held], strict=True)
                self._callable(self.fn)(*(values[i] for i in range(len(self.types))))
                for group, source in zip(self.groups, sources, strict=True):
                    source.release(len(group))
            for sink in sinks.values():
                sink.release(1)

    def _callable(self, kernel: Any) -> Any:
        """A part of a larger buffer is flat, so a kernel that may get one is declared to match."""
        if not self.guard and not self.offsets:
            return kernel
        types = [
            _flat(elems(each), shape_dtype(each)[1]) if _is_tensor_type(each) else each
            for each in kernel.arg_types()
        ]
        return Kernel._wrap(_core.Kernel(kernel.name, types, kernel._core.source))

    def _prepared_output(self, position: int, held: Any) -> Any:
        if self.is_guarded(position):
            poison = poisoned(1, self._dtype(position)).item()
            for i in range_(self._object_elements(position)):
                held[i] = poison
            held = held[self._part(position)]
        if initializer := dict(self.contract.initializers).get(position):
            self._callable(initializer(self.fn))(held)
        return held
