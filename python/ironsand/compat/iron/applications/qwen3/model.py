"""Qwen3. As a program, it is `ironsand generate`."""

import sys

from iron.lm._families import Qwen3 as Qwen3
from iron.lm._families import Qwen3Config as Qwen3Config

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
