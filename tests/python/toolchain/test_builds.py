"""Peano, Chess and aiecc, run as a Makefile runs them."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import aie.iron as iron
from aie.compiler.aiecc import main as aiecc
from aie.iron import ExternalFunction
from aie.utils import config
from aie.utils.compile import compile_external_kernel, compile_mlir_module
from aie.utils.npukernel import NPUKernel
from designs import script, stage, vector

BUILD = "aiecc --get-xclbin --get-npu-insts --npu-insts-name=insts.bin"


def design(*kernels, device="npu2"):
    """Writes aie.mlir, whose core calls each `(symbol, object)` on four numbers in turn."""
    four = "memref<4xi32>"
    declared = [
        f'func.func private @{symbol}({four}, {four}) attributes {{link_with = "{file}"}}'
        for symbol, file in kernels
    ]
    calls = [f"func.call @{symbol}(%x, %y) : ({four}, {four}) -> ()" for symbol, _ in kernels]
    whole = "[0, 0, 0, 0][1, 1, 1, 4][0, 0, 0, 1]"
    Path("aie.mlir").write_text(f"""aie.device({device}) {{
      {" ".join(declared)}
      %shim = aie.tile(0, 0)
      %tile = aie.tile(0, 2)
      aie.objectfifo @in(%shim, {{%tile}}, 1 : i32) : !aie.objectfifo<{four}>
      aie.objectfifo @out(%tile, {{%shim}}, 1 : i32) : !aie.objectfifo<{four}>
      aie.core(%tile) {{
        %x = aie.objectfifo.acquire @in(Consume, 1) : {four}
        %y = aie.objectfifo.acquire @out(Produce, 1) : {four}
        {" ".join(calls)}
        aie.objectfifo.release @in(Consume, 1)
        aie.objectfifo.release @out(Produce, 1)
        aie.end
      }}
      aie.runtime_sequence(%a: {four}, %b: {four}) {{
        aiex.npu.dma_memcpy_nd(%a{whole}) {{id = 0 : i64, metadata = @in}} : {four}
        aiex.npu.dma_memcpy_nd(%b{whole}) {{id = 1 : i64, metadata = @out}} : {four}
        aiex.npu.dma_wait {{symbol = @out}}
      }}
    }}""")


def kernel(name, value):
    loop = f"for (int i = 0; i < 4; ++i) y[i] = {value};"
    return f'extern "C" void {name}(int* x, int* y) {{ {loop} }}\n'


def result_of(call):
    x, y = iron.arange(4, dtype=np.int32), iron.zeros(4, dtype=np.int32)
    call(x, y)
    return y.numpy().tolist()


def test_kernels_link_across_an_archive_and_outlive_their_sources(sh, tmp_path):
    script(tmp_path, "#pragma once\n#include <other.h>\nstatic int base = 100;\n", "src/in/base.h")
    script(tmp_path, '#ifndef O\n#define O\n#include "base.h"\n#endif\n', "src/in/other.h")
    script(tmp_path, "#error AMD's header does not build here\n", "src/in/aie_api/utils.hpp")
    first = """\ufeff#if 0\r
        #include "in/base.h"\r
        #endif
        /*
        #include "missing.h"
        */
        #include HEADER
        #include <base.h>
        #include <aie_api/utils.hpp>
        extern "C" int twice(int), calls, nowhere();
        static int own(int x) { return x + base; }
        extern "C" int unused() { return nowhere(); }
    """
    (tmp_path / "src/a.cc").write_text(first + kernel("first", "twice(own(x[i])) + __LINE__"))
    second = "int calls; static int own(int new) { return 2 * new; }\n"
    script(tmp_path, second + "int twice(int x) { ++calls; return own(x); }\n", "src/b.c")
    script(tmp_path, 'extern "C" int calls;' + kernel("count", "y[i] + K * calls"), "src/c.cc")
    sh("""$PEANO -Isrc/in -DHEADER='"in/other.h"' -MD -c src/a.cc -o a.o""")
    sh("xchesscc_wrapper aie2p -I /absent +w work -c src/b.c")
    sh("$PEANO -D K=1000 -c src/c.cc && ar rc kernels.a a.o b.o")
    assert "src/in/other.h" in Path("a.d").read_text()
    design(("first", "kernels.a"), ("count", "c.o"))
    sh("aiecc.py --aie-generate-xclbin --no-compile-host --xclbin-name final.xclbin --no-xchesscc"
       " -aie-generate-npu-insts --npu-insts-name=insts.txt -j4 aie.mlir")  # fmt: skip
    assert "aie.device" in Path("aie.mlir.prj/input_with_addresses.mlir").read_text()
    shutil.rmtree("src")
    sh("rm *.o *.a *.mlir")
    expected = [2 * (100 + x) + 13 + 4000 for x in range(4)]
    assert result_of(NPUKernel("final.xclbin", "insts.txt")) == expected


def test_renamed_symbols_set_two_builds_of_one_source_apart(sh):
    Path("k.cc").write_text(kernel("step", "FROM"))
    sh("$PEANO '-DFROM=x[i] + 1' -c k.cc -o one.o && $PEANO '-DFROM=y[i] * 5' -c k.cc -o two.o")
    symbols = sh(f"{config.nm_path()} --defined-only --extern-only two.o").split()[2::3]
    Path("names").write_text("".join(f"{symbol} b_{symbol}\n" for symbol in symbols))
    sh("llvm-objcopy --redefine-syms=names two.o renamed.o")
    design(("step", "one.o"), ("b_step", "renamed.o"))
    sh(f"{BUILD} aie.mlir")
    assert result_of(NPUKernel("aie.xclbin", "insts.bin")) == [5, 10, 15, 20]

    design(("step", "one.o"), ("other", "two.o"))
    assert "'step' is defined in both 'one.o' and 'two.o'" in sh(f"{BUILD} aie.mlir", fails=True)

    # A jit design can be the text too, with its objects in any folder.
    sh("mkdir objects && mv one.o objects")
    design(("step", "one.o"))
    from_text = iron.jit(Path("aie.mlir"), object_files=["objects/one.o"])
    assert result_of(from_text) == [1, 2, 3, 4]


def test_what_a_devices_build_would_refuse(sh):
    Path("k.cc").write_text("int absent();\n" + kernel("f", "absent()") + "void cxx() {}\n")
    sh("$PEANO -c k.cc && c++ -c k.cc -o host.o && head -c 900 k.o > cut.o")
    Path("real.o").write_bytes(b"\x7fELF\x01\x01\x01" + bytes(60))
    for called, device, message in [
        (("f", "k.o"), "npu2", r"k.cc:2: error: .*undefined reference to .absent"),
        (("f", "k.o"), "npu1", "'k.o' was built for aie2p, and this design is for aie2"),
        (
            ("cxx", "k.o"),
            "npu2",
            'aie.mlir:2: note: it has C.. linkage there; declare it extern "C"',
        ),
        (("f", "gone.o"), "npu2", "aie.mlir:2: error: there is no object 'gone.o'"),
        (("f", "real.o"), "npu2", r"'real.o' was built for a real device.*\[unsupported\]"),
        (("f", "host.o"), "npu2", "'host.o' was built by neither Peano nor Chess"),
        (("f", "cut.o"), "npu2", "'cut.o' is damaged"),
    ]:
        design(called, device=device)
        assert re.search(message, sh(f"{BUILD} aie.mlir", fails=True))
    assert not Path("aie.xclbin").exists()
    # Instructions need no kernels.
    sh("aiecc --get-npu-insts aie.mlir")
    assert Path("insts_main_sequence.bin").exists()


def test_only_chess_has_a_maths_library(sh):
    Path("k.cc").write_text(
        "#include <math.h>\nenum E { e };\n" + kernel("f", "10 * sinf(x[i]) + sizeof(E)")
    )
    design(("f", "k.o"))
    assert "'sinf'" in sh(f"$PEANO -c k.cc && {BUILD} aie.mlir", fails=True)
    sh("xchesscc_wrapper aie2p -fshort-enums -c k.cc")
    aiecc.run(Path("aie.mlir").read_text(), "--get=xclbin -g npu-insts --npu-insts-name=insts.bin")
    assert result_of(NPUKernel("aie.xclbin", "insts.bin")) == [1, 9, 10, 2]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("$PEANO -c absent.cc", "there is no source file 'absent.cc'"),
        ("$PEANO -c bad.cc", "bad.cc:2: error: "),
        ("$PEANO -S bad.cc", "no code for a device is made here [unsupported]"),
        ("xchesscc_wrapper aie -c bad.cc", "kernels for 'aie'"),
        ("aiecc --get-host aie.mlir", "aiecc has no option '--get-host'"),
        ("aiecc --xclbin-name", "--xclbin-name needs a value"),
        ("aiecc --device-name other aie.mlir", "no device is called 'other'"),
        ("aiecc absent.mlir", "absent.mlir: No such file"),
        ("aiecc bad.cc", "bad.cc:1: error: column 6: a stray ';'"),
        ("aie-opt --convert-vector-to-aievec aie.mlir", "aie-opt has no option"),
    ],
)
def test_wrong_commands(sh, command, message):
    design()
    Path("bad.cc").write_text("int x;\nint y = z;\n")
    assert message in sh(command, fails=True)


def test_a_finding_names_the_generators_line(sh, tmp_path):
    generator = """
        import numpy as np
        from aie.iron import Buffer, Program, Runtime, Worker, get_current_device
        large = Buffer(np.ndarray[(20_000,), np.dtype[np.int32]], name="large")
        worker = Worker(lambda own: own.__setitem__(0, 1), [large])
        print(Program(get_current_device(), Runtime(lambda: None, []), [worker]).resolve_program())
    """
    script(tmp_path, generator, "design.py")
    sh("python3 design.py | aie-opt --canonicalize -o aie.mlir")
    assert re.search(r"design.py:4: .*'large'", sh("aiecc aie.mlir", fails=True))


def test_aie_translate_writes_what_aiecc_does(sh):
    design()
    sh(f"{BUILD} aie.mlir && aie-translate -aie-npu-to-binary aie.mlir -o same.bin")
    assert Path("same.bin").read_bytes() == Path("insts.bin").read_bytes()
    Path("aie.mlir").write_text(Path("aie.mlir").read_text().replace("(%a:", "(%n: i32, %a:"))
    Path("host.cpp").write_text("""#include "made.h"
        int main() { return generate_txn_main_sequence(-2)->at(8) == 0xffffffff ? 0 : 1; }""")
    sh("aie-translate --aie-npu-to-cpp aie.mlir > made.h")
    sh("c++ -std=c++17 -Wall -Werror host.cpp && ./a.out")


def test_compile_mlir_module_builds_the_kernels_too(tmp_path):
    iron.ExternalFunction._instances.clear()
    square = iron.ExternalFunction(
        "square",
        source_string="#ifdef NDEBUG\n" + kernel("square", "x[i] * x[i]") + "#endif",
        arg_types=[vector(4)] * 2,
        object_file_name="own.o",
        symbol_prefix="own",
    )
    paths = {"xclbin_path": tmp_path / "a.xclbin", "insts_path": tmp_path / "a.bin"}
    module = stage(square, vector(4))
    with pytest.raises(RuntimeError, match="there is no object"):
        compile_mlir_module(module, **paths)
    compile_mlir_module(module, **paths, work_dir=tmp_path, device=iron.get_current_device())
    assert result_of(NPUKernel(**paths)) == [0, 1, 4, 9]


def test_compiling_a_kernel_from_python_needs_its_file_and_happens_once(tmp_path):
    with pytest.raises(FileNotFoundError):
        compile_external_kernel(ExternalFunction("f", source_file="/no/f.cc"), tmp_path, "aie2p")
    built = ExternalFunction("g", source_string='extern "C" void g() {}')
    compile_external_kernel(built, tmp_path, "aie2p")
    (tmp_path / "g.o").unlink()
    compile_external_kernel(built, tmp_path, "aie2p")
    assert not (tmp_path / "g.o").exists()
