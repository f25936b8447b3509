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
    """Decorates the function that says what a call does.

    It is given an argument for each type in `inputs`.

    A device can have several sequences. Each is named `sym_name`, or else after its function.
    """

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
    """Returns a task for a DMA channel.

    Give it descriptors inside `with bds(task)`. It runs `1 + repeat_count` times, and only one made
    with `issue_token=True` can be awaited.
    """
    return _OpenTask(_library.Channel(tile._core, direction, channel), **options)


def dma_configure_task_for(alloc: Any, **options: Any) -> _OpenTask:
    """Works as `dma_configure_task` does, for the shim of a fifo or a named allocation."""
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
    """Writes the descriptors of a `@bd_chain` for the buffers `args`, and starts them on a channel.

    Returns the task. The options are those of `dma_configure_task`.
    """
    return _start_chain(dma_configure_task(tile, direction, channel, **options), symbol, args)


def dma_start_bd_chain_for(
    symbol: _dma.BdChain | str, args: Sequence[Any], alloc: Any, **options: Any
) -> _OpenTask:
    """Works as `dma_start_bd_chain` does, on the shim's channel of a fifo or a named allocation."""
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
    """Inside `bds(task)`: gives the current block a descriptor over the host tensor `mem`.

    Its pattern is `tap`, or else `offset`, `sizes` and `strides` in elements.
    """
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
    """Returns a task of one descriptor, which moves the host tensor `mem` through the fifo `alloc`.

    Its pattern is `tap`, or else `offset`, `sizes` and `strides` in elements.

    Start it with `dma_start_task`. Only a task with `issue_token` can be awaited.
    """
    descriptor = _dma._descriptor(mem, sizes, strides, offset, transfer_len, tap=tap, **options)
    return _library.configure_single_task(_name_of(alloc), descriptor, bool(issue_token))


def dma_start_task(*tasks: Any) -> None:
    """Pushes each task onto the queue of its channel, and goes on without waiting."""
    for task in tasks:
        _configured(task).start()


def dma_await_task(*tasks: Any) -> None:
    """Blocks the sequence until each task has finished. Each needs `issue_token=True`."""
    for task in tasks:
        _configured(task).await_()


def dma_free_task(*tasks: Any) -> None:
    """Lets other tasks use the descriptors of these. It neither waits for them nor cancels them."""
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
    """Queues a transfer of the host tensor `mem` through the fifo `metadata`, on descriptor
    `bd_id`.

    Its pattern is `tap`, or else `offsets`, `sizes` and `strides`.

    `dma_wait` can wait for a transfer with `issue_token`, and for any transfer into host memory.
    """
    if tap is not None and offsets is not None:
        _library.reject("give either a tap, or offsets, sizes and strides")
    starts = _building.either((), offsets) if tap is None else [tap.offset]
    descriptor = _dma._descriptor(mem, sizes, strides, tap=tap, bd_id=bd_id, **options)
    _library.dma_memcpy_nd(_name_of(metadata), descriptor, starts, bool(issue_token))


def dma_wait(*fifos: Any) -> None:
    """Blocks the sequence until the next transfer that gives a token has finished on each fifo."""
    for fifo in fifos:
        _library.await_token(_name_of(fifo))


npu_dma_wait = dma_wait


def set_lock_value(lock: Lock, value: int) -> None:
    """In the sequence: overwrites the count of `lock`."""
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
