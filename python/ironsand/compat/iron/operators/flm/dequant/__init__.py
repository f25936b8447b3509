"""`DequantBFP` is in `op`."""
