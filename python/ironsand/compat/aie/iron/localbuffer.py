"""The older name of a buffer that is declared inside a worker's body."""

from aie.iron.buffer import Buffer as LocalBuffer

__all__ = ["LocalBuffer"]
