"""`cuewave report robot` on the three published days, beside its statistics done with SciPy.

The baseline reads the files and resamples, so cuewave's functions are timed on that work too.
The whole command adds start-up, figures and further analyses. A simulated study shows its growth.
"""

import resource
import subprocess
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from cuewave.analysis.resampling import Resampler
from cuewave.analysis.robot_report import measures
from cuewave.analysis.trials import read_exclusions, robot_trials
from tests.analysis.robot_players import study_of
from tests.support.studies import SHARED_DATA

DAYS = [SHARED_DATA / "robot" / "modified" / f"day{day}" for day in (0, 3, 14)]
DRAWS = 5000


def time_command(label, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "cuewave", "report", "robot", *arguments, "-o", folder]
        before, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - wall
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{label}: {wall:.1f} s ({cpu:.1f} s of CPU), {after.ru_maxrss / 1024:.0f} MB")


def measures_of(trials):
    go, win = trials["action"] == "go", trials["valence"] == "win"
    before = trials.groupby(["subject", "session", "stimulus"])["sham"].shift()
    truthful = (before == 0).where(before.notna())
    keys = [trials["subject"], trials["session"]]
    found = [trials["accuracy"].groupby(keys).mean() - 0.5]
    for side in (go, win, go == win, truthful):
        means = trials["accuracy"].groupby([*keys, side]).mean().unstack()
        found.append(means[True] - means[False])
    return [measure.unstack() for measure in found]


def spearman(a, b, axis):
    return stats.pearsonr(stats.rankdata(a, axis=axis), stats.rankdata(b, axis=axis), axis=axis)[0]


def with_scipy():
    def interval(statistic, *samples):
        stats.bootstrap(samples, statistic, n_resamples=DRAWS, paired=True, method="percentile")

    trials = pd.concat([pd.read_csv(day / "pgng.csv") for day in DAYS], ignore_index=True)
    kept = pd.read_csv(DAYS[0] / "reject.csv").query("reject == 0")["subject"]
    trials = trials[trials["subject"].isin(kept)]
    for _, cell in trials.groupby(["session", "robot", "exposure"]):
        interval(np.mean, cell.groupby("subject")["choice"].mean())
    for _, cell in trials.groupby(["session", "robot"]):
        interval(np.median, cell.groupby("subject")["rt"].median().dropna())
    halves = [measures_of(trials[trials["runsheet"].str.endswith(sheet)]) for sheet in "ab"]
    rng = np.random.default_rng(0)
    for wide, *half in zip(measures_of(trials), *halves, strict=True):
        for session in wide:
            values = wide[session].dropna()
            interval(np.median, values)
            stats.permutation_test(
                [values], np.median, permutation_type="samples", n_resamples=DRAWS
            )
            interval(spearman, *pd.concat([h[session] for h in half], axis=1).dropna().to_numpy().T)
        shuffled = rng.permuted(np.tile(wide, (DRAWS, 1, 1)), axis=2)
        for a, b in combinations(range(3), 2):
            np.nanmedian(shuffled[..., a] - shuffled[..., b], axis=1)
            first, second = wide.iloc[:, [a, b]].dropna().to_numpy().T
            interval(np.median, second - first)
            interval(spearman, first, second)


def with_cuewave():
    rejected = read_exclusions(DAYS[0] / "reject.csv")
    trials = robot_trials(*(day / "pgng.csv" for day in DAYS), exclude=rejected)
    scores, resampler = measures.robot_measures(trials), Resampler(np.random.default_rng(0))
    scored = trials.scored
    resampler.means(scored.groupby(["session", "robot", "exposure", "subject"])["choice"].mean())
    measures.response_times(scored, resampler)
    measures.within_sessions(scores, resampler)
    measures.between_sessions(scores, measures.MEASURES, resampler)
    measures.reliability(trials, scores, resampler)


def cpu_of(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def main():
    if SHARED_DATA.is_dir():
        options = [part for day in DAYS for part in ("--surveys", day / "surveys.csv")]
        options += ["--exclude", DAYS[0] / "reject.csv"]
        files = [day / "pgng.csv" for day in DAYS]
        time_command("cuewave, published days (the target is 10 s)", *files, *options)
        ours, theirs = cpu_of(with_cuewave), cpu_of(with_scipy)
        print(f"Reading and resampling alone: {ours:.1f} s of CPU against SciPy's ", end="")
        print(f"{theirs:.1f} s ({theirs / ours:.1f} times)")
    else:
        print("The published data are not in ../shared/data, so only simulated data are timed.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trials.csv")
        study_of(1000, (1, 2, 3), rounds=60).to_csv(path, index=False)
        time_command("cuewave, 1,000 people in 3 sessions (720,000 trials)", path)


if __name__ == "__main__":
    main()
