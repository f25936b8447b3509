"""A device, its workers and its sequence; or several such configurations, run from one entry."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from aie import _building
from aie.dialects._configure import ALWAYS_LOADS
from aie.ir import Module
from aie.iron.configuration import DeviceConfiguration
from aie.iron.dataflow import ObjectFifoHandle
from aie.iron.device.device import Device
from aie.iron.placers import Placer, SequentialPlacer
from aie.iron.runtime import Runtime
from aie.iron.worker import Worker
from ironsand import _core

_MODES = ("load-pdi", "expand-load-pdis", "control-packets")


class Program:
    """A whole design: a device, the `Runtime` that a call runs, and the workers on its cores.

    A `@jit` function ends with `return Program(device, runtime, workers).resolve_program()`.
    """

    def __init__(
        self,
        device: Device | None,
        rt: Runtime | list[Runtime],
        workers: Iterable[Worker] | None = None,
        **loading: bool | str | None,
    ) -> None:
        """The keywords are those of `compose`."""
        if device is None:
            _core.reject("a Program needs a device, such as iron.get_current_device()")
        only = DeviceConfiguration(device, workers=workers or ())
        self._start([only], rt, **loading)
        # The runtime does not belong to this configuration, so another Program can use it too.
        only.runtimes, self._home = [self._entry], only

    @classmethod
    def compose(
        cls,
        configurations: Iterable[DeviceConfiguration],
        *,
        entry: Runtime | list[Runtime],
        **loading: bool | str | None,
    ) -> Program:
        """The program whose calls run `entry`, which can load the configurations in turn.

        With `expand_load_pdis`, `load_pdi_to_ctrl_pkt` or a `reconfiguration_mode` other than
        "load-pdi", a configuration restarts even if it was the last to be loaded.
        """
        program, given = cls.__new__(cls), list(configurations)
        program._start(given, entry, **loading)
        program._home = program._entry.configuration
        _name_the_rest(given, "device")
        _name_the_rest([runtime for each in given for runtime in each.runtimes], "sequence")
        if len({each.name for each in given}) < len(given):
            _core.reject(f"there are duplicate configuration names: {[x.name for x in given]}")
        if program._home not in given:
            _core.reject(f"the entry '{program._entry.name}' does not belong to this Program")
        return program

    def _start(
        self,
        configurations: list[DeviceConfiguration],
        entry: Runtime | list[Runtime],
        *,
        reconfiguration_mode: object = "load-pdi",
        expand_load_pdis: object = None,
        load_pdi_to_ctrl_pkt: object = None,
        reconfig_teardown: object = None,
        reconfig_init_entry: object = None,
    ) -> None:
        """The last two options only choose the instructions that make a load."""
        entries = entry if isinstance(entry, list) else [entry]
        if len(entries) != 1:
            _core.unsupported(f"a program with {len(entries)} entries")
        if not isinstance(entries[0], Runtime):
            raise TypeError(f"a Program's rt or entry must be a Runtime, not {entries[0]!r}")
        self._configurations, self._entry = configurations, entries[0]
        if reconfiguration_mode not in _MODES:
            _core.reject(f"reconfiguration_mode is one of {_MODES}, not {reconfiguration_mode!r}")
        is_spelled_out = reconfiguration_mode != "load-pdi"
        self._always_loads = bool(is_spelled_out or expand_load_pdis or load_pdi_to_ctrl_pkt)

    def enable_trace(self, *args: Any, **options: Any) -> None:
        """Sets up an event trace. The arguments are those of `DeviceConfiguration.enable_trace`."""
        self._home.enable_trace(*args, **options)

    def resolve_program(
        self, placer: Placer | str | None = None, device_name: str | None = None
    ) -> Module:
        """Traces each worker and then the sequence, and returns the design as a `Module`.

        The design holds only the fifos, buffers and kernels that they reach.
        """
        if isinstance(placer, str):  # The newer form has no placer before the name.
            placer, device_name = None, placer
        elif placer is not None and not isinstance(placer, SequentialPlacer):
            _core.unsupported(f"the placer {type(placer).__name__}")
        if len(self._configurations) > 1:
            _check_unshared(self._configurations)
        module, main = Module(), self._home.name or device_name or "main"
        module._entry = main, self._entry.name or "sequence"
        module._implicit_configure = self._entry._implicit_configure
        for configuration in self._configurations:
            program = _core.Program(configuration.device)
            if placer is not None and placer.cores_per_col is not None:
                program.limit_cores_per_column(placer.cores_per_col)
            with _building.setting(ALWAYS_LOADS, self._always_loads or ALWAYS_LOADS.get()):
                configuration._trace(program)
            module._add(program.finish_module(configuration.name or main))
        _building.finished(module._core)
        module.verify()
        return module


def _name_the_rest(items: Sequence[DeviceConfiguration | Runtime], stem: str) -> None:
    taken = {item.name for item in items}
    names = (f"{stem}_{number}" if number else stem for number in itertools.count())
    for item in items:
        item.name = item.name or next(name for name in names if name not in taken)


def _check_unshared(configurations: list[DeviceConfiguration]) -> None:
    owners: dict[Any, DeviceConfiguration] = {}
    for configuration in configurations:
        workers, parts = configuration._contents()
        for part in (*workers, *(end.op for end in parts if isinstance(end, ObjectFifoHandle))):
            if (owner := owners.setdefault(part, configuration)) is not configuration:
                _core.reject(
                    f"this {type(part).__name__} already belongs to device configuration "
                    f"'{owner.name}', so '{configuration.name}' needs one of its own"
                )
