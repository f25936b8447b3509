"""Sends a pair of random frames through the design, and checks each pixel that comes back."""

import sys

import numpy as np
import pyxrt

PIXELS, OPCODE = 320 * 240, 3
TO_DEVICE = pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE
FROM_DEVICE = pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_FROM_DEVICE

xclbin_path, instructions_path = sys.argv[1:]
device = pyxrt.device(0)
xclbin = pyxrt.xclbin(xclbin_path)
device.register_xclbin(xclbin)
kernel = pyxrt.kernel(pyxrt.hw_context(device, xclbin.get_uuid()), "MLIR_AIE")


def send(array, flags, argument):
    buffer = pyxrt.bo(device, array.nbytes, flags, kernel.group_id(argument))
    buffer.write(array, 0)
    buffer.sync(TO_DEVICE)
    return buffer


code = np.fromfile(instructions_path, np.uint32)
a, b = np.random.default_rng(0).integers(0, 256, (2, PIXELS), np.uint8)
instructions = send(code, pyxrt.bo.cacheable, 1)
before, after = send(a, pyxrt.bo.host_only, 3), send(b, pyxrt.bo.host_only, 4)
change = pyxrt.bo(device, PIXELS, pyxrt.bo.host_only, kernel.group_id(5))

kernel(OPCODE, instructions, code.size, before, after, change).wait2()
change.sync(FROM_DEVICE)
result = change.read(PIXELS, 0).view(np.uint8)
wrong = np.count_nonzero(result != abs(a.astype(int) - b))
print(f"Python host: {wrong} of {PIXELS} pixels are wrong")
sys.exit(0 if wrong == 0 else 1)
