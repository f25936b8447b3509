from aie.utils.hostruntime.hostruntime import HostRuntime, KernelHandle, KernelResult

XRTHostRuntime = CachedXRTRuntime = HostRuntime
XRTKernelHandle = CachedXRTKernelHandle = KernelHandle
XRTKernelResult = KernelResult
