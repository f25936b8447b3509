"""As a script: prints the cycles between `event0` and `event1` in a trace's JSON file."""

import argparse

from aie.utils.trace.utils import print_cycles_summary

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", required=True, help="what parse.py wrote")
    print_cycles_summary(parser.parse_args().input)
