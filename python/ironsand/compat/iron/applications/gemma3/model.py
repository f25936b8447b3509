"""Gemma3. As a program, it is `ironsand generate`."""

import sys

from iron.lm._families import Gemma3 as Gemma3
from iron.lm._families import Gemma3Config as Gemma3Config

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
