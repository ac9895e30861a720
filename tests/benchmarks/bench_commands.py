"""Each command as a user runs it, on a study of the papers' size and on one ten times that.

The baseline is the same interpreter doing nothing but loading the libraries that any command needs.
"""

import os
import subprocess
import sys
import time

import pandas as pd

from tests.benchmarks.homes import empty_lab
from tests.benchmarks.population import populated_study
from tests.support.servers import environment_for

SIZES = (350, 3500)
COMMANDS = (
    "--help",
    "study new other --preset robot-modified",
    "study pull study -o folder",
    "study push study folder",
    "study check study",
    "study launch study",
    "user add owner@example.org",
    "token new laptop",
    "export study participants -o participants.csv",
    "export study sessions -o sessions.csv",
    "export study surveys -o surveys.csv",
    "export study events -o events.csv",
    "export study payments -o payments.csv",
    "export study robot-trials -o trials.csv",
    "export study psych-ds -o shared.zip",
    "backup backup.sqlite",
    "restore backup.sqlite --replace",
    "report robot study -o report",
    "import other --trials trials.csv",
    "simulate other --participants {people}",
    "fit robot other --rehearsal --session 1 --no-draws -o fit",
)


def seconds(lab, *arguments):
    began = time.perf_counter()
    options = {"cwd": lab.settings.home, "env": os.environ | environment_for(lab.settings)}
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return time.perf_counter() - began


def measure(sessions):
    with empty_lab("SQLite") as lab:
        populated_study(lab, sessions)
        times = {
            "(loading libraries)": seconds(lab, "-c", "import sqlalchemy.orm, pydantic_settings")
        }
        for line in COMMANDS:
            times[line] = seconds(lab, "-m", "cuewave", *line.format(people=sessions // 10).split())
        return times


if __name__ == "__main__":
    print(f"Seconds; load average at the start {os.getloadavg()[0]:.1f}")
    print(
        pd.DataFrame({f"{size:,} sessions": measure(size) for size in SIZES}).round(2).to_string()
    )
