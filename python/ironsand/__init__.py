"""IRON on a virtual NPU. Programs import `aie` and `iron`; this package provides them."""

# Every interpreter imports this package at start-up, for the finder, so it loads nothing else.


def __getattr__(name: str) -> str:
    if name == "__version__":
        from ironsand._core import version

        return version()
    raise AttributeError(f"module 'ironsand' has no attribute {name!r}")
