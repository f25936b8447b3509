"""The interface of mlir-aie, on Ironsand."""

from . import _missing

_missing.install()
