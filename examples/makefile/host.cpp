// Sends pairs of random frames through the design, and checks each pixel that comes back.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <vector>

#include "xrt/xrt_bo.h"
#include "xrt/xrt_device.h"
#include "xrt/xrt_kernel.h"

int main(int count, char** arguments) {
  if (count != 3) {
    std::fputs("usage: host XCLBIN INSTRUCTIONS\n", stderr);
    return 2;
  }
  constexpr int pixels = 320 * 240, pairs = 3, opcode = 3;

  xrt::device device(0);
  const xrt::hw_context context(device,
                                device.register_xclbin(xrt::xclbin(std::string(arguments[1]))));
  xrt::kernel kernel(context, "MLIR_AIE");

  std::ifstream file(arguments[2], std::ios::binary);
  const std::vector<char> code(std::istreambuf_iterator<char>(file), {});
  xrt::bo instructions(device, code.size(), xrt::bo::flags::cacheable, kernel.group_id(1));
  instructions.write(code.data());
  instructions.sync(XCL_BO_SYNC_BO_TO_DEVICE);

  xrt::bo before(device, pixels, xrt::bo::flags::host_only, kernel.group_id(3));
  xrt::bo after(device, pixels, xrt::bo::flags::host_only, kernel.group_id(4));
  xrt::bo change(device, pixels, xrt::bo::flags::host_only, kernel.group_id(5));
  auto* a = before.map<std::uint8_t*>();
  auto* b = after.map<std::uint8_t*>();
  const auto* result = change.map<std::uint8_t*>();

  int wrong = 0;
  for (int pair = 0; pair < pairs; ++pair) {
    for (int i = 0; i < pixels; ++i) {
      a[i] = std::rand();
      b[i] = std::rand();
    }
    before.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    after.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    xrt::run run = kernel(opcode, instructions, code.size() / 4, before, after, change);
    if (run.wait() != ERT_CMD_STATE_COMPLETED) return 1;
    change.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    for (int i = 0; i < pixels; ++i) wrong += result[i] != std::abs(a[i] - b[i]);
  }
  std::printf("C++ host: %d of %d pixels are wrong\n", wrong, pairs * pixels);
  return wrong == 0 ? 0 : 1;
}
