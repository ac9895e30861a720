"""`cuewave restore --replace` beside `cuewave backup` of the same study, on both databases.

The restore includes its own backup of what it replaces. Each figure is the median of three.
Arguments are numbers of sessions.
"""

import os
import sys
from statistics import median

import pandas as pd
from sqlalchemy import func, select

from cuewave.store.sessions import StoredResponse
from tests.benchmarks.homes import ENGINES, empty_lab
from tests.benchmarks.population import populated_study
from tests.benchmarks.timings import SESSIONS, run_python


def responses(lab):
    with lab.db.read() as tx:
        return tx.scalar(select(func.count()).select_from(StoredResponse))


def timed(lab, line):
    """By the wall clock, and of the command's own processor time, which leaves out PostgreSQL's."""
    return run_python(lab, "-m", "cuewave", *line.split())


def measure(engine, sessions):
    with empty_lab(engine) as lab:
        populated_study(lab, sessions)
        stored = responses(lab)
        lab.db.engine.dispose()
        runs = []
        for _ in range(3):
            (lab.settings.home / "backup.sqlite").unlink(missing_ok=True)
            backing_up = timed(lab, "backup backup.sqlite")
            runs.append((*backing_up, *timed(lab, "restore backup.sqlite --replace")))
            assert responses(lab) == stored
        backup, backup_cpu, restore, restore_cpu = map(median, zip(*runs, strict=True))
        return {
            "database": engine,
            "sessions": sessions,
            "MB": (lab.settings.home / "backup.sqlite").stat().st_size / 1e6,
            "backup s": backup,
            "restore s": restore,
            "× backup": restore / backup,
            "ms a session": 1000 * restore / sessions,
            "backup CPU s": backup_cpu,
            "restore CPU s": restore_cpu,
        }


if __name__ == "__main__":
    print(f"Load average at the start {os.getloadavg()[0]:.1f}")
    sizes = [int(each) for each in sys.argv[1:]] or SESSIONS
    rows = [measure(engine, size) for engine in ENGINES for size in sizes]
    print(pd.DataFrame(rows).round(2).to_string(index=False))
