"""Llama. As a program, it is `ironsand generate`."""

import sys

from iron.lm._families import Llama as Llama
from iron.lm._families import LlamaConfig as LlamaConfig

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
