"""Another path to the `compileconfig` decorator."""

from aie.utils.compile.jit.compilabledesign import compileconfig as compileconfig
