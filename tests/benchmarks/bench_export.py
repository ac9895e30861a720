"""robot-trials by command and by endpoint, beside psiTurk's export of the same 240,000 trials.
Arguments, if any, are the numbers of sessions to try."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import httpx
import pandas as pd

from cuewave.exports.catalogue import STANDING, WHOSE
from cuewave.operations import accounts
from tests.benchmarks import psiturk
from tests.benchmarks.homes import ENGINES, empty_lab
from tests.benchmarks.population import populated_study
from tests.support.servers import Gunicorn, environment_for

TRIALS = 240
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def time_command(label, command, runs, **options):
    measure = [sys.executable, "-c", _MEASURE, *command]
    outputs = (subprocess.check_output(measure, **options) for _ in range(runs))
    seconds, cpu, megabytes = sorted([*map(float, each.split())] for each in outputs)[runs // 2]
    print(f"  {label:<9}{seconds:6.2f} s  ({cpu:.2f} s of CPU)  peak {megabytes:.0f} MB")
    return seconds


def time_endpoint(lab, file, runs):
    headers = {"Authorization": f"Bearer {accounts.new_token(lab, f'bench {time.time()}')}"}

    def download(web):
        start = time.perf_counter()
        with web.stream("GET", "/api/studies/study/robot-trials.csv") as reply:
            received = sum(map(len, reply.iter_raw()))
        assert received == file.stat().st_size
        return time.perf_counter() - start

    with Gunicorn(lab.settings, "--workers", "1") as server:
        with httpx.Client(
            base_url=server.url, headers=headers, trust_env=False, timeout=600
        ) as web:
            seconds = sorted(download(web) for _ in range(runs))[runs // 2]
        pid = server.process.pid
        worker = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
        peak = Path(f"/proc/{worker}/status").read_text().partition("VmHWM:")[2].split()[0]
    print(f"  endpoint {seconds:6.2f} s  worker's peak {int(peak) / 1024:.0f} MB")
    return seconds


def measure(lab, sessions, file):
    runs = 5 if sessions <= 1000 else 1
    command = [sys.executable, "-m", "cuewave", "export", "study", "robot-trials", "-o", file]
    by_command = time_command(
        "command", command, runs, env=os.environ | environment_for(lab.settings)
    )
    with file.open() as written:
        assert sum(1 for _ in written) == sessions * TRIALS + 1
    return by_command, time_endpoint(lab, file, runs)


def time_psiturk(folder, sessions, file):
    """Each of its trials holds the fields of ours, less those that say whose it is."""
    row = pd.read_csv(file, nrows=1).drop(columns=[each.name for each in (*WHOSE, *STANDING)])
    [record] = json.loads(row.to_json(orient="records"))
    project = psiturk.Project(folder, sessions, psiturk.session_data(TRIALS, record))
    return time_command("psiTurk", project.export_command, 3, **project.options)


if __name__ == "__main__":
    baseline = None
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "trials.csv"
        for engine, sessions in product(ENGINES, map(int, sys.argv[1:] or (1000, 10_000))):
            with empty_lab(engine) as lab:
                populated_study(lab, sessions)
                print(f"{engine}, {sessions * TRIALS:,} trials (load {os.getloadavg()[0]:.1f})")
                by_command, by_endpoint = measure(lab, sessions, file)
            if sessions == 1000:
                baseline = baseline or time_psiturk(folder, sessions, file)
                ratios = f"{baseline / by_command:.1f} by command, {baseline / by_endpoint:.1f}"
                print(f"  Times as fast as psiTurk: {ratios} by endpoint")
