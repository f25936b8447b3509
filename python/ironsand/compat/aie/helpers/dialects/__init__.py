"""Control flow and functions for traced bodies."""
