"""`ProjectionGEMM` is in `op`, and the choices of its fields are in `design`."""
