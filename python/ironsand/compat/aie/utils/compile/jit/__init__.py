"""Designs that are generated when they are first called."""

from aie.utils.compile.jit.compilabledesign import CompilableDesign
from aie.utils.compile.jit.compileconfig import compileconfig
from aie.utils.compile.jit.context import compile_context, get_compile_arg
from aie.utils.compile.jit.markers import CompileTime, DispatchTime, In, InOut, Out

__all__ = [
    "CompilableDesign", "CompileTime", "DispatchTime", "In", "InOut", "Out", "compile_context",
    "compileconfig", "get_compile_arg",
]  # fmt: skip
