"""The mixed model for 184 simulated people: its time, its recovery, and brms beside it.

brms (`apt install r-cran-brms r-cran-bh r-cran-rcppeigen`) takes minutes, so it runs only with
`--brms`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis.gem_fit.mixed import count, sample_mixed
from cuewave.analysis.trials import gem_trials
from tests.analysis.gem_players import CORRELATION, EFFECTS, SDS, from_mixed_model


def run_brms(trials):
    with tempfile.TemporaryDirectory() as folder:
        given, summary = Path(folder, "trials.csv"), Path(folder, "summary.csv")
        trials.to_csv(given, index=False)
        subprocess.run(["Rscript", Path(__file__).with_name("mixed.R"), given, summary], check=True)
        theirs = pd.read_csv(summary)
    names = theirs["variable"].str.lower().str.replace(r"^b_|_subject_", "", regex=True)
    return theirs.set_index(names)


def compare(ours, cpu, theirs):
    theirs = theirs.loc[ours.index]
    gap = (ours["mean"] - theirs["mean"]).abs()
    error = theirs["sd"] * np.sqrt(1 / ours["ess"] + 1 / theirs["ess_bulk"])
    widths = ours["sd"] / theirs["sd"]
    seconds, ess = theirs["seconds"].iloc[0], theirs["ess_bulk"].min()
    print(f"brms: {seconds:.0f} s of sampling on one core, smallest ESS {ess:.0f}, ", end="")
    print(f"largest R-hat {theirs['rhat'].max():.3f}")
    print(f"Over all {len(ours)} group parameters:")
    print(f"  means differ by at most {(gap / theirs['sd']).max():.2f} posterior SD,")
    print(f"  and at most {(gap / error).max():.1f} Monte Carlo standard errors;")
    print(f"  our posterior SDs are {widths.min():.2f} to {widths.max():.2f} times theirs.")
    rate = ours["ess"].min() / cpu
    print(f"Smallest ESS a second of one core: {rate:.0f} against {ess / seconds:.2f} ", end="")
    print(f"({rate / (ess / seconds):.0f} times)")


def main():
    trials = from_mixed_model(184, EFFECTS, SDS, CORRELATION, seed=1)
    counts = count(gem_trials(trials).scored)
    density = counts.density
    density(np.zeros(density.dimension))
    wall, cpu = time.perf_counter(), time.process_time()
    fit = sample_mixed(counts)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    ours = fit.group().set_index("parameter")
    print(f"cuewave: {wall:.1f} s ({cpu:.1f} s of CPU; the target is 120 s).")
    print(fit.posterior.sampling.verdict())
    truth = np.concatenate([EFFECTS, SDS, CORRELATION[np.tril_indices(8, -1)]])
    covered = ((ours["lower"] <= truth) & (truth <= ours["upper"])).sum()
    print(f"{covered} of {len(truth)} true values lie in their 95% HDIs.", flush=True)
    if "--brms" in sys.argv:
        compare(ours, cpu, run_brms(trials))
    else:
        print("Add --brms to run the baseline, which takes minutes.")


if __name__ == "__main__":
    main()
