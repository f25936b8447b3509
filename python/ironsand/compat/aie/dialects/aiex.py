"""The `aiex` dialect: the runtime sequence, task by task."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from aie import _building, _missing
from aie.dialects import _dma
from aie.dialects import aie as aie
from aie.dialects._aie_enum_gen import DMAChannelDir
from aie.dialects._configure import *  # noqa: F403
from aie.dialects._dma import EndOp as EndOp
from aie.dialects._dma import bds as bds
from aie.dialects._dma import dma_bd as dma_bd
from aie.dialects._registers import *  # noqa: F403
from aie.dialects._scratchpad import *  # noqa: F403
from aie.extras import types as T  # noqa: F401
from aie.extras.dialects import arith as arith
from aie.helpers.taplib import TensorAccessPattern as TensorAccessPattern
from aie.iron import Lock
from aie.iron.device import Tile
from aie.iron.scratchpad_parameter import declare_resolved as _declare_resolved
from ironsand import _core as _library
from ironsand._dtypes import v8bfp16ebs8 as v8bfp16ebs8
from ironsand._dtypes import v16bfp16ebs16 as v16bfp16ebs16


def runtime_sequence(
    *inputs: Any, sym_name: str | None = None
) -> Callable[[Callable[..., Any]], None]:
    """A device can have several. Each is called `sym_name`, or else as its function is."""

    def build(body: Callable[..., Any]) -> None:
        def trace(values: list[Any]) -> None:
            _declare_resolved()
            body(*values)

        name = sym_name or body.__name__
        _building.program().sequence(list(inputs), trace, False, name, _library.caller())

    return build


def _name_of(fifo_or_name: Any) -> str:
    return fifo_or_name if isinstance(fifo_or_name, str) else str(fifo_or_name.name)


class _OpenTask:
    """A task that is given its descriptors by `with bds(task)`."""

    def __init__(
        self,
        target: _library.Channel | str,
        issue_token: bool | None = False,
        repeat_count: Any = 0,
        repeat_count_val: Any = None,
    ) -> None:
        self._target, self._issue_token = target, bool(issue_token)
        self._runs = _building.either(repeat_count, repeat_count_val) + 1
        self._task: _library.Task | None = None

    def _configure(self, chain: list[_library.Descriptor]) -> None:
        self._task = _library.configure_task(self._target, chain, self._runs, self._issue_token)


def _configured(task: Any) -> _library.Task:
    if isinstance(task, _library.Value):
        return _library.Task(task)
    result = task._task if isinstance(task, _OpenTask) else task
    if not isinstance(result, _library.Task):
        _library.reject("this is not a task with descriptors; give it some with bds(task)")
    return result


def dma_configure_task(
    tile: Tile, direction: DMAChannelDir, channel: int, **options: Any
) -> _OpenTask:
    return _OpenTask(_library.Channel(tile._core, direction, channel), **options)


def dma_configure_task_for(alloc: Any, **options: Any) -> _OpenTask:
    return _OpenTask(_name_of(alloc), **options)


def _start_chain(task: _OpenTask, symbol: _dma.BdChain | str, args: Sequence[Any]) -> _OpenTask:
    chain = _building.symbol(symbol, _dma.BdChain, "chain") if isinstance(symbol, str) else symbol
    if len(args) != len(chain.types):
        _library.reject(f"this chain takes {len(chain.types)} buffers, not {len(args)}")
    with bds(task) as blocks:
        chain.body(blocks, *args)
    dma_start_task(task)
    return task


def dma_start_bd_chain(
    symbol: _dma.BdChain | str,
    args: Sequence[Any],
    tile: Tile,
    direction: DMAChannelDir,
    channel: int,
    **options: Any,
) -> _OpenTask:
    return _start_chain(dma_configure_task(tile, direction, channel, **options), symbol, args)


def dma_start_bd_chain_for(
    symbol: _dma.BdChain | str, args: Sequence[Any], alloc: Any, **options: Any
) -> _OpenTask:
    return _start_chain(dma_configure_task_for(alloc, **options), symbol, args)


def shim_dma_bd(
    mem: Any,
    tap: Any = None,
    offset: Any = None,
    sizes: Any = None,
    strides: Any = None,
    transfer_len: Any = None,
    **options: Any,
) -> None:
    dma_bd(mem, sizes, strides, offset, transfer_len, tap=tap, **options)


def shim_dma_single_bd_task(
    alloc: Any,
    mem: Any,
    tap: Any = None,
    offset: Any = None,
    sizes: Any = None,
    strides: Any = None,
    transfer_len: Any = None,
    issue_token: bool = False,
    **options: Any,
) -> _library.Task:
    descriptor = _dma._descriptor(mem, sizes, strides, offset, transfer_len, tap=tap, **options)
    return _library.configure_single_task(_name_of(alloc), descriptor, bool(issue_token))


def dma_start_task(*tasks: Any) -> None:
    for task in tasks:
        _configured(task).start()


def dma_await_task(*tasks: Any) -> None:
    for task in tasks:
        _configured(task).await_()


def dma_free_task(*tasks: Any) -> None:
    for task in tasks:
        _configured(task).free()


def npu_dma_memcpy_nd(
    metadata: Any,
    bd_id: int,
    mem: Any,
    tap: Any = None,
    offsets: Sequence[int] | None = None,
    sizes: Any = None,
    strides: Any = None,
    issue_token: bool | None = None,
    **options: Any,
) -> None:
    """Queues a transfer on descriptor `bd_id`. One into host memory always gives a token."""
    if tap is not None and offsets is not None:
        _library.reject("give either a tap, or offsets, sizes and strides")
    starts = _building.either((), offsets) if tap is None else [tap.offset]
    descriptor = _dma._descriptor(mem, sizes, strides, tap=tap, bd_id=bd_id, **options)
    _library.dma_memcpy_nd(_name_of(metadata), descriptor, starts, bool(issue_token))


def dma_wait(*fifos: Any) -> None:
    for fifo in fifos:
        _library.await_token(_name_of(fifo))


npu_dma_wait = dma_wait


def set_lock_value(lock: Lock, value: int) -> None:
    lock._core.set(value)


set_lock = set_lock_value
NpuDmaMemcpyNd = npu_dma_memcpy_nd

globals().update(
    _missing.refusing(
        __name__,
        """TileArray bp_dest bp_id broadcast_flow broadcast_packet
        dma_channel_reset_for multi_dest multicast""",
    )
)
