from aie.utils.compile.jit.compilabledesign import compileconfig as compileconfig
