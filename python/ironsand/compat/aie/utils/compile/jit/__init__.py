"""Designs that are generated when they are first called."""
