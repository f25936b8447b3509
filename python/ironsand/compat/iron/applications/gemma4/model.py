"""Gemma4. As a program, it is `ironsand generate`."""

import sys

from iron.lm._families import Gemma4 as Gemma4
from iron.lm._families import Gemma4Config as Gemma4Config

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
