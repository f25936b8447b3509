"""Granite. As a program, it is `ironsand generate`."""

import sys

from iron.lm._families import Granite as Granite
from iron.lm._families import GraniteConfig as GraniteConfig

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
