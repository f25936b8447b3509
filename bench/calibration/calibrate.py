"""Predicted against measured times, as the tables of docs/timing.md.

    ironsand run bench/calibration/calibrate.py [--shipped]

Each row is predicted with constants that were fitted without any row of its workload, on any chip.
Every fit begins at START, which is no result of a fit. `--shipped` fits nothing, and uses the
library's own constants, which have seen every row.
"""

import argparse
import csv
import itertools
import math
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rebuilt

import aie.iron as iron
from aie.iron.device import from_name

DEVICES = {"phoenix": "npu1", "hawk-point": "npu1", "krackan": "npu2"}
EVERY_CHIP = "all"
DISPATCH = "dispatch_nanoseconds"
START = {
    **{(chip, DISPATCH): 100e3 for chip in DEVICES},
    ("phoenix", "ddr_bytes_per_nanosecond"): 20.0,
    ("hawk-point", "ddr_bytes_per_nanosecond"): 20.0,
    ("krackan", "ddr_bytes_per_nanosecond"): 40.0,
    ("hawk-point", "gigahertz"): 1.6,
    (EVERY_CHIP, "ddr_run_bytes"): 16.0,
    (EVERY_CHIP, "task_nanoseconds"): 1000.0,
    (EVERY_CHIP, "kernel_factor"): 1.0,
}
#: A constant is its start times a whole power of its ratio, so that fits share most simulations.
RATIOS = {
    DISPATCH: 1.03,
    "ddr_bytes_per_nanosecond": 1.08,
    "gigahertz": 1.04,
    "ddr_run_bytes": 1.5,
    "task_nanoseconds": 1.2,
    "kernel_factor": 1.12,
}


def parse(text):
    parts = [int(part) if part.isdigit() else part for part in text.split("x")]
    return parts[0] if len(parts) == 1 else tuple(parts)


class Row:
    def __init__(self, fields):
        self.chip, self.workload = fields["chip"], fields["workload"]
        self.series = fields["series"]
        self.text = f"{fields['design']} {fields['arguments']}"
        self.measured = float(fields["microseconds"])
        pairs = (argument.split("=") for argument in fields["arguments"].split())
        arguments = {key: text if key in ("name", "kernel") else parse(text) for key, text in pairs}
        os.environ["IRONSAND_CHIP"] = self.chip
        iron.set_current_device(from_name(DEVICES[self.chip], n_cols=None))
        self.prediction = getattr(rebuilt, fields["design"])(**arguments)
        self.simulations = {}

    def predict(self, constants):
        own = {name: x for (chip, name), x in constants.items() if chip in (self.chip, EVERY_CHIP)}
        dispatch, own[DISPATCH] = own[DISPATCH], 0
        key = tuple(own.values())
        if key not in self.simulations:
            self.simulations[key] = self.prediction.with_constants(own)
        return (dispatch + self.simulations[key]) / 1000


def fit(rows, pool):
    """A search along each constant in turn, for the least sum of nearly absolute log errors."""

    def constants(powers):
        return {key: START[key] * RATIOS[key[1]] ** power for key, power in powers.items()}

    def loss(powers):
        values = constants(powers)
        ratios = pool.map(lambda row: row.predict(values) / row.measured, rows)
        return sum(math.hypot(math.log(ratio), 0.05) for ratio in ratios)

    powers = dict.fromkeys(START, 0)
    least = loss(powers)
    for step in (3, 1):
        before = math.inf
        while least < before:
            before = least
            for key, change in itertools.product(START, (step, -step)):
                while (
                    tried := loss(moved := {**powers, key: powers[key] + change})
                ) < least - 1e-3:
                    powers, least = moved, tried
    return constants(powers)


def print_table(header, lines):
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for line in lines:
        print("| " + " | ".join(map(str, line)) + " |")


def summary(name, rows, predicted):
    ratios = [predicted[row] / row.measured for row in rows]
    factors = [max(ratio, 1 / ratio) for ratio in ratios]
    median = statistics.median(abs(ratio - 1) for ratio in ratios)
    return name, len(rows), f"{median:.0%}", sum(x <= 2 for x in factors), f"{max(factors):.2f}"


def print_order(rows, predicted):
    pairs = [
        sorted(pair, key=lambda row: row.measured)
        for pair in itertools.combinations(rows, 2)
        if pair[0].series and (pair[0].chip, pair[0].series) == (pair[1].chip, pair[1].series)
    ]
    wrong = [(a, b) for a, b in pairs if predicted[a] >= predicted[b]]
    print(
        f"\n{len(pairs) - len(wrong)} of {len(pairs)} pairs of one series are in the right order."
    )
    for a, b in wrong:
        print(f"- {a.chip}: {a.text} took {a.measured:.0f} us, and {b.text} {b.measured:.0f} us")


def main():
    parser = argparse.ArgumentParser(description="Predicted against measured times.")
    parser.add_argument("--shipped", action="store_true", help="use the library's constants")
    options = parser.parse_args()
    with Path(__file__).with_name("measurements.csv").open() as file:
        rows = [Row(fields) for fields in csv.DictReader(file)]

    predicted = {row: float(row.prediction) / 1000 for row in rows}
    if not options.shipped:
        pool = ThreadPoolExecutor(os.cpu_count())
        fitted = [(*key, f"{value:.3g}") for key, value in fit(rows, pool).items()]
        print_table(("Chip", "Constant", "Fitted to all rows"), fitted)
        for workload in sorted({row.workload for row in rows}):
            constants = fit([row for row in rows if row.workload != workload], pool)
            predicted |= {row: row.predict(constants) for row in rows if row.workload == workload}

    groups = {"all": rows, "over 1 ms": [row for row in rows if row.measured > 1000]}
    groups |= {chip: [row for row in rows if row.chip == chip] for chip in DEVICES}
    print_table(
        ("Rows", "Count", "Median error", "Within a factor of 2", "Worst factor"),
        [summary(name, members, predicted) for name, members in groups.items()],
    )
    print_order(rows, predicted)
    print_table(
        ("Chip", "Rebuilt as", "Measured, us", "Predicted, us", "Error"),
        [
            (
                row.chip,
                row.text,
                f"{row.measured:.0f}",
                f"{us:.0f}",
                f"{us / row.measured - 1:+.0%}",
            )
            for row, us in predicted.items()
        ],
    )


if __name__ == "__main__":
    main()
