"""The interface of mlir-aie, on Ironsand."""
