"""Llama. As a program, it is `ironsand generate`."""

import sys

from ._llama import Llama as Llama
from ._llama import LlamaConfig as LlamaConfig

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
