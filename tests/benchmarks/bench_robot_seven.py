"""All seven models on three days, with LOO and reliability: time, memory and disk.

Runs `cuewave fit robot --model all --reliability` on the published data, in this checkout and then
in the `--baseline` checkout. Each first makes a tiny fit, so that compilation is not timed. With
`--people`, each instead recovers M7 for samples of those sizes, which shows how memory grows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from tests.analysis.robot_fit.published import DAYS, FOLDER

CHECKOUT = Path(__file__).parents[2]
FILES = [FOLDER / f"day{day}" / "pgng.csv" for day in DAYS.values()]
EXCLUDED = ["--exclude", FOLDER / "day0" / "reject.csv"]
SEVEN = ["fit", "robot", *FILES, *EXCLUDED, "--model", "all", "--reliability"]
TINY = ["fit", "robot", FILES[0], "--model", "M1", "--warmup", 20, "--max-draws", 20]


def measure(checkout, arguments, output):
    """One command in a process of its own, whose peak memory is therefore the command's."""
    command = [sys.executable, "-m", "cuewave", *map(str, [*arguments, "-o", output])]
    environment = os.environ | {"PYTHONPATH": str(checkout / "app")}
    wall = time.perf_counter()
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen(command, env=environment, stdout=said, stderr=said)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if not (output / "diagnostics.csv").exists():
            said.seek(0)
            raise SystemExit(said.read())
    fits = pd.read_csv(output / "diagnostics.csv")
    return {
        "wall s": time.perf_counter() - wall,
        "CPU s": used.ru_utime + used.ru_stime,
        "memory GB": used.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024),
        "draws GB": sum(path.stat().st_size for path in output.glob("*.nc")) / 1e9,
        "fits": len(fits),
        "converged": fits["converged"].sum(),
        "draws a chain": fits["draws"].mean(),
        "median smallest ESS": fits["min_ess"].median(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="another checkout of cuewave")
    parser.add_argument("--people", type=int, nargs="+")
    parser.add_argument("--seed", default=0)
    parser.add_argument("-o", "--output", type=Path, help="a new folder that keeps the results")
    options = parser.parse_args()
    if not FOLDER.is_dir():
        print("Skipped: the published data are not in ../shared/data.")
        return
    checkouts = {"this": CHECKOUT} | ({"baseline": options.baseline} if options.baseline else {})
    if not all((each / "app" / "cuewave").is_dir() for each in checkouts.values()):
        parser.error(f"{options.baseline} is not a checkout of cuewave.")
    recover = ["recover", "robot", FILES[0], "--participants"]
    jobs = {f"{n}-people": [*recover, n] for n in options.people or ()} or {"seven": SEVEN}
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, checkout in checkouts.items():
            measure(checkout, TINY, Path(scratch) / name)
            for job, arguments in jobs.items():
                output = (options.output or Path(scratch)) / f"{name}-{job}"
                rows[name, job] = measure(checkout, [*arguments, "--seed", options.seed], output)
    table = pd.DataFrame(rows).T
    print(table.round(2).to_string())
    if options.baseline:
        shares = (table.loc["this"] / table.loc["baseline"])[["wall s", "CPU s", "memory GB"]]
        print(f"\nAs a share of the baseline's:\n{shares.round(2).to_string()}")
    sys.exit(not table["converged"].equals(table["fits"]))


if __name__ == "__main__":
    main()
