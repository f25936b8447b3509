"""IRON's module for packaging a graph. Only the names in `step` are here."""
