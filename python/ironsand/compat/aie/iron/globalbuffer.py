"""The older name of a buffer."""

from aie.iron.buffer import Buffer as GlobalBuffer

__all__ = ["GlobalBuffer"]
