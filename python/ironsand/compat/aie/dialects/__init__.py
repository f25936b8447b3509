"""Builders in the style of the MLIR dialects. They make the same designs as `aie.iron`."""
