"""Qwen2. As a program, it is `ironsand generate`."""

import sys

from iron.lm._families import Qwen2 as Qwen2
from iron.lm._families import Qwen2Config as Qwen2Config

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
