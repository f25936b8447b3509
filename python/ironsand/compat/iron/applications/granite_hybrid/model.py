"""GraniteHybrid. As a program, it is `ironsand generate`."""

import sys

from iron.lm._families import GraniteHybrid as GraniteHybrid
from iron.lm._families import GraniteHybridConfig as GraniteHybridConfig

if __name__ == "__main__":
    from ironsand._cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
