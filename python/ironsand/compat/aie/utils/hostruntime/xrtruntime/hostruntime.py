"""The names of the XRT backend's classes, which here are those of the virtual NPU's runtime."""

from aie.utils.hostruntime.hostruntime import HostRuntime, KernelHandle, KernelResult

XRTHostRuntime = CachedXRTRuntime = HostRuntime
XRTKernelHandle = CachedXRTKernelHandle = KernelHandle
XRTKernelResult = KernelResult
