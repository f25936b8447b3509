"""Helpers for writing designs."""
