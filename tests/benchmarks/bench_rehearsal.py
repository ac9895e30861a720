"""How long a rehearsal takes, and how long it keeps a real participant's saves waiting.

    python -m tests.benchmarks.bench_rehearsal [--baseline CHECKOUT] [--engine SQLite] [CASE...]

A CASE is a preset and a number of people, such as gem:50. The baseline is a checkout of another
version. Unless one is given, it is taken from git: the release whose rehearsals took a transaction
for each call. `stored` is a hash of the simulated data, so equal ones are the same people.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import pandas as pd

from tests.benchmarks.bench_bulk import ROOT, checked_out, python
from tests.benchmarks.homes import ENGINES

BASELINE = "d1912c7"
CASES = ("robot-modified:200", "robot-standard:50", "gem:50")


def compare(trees, engine, case, *more):
    script = Path(__file__).with_name("rehearsing.py")
    found = {
        label: json.loads(python(tree, script, engine, *case.split(":"), *more))
        for label, tree in trees.items()
    }
    table = pd.DataFrame.from_dict(found, orient="index")
    table["times faster"] = table.seconds["baseline"] / table.seconds
    if "CPU" in table:
        table["by CPU"] = table.CPU["baseline"] / table.CPU
    print(f"\n{engine}, {case}", *more)
    print(table.round(2).to_string(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--engine", choices=ENGINES)
    options = parser.parse_args()
    print(f"Load average at the start {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        baseline = options.baseline or checked_out(BASELINE, Path(folder))
        trees = {"baseline": baseline.resolve(), "now": ROOT}
        for engine in [options.engine] if options.engine else ENGINES:
            for case in options.cases:
                compare(trees, engine, case)
            compare(trees, engine, "robot-modified:20", "beside-saves")
