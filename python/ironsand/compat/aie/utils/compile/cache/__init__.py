"""Telling whether a design has to be generated again."""
