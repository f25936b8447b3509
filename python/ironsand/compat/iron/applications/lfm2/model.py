"""Lfm2. As a program, it is `ironsand generate`."""

import sys

from iron.lm._families import Lfm2 as Lfm2
from iron.lm._families import Lfm2Config as Lfm2Config

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
