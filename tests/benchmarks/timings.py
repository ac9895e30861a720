"""Wall and CPU time at two sizes, side by side."""

import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tests.support.servers import environment_for

SESSIONS = (350, 3500)
SCALES = (1, 10)


class Took(NamedTuple):
    wall: float
    cpu: float


def run_python(lab, *arguments):
    """In the lab's home. The CPU time is that of the process and its children."""
    options = {"cwd": lab.settings.home, "env": os.environ | environment_for(lab.settings)}
    began, used = time.perf_counter(), _used_by_children()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    # These find fault, rightly, with a server without an address and a draft without a pilot.
    is_verdict = "mending." in done.stderr or "is not ready to launch" in done.stderr
    assert done.returncode == 0 or is_verdict, (arguments, done.stdout + done.stderr)
    return Took(time.perf_counter() - began, _used_by_children() - used)


def _used_by_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cpu_seconds(pid):
    """Of a running process and all its descendants, living or not. Linux only."""
    with suppress(OSError):
        # What `clock_getcpuclockid` gives. It counts nanoseconds, where /proc counts hundredths.
        own = time.clock_gettime(~pid << 3 | 2)
        ended = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
        lists = Path(f"/proc/{pid}").glob("task/*/children")
        living = sum(cpu_seconds(int(each)) for path in lists for each in path.read_text().split())
        return own + sum(map(int, ended)) / os.sysconf("SC_CLK_TCK") + living
    return 0


def print_comparison(heading, by_size, *, in_ms=False):
    """`by_size` has each size's times by name, of which the first is the baseline."""
    frames = {
        size: pd.DataFrame.from_dict(times, orient="index", columns=["wall", "CPU"])
        for size, times in by_size.items()
    }
    small, *_, large = (frame["CPU"] for frame in frames.values())
    table = pd.concat(frames, axis=1) * (1000 if in_ms else 1)
    table = table.round().astype(int) if in_ms else table.round(2)
    table["CPU grows", "×"] = (large / small).round(1)
    unit = "milliseconds" if in_ms else "seconds"
    print(f"\n{heading}, in {unit}. The load average is now {os.getloadavg()[0]:.1f}.")
    print(table.to_string(), flush=True)


def check_covered(what, existing, timed, elsewhere):
    """`elsewhere` says of each that is not timed here where it is, or why not."""
    print(f"\n{what} that are not timed here:")
    for name, where in elsewhere.items():
        print(f"  {name}: {where}")
    assert not (missing := existing - timed - elsewhere.keys()), f"Not timed: {sorted(missing)}"
    assert not (gone := elsewhere.keys() - existing), f"No longer there: {sorted(gone)}"
