"""Building designs and kernels."""

from __future__ import annotations

from ironsand import _core


def resolve_target_arch(device: _core.Device | None = None) -> str:
    """The kernel architecture of a device: "aie2" or "aie2p"."""
    return (device or _core.current_device()).arch.name.lower()
