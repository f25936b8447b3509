#include <algorithm>

#include "core/fail.hpp"
#include "ironsand/device/device.hpp"
#include "toolchain/commands/commands.hpp"

namespace ironsand::toolchain {

void xrt_smi(const CommandLine& words) {
  if (words.empty() || words[0] == "--help" || words[0] == "-h") {
    fmt::print("usage: xrt-smi examine\n\nDescribes Ironsand's virtual NPU.\n");
    return;
  }
  if (std::ranges::count(words, "examine") == 0) {
    fail(Kind::unsupported, Location::unknown(), "xrt-smi {}: a virtual NPU can only be examined",
         words[0]);
  }
  for (const char* flag : {"-o", "--output", "-f", "--format"}) {
    if (std::ranges::count(words, flag) != 0)
      fail(Kind::unsupported, Location::unknown(), "xrt-smi examine {}: it prints only text", flag);
  }
  const Device device = attached_device();
  const bool is_npu1 = device.architecture() == Architecture::aie2;
  // Scripts look for these rows, and tell the devices apart by name.
  fmt::print(R"(XRT
  Version              : 2.26.0
  Implementation       : Ironsand {}, a virtual NPU

Device(s) Present
|BDF             |Name         |Architecture  |Topology  |
|----------------|-------------|--------------|----------|
|[0000:00:00.1]  |{:13}|{:14}|{:10}|
)",
             IRONSAND_VERSION, is_npu1 ? "NPU Phoenix" : "NPU Strix", is_npu1 ? "aie2" : "aie2p",
             fmt::format("{}x{}", Device::rows, device.columns()));
}

}  // namespace ironsand::toolchain
