"""SmolLM3. As a program, it is `ironsand generate`."""

import sys

from iron.lm._families import SmolLM3 as SmolLM3
from iron.lm._families import SmolLM3Config as SmolLM3Config

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
