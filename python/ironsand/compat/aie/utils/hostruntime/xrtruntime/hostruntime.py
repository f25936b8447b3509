from aie.utils.hostruntime.hostruntime import HostRuntime

XRTHostRuntime = CachedXRTRuntime = HostRuntime
