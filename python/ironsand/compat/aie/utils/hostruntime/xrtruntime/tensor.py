from aie.utils.hostruntime.tensor_class import XRTTensor as XRTTensor
