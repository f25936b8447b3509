# The commands of mlir-aie and XRT. Their setup scripts set the three folders.
require = $(or $($(1)),$(error $(1) is not set: source mlir-aie's utils/env_setup.sh))
MLIR_AIE = $(call require,MLIR_AIE_INSTALL_DIR)
PEANO = $(call require,PEANO_INSTALL_DIR)
XILINX_XRT ?= /opt/xilinx/xrt

AIECC ?= aiecc
AIE_OBJCOPY ?= llvm-objcopy

compile_kernel = "$(PEANO)/bin/clang++" --target=$(1)-none-unknown-elf -std=c++20 -O2 -DNDEBUG \
  -D__AIE_API_AIE_ADF_HPP__ -I"$(MLIR_AIE)/include" -Wno-parentheses -Wno-attributes \
  -Wno-macro-redefined -Wno-empty-body -Wno-missing-template-arg-list-after-template-kw \
  $(KERNEL_FLAGS)
compile_design = $(AIECC) --peano="$(PEANO)" --get-xclbin --xclbin-name=final.xclbin \
  --get-npu-insts $(AIECC_FLAGS)

.PHONY: all run clean always
.DELETE_ON_ERROR:

all: build/host

run: all
	build/host $(HOST_FLAGS)

clean:
	rm -rf build

build/host: host.cc
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 $(CXXFLAGS) -I"$(XILINX_XRT)/include" $< -o $@ \
	  -L"$(XILINX_XRT)/lib" -lxrt_coreutil -luuid
