"""Large writes, and the longest that another person's save takes beside each.

    python -m tests.benchmarks.bench_bulk [--engine PostgreSQL] [--surveys] [JOB...]

The baseline is an earlier commit, which did each in one transaction. It is taken from git, and
runs first. Without a JOB, 3,500 sessions are imported, and both must store the same values. The
others are `large_people`, `long_list` and `large_study`, the last two with 10,000 people.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests.support import robot_files

BASELINE = "4e2681d"
ROOT = Path(__file__).parents[2]
_COLUMNS = """import json
from cuewave.store.schema import metadata
print(json.dumps({name: table.c.keys() for name, table in metadata.tables.items()}))"""


def python(tree, *arguments):
    environment = os.environ | {"PYTHONPATH": f"{tree / 'app'}{os.pathsep}{tree}"}
    command = [sys.executable, "-P", *map(str, arguments)]
    return subprocess.check_output(command, env=environment, cwd=tree, text=True)


def checked_out(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    (folder / "static" / "dist").symlink_to(ROOT / "static" / "dist")
    return folder


def write_files(folder, sessions, surveys):
    for name in ["trials", *["surveys"] * surveys]:
        frame = getattr(robot_files, name)(people=5)
        copies = (frame.assign(subject=frame.subject + str(n)) for n in range(sessions // 5))
        pd.concat(copies).to_csv(folder / f"{name}.csv", index=False)


def compare(trees, *arguments):
    tables, stored = {}, set()
    for label, tree in trees.items():
        printed = python(tree, Path(__file__).with_name("beside_saves.py"), *arguments)
        lines = [json.loads(line) for line in printed.splitlines()]
        stored |= {line["stored"] for line in lines if "stored" in line}
        tables[label] = pd.DataFrame(line for line in lines if "job" in line).set_index("job")
    print(pd.concat(tables, axis=1).round(1).to_string(), flush=True)
    assert len(stored) <= 1, "The two imports stored different values."


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("jobs", nargs="*", default=["imports"])
    parser.add_argument("--engine", default="SQLite", choices=["SQLite", "PostgreSQL"])
    parser.add_argument("--surveys", action="store_true", help="add them in a second import")
    parser.add_argument("--sessions", type=int, default=3500)
    options = parser.parse_args()
    print(f"{options.engine}; load average at the start {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as name:
        folder = checked_out(BASELINE, Path(name))
        if "imports" in options.jobs:
            write_files(folder, options.sessions, options.surveys)
        columns = python(folder, "-c", _COLUMNS)
        for job in options.jobs:
            compare({"baseline": folder, "now": ROOT}, options.engine, job, folder, columns)
