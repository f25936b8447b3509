"""`XRTTensor`, which here is another name for `NpuTensor`."""

from aie.utils.hostruntime.tensor_class import XRTTensor as XRTTensor
