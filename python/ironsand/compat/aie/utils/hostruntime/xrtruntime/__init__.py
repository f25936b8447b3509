"""The names of the XRT backend, which here are the virtual NPU's."""
