# `make` builds the designs and the host program, and `make run` runs them on an NPU.
include toolchain.mk

all: build/a/final.xclbin

build/a/final.xclbin: designs/a/aie.mlir build/a/matmul_i16_i16_4ec90339.o build/a/mm.o build/a/passThroughLine.o
	@mkdir -p $(@D)
	cd $(@D) && $(compile_design) '--x=$$(y) '\''z'\''' ../../$<

build/a/matmul_i16_i16_4ec90339.o: Makefile
	@mkdir -p $(@D)
	$(call compile_kernel,aie2p) -DDIM_M=16 -DDIM_K=8 -DDIM_N=16 -Di16_i16_ONLY "$(MLIR_AIE)"/include/aie_kernels/aie2p/mm.cc -c -o $@
	$(AIE_OBJCOPY) --redefine-sym=matmul_i16_i16=4ec90339_matmul_i16_i16 $@

build/a/mm.o: Makefile
	@mkdir -p $(@D)
	$(call compile_kernel,aie2p) -DDIM_K=4 -DDIM_M=8 -DDIM_N=16 -Di16_i32_ONLY=1 "$(MLIR_AIE)"/include/aie_kernels/aie2p/mm.cc -c -o $@

build/a/passThroughLine.o: Makefile designs/a/passThroughLine.link.cc
	@mkdir -p $(@D)
	$(call compile_kernel,aie2p) -DBIT_WIDTH=32 -include "$(MLIR_AIE)"/include/aie_kernels/generic/passThrough.cc designs/a/passThroughLine.link.cc -c -o $@
	$(AIE_OBJCOPY) --redefine-sym=ironsand_alias_2=passThroughLine_1 $@
