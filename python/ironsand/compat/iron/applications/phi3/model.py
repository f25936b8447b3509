"""Phi4. As a program, it is `ironsand generate`."""

import sys

from iron.lm._families import Phi4 as Phi4
from iron.lm._families import Phi4Config as Phi4Config

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
