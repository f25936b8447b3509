"""From q4nx weights to the packed B of a `ProjectionGEMM`."""

from iron._catalog import builtin_class

#: The `ct_k` of a `ProjectionGEMM` that reads the result.
CT_K = 128

DequantBFP = builtin_class("flm.DequantBFP", __name__)
