"""Granite, which scales its embedding, scores, residuals and logits."""

from iron.lm._families import Granite as Granite
from iron.lm._families import GraniteConfig as GraniteConfig
