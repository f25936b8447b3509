# A project in the usual form for an NPU: a script prints MLIR, Peano builds the kernel, aiecc joins
# the two, and a host runs the result through XRT. Nothing in it knows of Ironsand. Run it with
#
#     ironsand shell -- make run run-python

source := $(dir $(lastword $(MAKEFILE_LIST)))
device := $(if $(filter 1,$(NPU2)),npu2,npu1)
architecture := $(if $(filter 1,$(NPU2)),aie2p,aie2)
out := build/$(device)
design := $(out)/final.xclbin $(out)/insts.bin
XILINX_XRT ?= /opt/xilinx/xrt
CXXFLAGS ?= -O2

.PHONY: all run run-python clean
.DELETE_ON_ERROR:

all: $(design) build/host

run: $(design) build/host
	build/host $(design)

run-python: $(design)
	python3 $(source)host.py $(design)

clean:
	rm -rf build

$(out)/aie.mlir: $(source)design.py
	@mkdir -p $(@D)
	python3 $< $(device) > $@

$(out)/difference.o: $(source)difference.cc
	@mkdir -p $(@D)
	"$(PEANO_INSTALL_DIR)/bin/clang++" --target=$(architecture)-none-unknown-elf -std=c++20 -O2 \
	  -DNDEBUG -I"$(MLIR_AIE_INSTALL_DIR)/include" -c $< -o $@

$(design) &: $(out)/aie.mlir $(out)/difference.o
	cd $(out) && aiecc --get-xclbin --xclbin-name=final.xclbin \
	  --get-npu-insts --npu-insts-name=insts.bin aie.mlir

build/host: $(source)host.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(CXXFLAGS) -I"$(XILINX_XRT)/include" $< -o $@ \
	  -L"$(XILINX_XRT)/lib" -lxrt_coreutil -luuid
