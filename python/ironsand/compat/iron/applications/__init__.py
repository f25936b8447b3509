"""Whole language models, with one package for each family. `iron.lm.load` chooses among them."""
