"""A generator with its compile-time values and options."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from aie import _building
from aie.dialects._configure import ALWAYS_LOADS
from aie.extras.context import mlir_mod_ctx
from aie.ir import Module
from aie.utils._cache_folder import cache_folder
from aie.utils.compile.jit import _flags
from aie.utils.compile.jit._signature import Signature
from aie.utils.compile.jit._text import generator_of_file, module_of_text
from aie.utils.compile.jit.context import compile_context
from aie.utils.compile.jit.markers import DispatchParameter, TensorPlaceholder
from ironsand import _core

_Path = str | os.PathLike[str]

OPTIONS = (
    "use_cache", "source_files", "aiecc_flags", "compile_flags", "include_paths", "object_files",
    "full_elf", "compile_kwargs",
)  # fmt: skip
"""The keywords of `@jit` that configure a design, and are not its compile-time values."""


class CompilableDesign:
    """A design's generator with its options, which can be compiled but not called.

    Args:
        mlir_generator: A function that returns a module or MLIR text, or the path of such text.
        compile_kwargs: The values of its `CompileTime` parameters.
        use_cache: False generates and loads the design anew for each call.
        source_files: C++ files in which its kernels are looked for.
        aiecc_flags: Flags for an exported bundle. Those that choose the device, the sequence, the
            allocation scheme or the way to load act here too.
        compile_flags: Flags for the compiler of its kernels.
        include_paths: Folders of headers for its kernels.
        object_files: Objects in which its kernels are looked for.
        full_elf: Builds one ELF in place of an xclbin and instructions.

    Attributes:
        generator_name: What messages and bundles call the design.
    """

    _not_in_key = ("_signature", "_pdi", "_artifacts", "_origin")

    def __init__(
        self,
        mlir_generator: Callable[..., Any] | Path,
        *,
        compile_kwargs: Mapping[str, Any] | None = None,
        use_cache: bool = True,
        source_files: Iterable[_Path] | None = None,
        aiecc_flags: Iterable[str] | None = None,
        compile_flags: Iterable[str] | None = None,
        include_paths: Iterable[_Path] | None = None,
        object_files: Iterable[_Path] | None = None,
        full_elf: bool = False,
    ) -> None:
        aiecc_flags = list(aiecc_flags or ())
        if not callable(mlir_generator):
            mlir_generator = generator_of_file(mlir_generator, aiecc_flags)
        self.mlir_generator, self.compile_kwargs = mlir_generator, dict(compile_kwargs or {})
        self.use_cache, self.full_elf = use_cache, full_elf
        self.source_files, self.object_files = list(source_files or ()), list(object_files or ())
        self.aiecc_flags, self.compile_flags = aiecc_flags, list(compile_flags or ())
        self.include_paths = list(include_paths or ())
        self.generator_name = getattr(mlir_generator, "__name__", "design")
        self._signature = Signature(mlir_generator)
        self._pdi: Path | None = None
        self._artifacts: tuple[Path, Path] | None = None
        # Its specialisations share this, and no other design does.
        self._origin = object()

    @property
    def compile_params(self) -> list[str]:
        """The names of the generator's parameters that are annotated `CompileTime`."""
        return list(self._signature.compile_time)

    @property
    def tensor_params(self) -> list[str]:
        """The names of the generator's parameters that are annotated `In`, `Out` or `InOut`."""
        return list(self._signature.tensors)

    @property
    def scalar_params(self) -> list[str]:
        """The names of the generator's parameters that have none of the marking annotations."""
        return list(self._signature.unmarked)

    @property
    def dispatch_params(self) -> list[str]:
        """The `DispatchTime` parameters that have not been given a fixed value."""
        return [name for name in self._signature.dispatch_time if name not in self.compile_kwargs]

    def specialize(self, **values: Any) -> CompilableDesign:
        """A new design with these compile-time values, or options, replaced."""
        special = copy.copy(self)
        options = {name: values.pop(name) for name in OPTIONS if name in values}
        values = self.compile_kwargs | dict(options.pop("compile_kwargs", None) or {}) | values
        vars(special).update(options, compile_kwargs=values, _pdi=None, _artifacts=None)
        return special

    def _run_generator(self, *args: Any, **kwargs: Any) -> Module:
        # This is imported late because importing `aie.iron` imports this module.
        from aie.iron.kernel import ExternalFunction

        ExternalFunction._instances.clear()
        flags = list(self.aiecc_flags or ())
        in_jit = _building.setting(_building.IN_JIT, True)
        loads = _building.setting(ALWAYS_LOADS, _flags.spell_out_loads(flags))
        with in_jit, loads, mlir_mod_ctx() as context, compile_context(**self.compile_kwargs):
            result = self.mlir_generator(*args, **kwargs)
        if isinstance(result, str):
            result = module_of_text(result, f"<{self.generator_name}>")
        if result is not None and not isinstance(result, Module):
            raise TypeError(f"{self.generator_name} returned {type(result).__name__}, not a module")
        module = _flags.with_entry(result or context.module, flags)
        design = module._core.with_kernel_options(
            [os.fspath(file) for file in self.source_files or ()],
            [os.fspath(folder) for folder in self.include_paths or ()],
            list(self.compile_flags or ()),
        )
        if self.object_files:
            design = _core.with_object_files(design, [os.fspath(x) for x in self.object_files])
        if scheme := _flags.value_of("alloc-scheme", flags):
            design = _core.with_allocation_scheme(design, scheme)
        _core.add_to_export(design, self.generator_name, flags)
        return module._as_compiled(design, self.full_elf)

    def _generate(
        self, tensors: Mapping[str, Any] | None = None
    ) -> tuple[Module, list[DispatchParameter]]:
        signature, values = self._signature, dict(self.compile_kwargs)
        required = (name for name in signature.compile_time if not signature.has_default(name))
        missing = [name for name in required if name not in values]
        unknown = [name for name in values if name not in signature.parameters]
        if missing or unknown:
            raise TypeError(
                f"the compile_kwargs do not match {self.generator_name}: "
                + "; ".join(
                    [
                        *(f"'{n}' is missing" for n in missing),
                        *(f"unexpected keyword '{n}'" for n in unknown),
                    ]
                )
            )
        late = [
            DispatchParameter(*item)
            for item in signature.dispatch_time.items()
            if item[0] not in values
        ]
        given = {
            name: TensorPlaceholder(name, (tensors or {}).get(name))
            for name in signature.tensors + signature.unmarked
        }
        module = self._run_generator(**(given | {marker.name: marker for marker in late} | values))
        return module, late

    def generate_mlir(self) -> Module:
        """Runs the generator with its compile-time values, and returns the `Module`."""
        return self._generate()[0]

    def compile(
        self,
        xclbin_path: _Path | None = None,
        inst_path: _Path | None = None,
        elf_path: _Path | None = None,
        full_elf_path: _Path | None = None,
        pdi_path: _Path | None = None,
    ) -> tuple[Path, Path | None]:
        """Checks that the design builds, and writes it to each path in Ironsand's own format.

        With no paths, the files go under `NPU_CACHE_HOME`.

        Returns the paths of the xclbin and the instructions, or that of a full ELF and None.
        """
        if (xclbin_path is None) != (inst_path is None):
            _core.reject("give both xclbin_path and inst_path, or neither")
        module = self.generate_mlir()
        design = _core.with_kernel_sources(module._core)
        _core.Executable(design)
        folder = cache_folder(module._core)
        is_full = self.full_elf or full_elf_path is not None
        main = Path(
            full_elf_path or xclbin_path or folder / ("design.elf" if is_full else "final.xclbin")
        )
        instructions = None if is_full else Path(inst_path or folder / "insts.bin")
        self._pdi = Path(pdi_path) if pdi_path else folder / f"{module._core.name}.pdi"
        for path, write in (
            (main, _core.write_full_elf if is_full else _core.write_xclbin),
            (instructions, _core.write_instructions),
            (elf_path, _core.write_instruction_elf),
            (self._pdi, _core.save_design),
        ):
            if path:
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                write(design, os.fspath(path))
        self._artifacts = None if instructions is None else (main, instructions)
        return main, instructions

    def get_artifacts(self) -> tuple[Path, Path] | None:
        """The xclbin and the instruction file, once `compile` has written them."""
        return self._artifacts

    def get_pdi_paths(self) -> list[Path]:
        """Returns a list of the device image that `compile` wrote, which is empty before that."""
        return [self._pdi] if self._pdi else []

    def get_pdi_path(self, device_name: str | None = None) -> Path | None:
        """Returns the device image that `compile` wrote, or None if there is none of that name."""
        return self._pdi if self._pdi and device_name in (None, self._pdi.stem) else None

    def __repr__(self) -> str:
        return f"CompilableDesign({self.generator_name!r}, {self.compile_kwargs})"


def compileconfig(mlir_generator: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorates a generator to make it a `CompilableDesign`, with that class's options."""
    if mlir_generator is None:
        return functools.partial(compileconfig, **options)
    return CompilableDesign(mlir_generator, **options)
