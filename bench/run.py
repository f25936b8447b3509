"""Runs the suites in bench/suites. Each is a module with a function `run(bench)`."""

import argparse
import importlib
import os
from pathlib import Path

from chart import draw
from harness import Bench

HERE = Path(__file__).parent


def main() -> None:
    suites = sorted(path.stem for path in (HERE / "suites").glob("[!_]*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"default: {' '.join(suites)}")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--build", type=Path, default=HERE.parent / "build" / "release")
    options = parser.parse_args()

    # Before any library loads: everyone gets the same threads, and OpenBLAS its best kernel.
    for variable in ("IRONSAND_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = str(options.threads)
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)

    bench = Bench(options.threads, options.build / "bench")
    bench.measure_limits()
    for name in options.suites or suites:
        print(f"== {name}, on {options.threads} threads", flush=True)
        importlib.import_module(f"suites.{name}").run(bench)
    options.build.mkdir(parents=True, exist_ok=True)
    bench.save(options.build / "bench.json")
    draw(bench.rows, options.build / "bench.svg")
    missed = sum(row.met is False for row in bench.rows)
    print(
        f"{len(bench.rows)} rows, {missed} missed; see bench.json and bench.svg in {options.build}"
    )


if __name__ == "__main__":
    main()
