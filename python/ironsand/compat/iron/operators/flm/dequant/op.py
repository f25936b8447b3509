"""From q4nx weights to the packed B of a `ProjectionGEMM`."""

from iron._catalog import builtin_class

CT_K = 128
"""The `ct_k` of a `ProjectionGEMM` that reads the result."""

DequantBFP = builtin_class("flm.DequantBFP", __name__)
