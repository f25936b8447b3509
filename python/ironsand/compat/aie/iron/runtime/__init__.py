"""The runtime sequence, which says what moves between the host and the array in each call."""

from aie.iron.runtime.data import RuntimeData
from aie.iron.runtime.dmataskhandle import Task
from aie.iron.runtime.runtime import IronRuntimeError, Runtime, sync_parameters
from aie.iron.runtime.taskgroup import TaskGroup

__all__ = ["IronRuntimeError", "Runtime", "RuntimeData", "Task", "TaskGroup", "sync_parameters"]
