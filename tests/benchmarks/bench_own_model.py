"""An own model (the classic task's m4, 100 people): effective draws a CPU second, beside CmdStan.

Both run 2 chains of 500 + 500 draws. The measure is the smallest bulk ESS of the six group
means and six sigmas. Our time includes JAX's compilation, the checks of the model, the pilot run
and the diagnostics; Stan's compilation is left out. See `cmdstan` for the baseline.
"""

import argparse
import os
import tempfile
from pathlib import Path

import jax
import numpy as np
import pandas as pd

from cuewave.analysis.convergence import diagnose
from cuewave.analysis.gng_fit import gng_trials
from cuewave.analysis.nuts import Budget
from cuewave.analysis.own_models import load_model
from cuewave.analysis.results import no_progress
from cuewave.analysis.robot_fit.choosing import CLASSIC
from cuewave.analysis.robot_fit.hierarchy import fit_model
from cuewave.analysis.robot_fit.lanes import Lanes
from tests.analysis.gng_players import gng_table
from tests.benchmarks.cmdstan import cpu_seconds, stan_chain

CHAINS, SEEDS, DATA_SEED = 2, 3, 2013


def figures(group, gradients, cpu):
    ess = diagnose(group)["ess"].min()
    per_gradient = 1e6 * cpu / gradients
    return {"CPU s": cpu, "µs a gradient": per_gradient, "ESS": ess, "ESS a CPU second": ess / cpu}


def ours(table, budget, seed):
    jax.clear_caches()
    before, lanes = cpu_seconds(), Lanes.of(gng_trials(table).frame)
    model = load_model(CLASSIC["m4"])
    posterior = fit_model(model, lanes, budget, seed, no_progress, "").posterior
    return posterior.draws[..., :12], posterior.sampling.gradients, cpu_seconds() - before


def stan(table, folder, draws):
    table = table.sort_values(["subjID", "cue", "trialNum"]).assign(row=range(1, len(table) + 1))
    cues = table.groupby(["subjID", "cue"])["row"].agg(["first", "last"]).reset_index()
    data = {"people": table["subjID"].nunique(), "trials": len(table), "cues": len(cues)}
    data |= cues.rename(columns={"subjID": "person"}).drop(columns="cue").to_dict("list")
    data |= {"go": table["keyPressed"].tolist(), "outcome": table["outcome"].tolist()}
    program, name = Path(__file__).with_name("gng_m4.stan").read_text(), f"m4_{data['people']}"
    runs = [stan_chain(folder, name, program, data, n + 1, draws, draws) for n in range(CHAINS)]
    group = np.stack([chain.filter(regex=r"^(mu|sigma)\.")[draws:] for chain, _ in runs])
    return group, sum(chain["n_leapfrog__"].sum() for chain, _ in runs), sum(t for _, t in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--people", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="a folder for Stan's chains, to resume from")
    given = parser.parse_args()
    table, draws = gng_table(given.people, seed=DATA_SEED), given.draws
    runs = [ours(table, Budget(CHAINS, draws, draws, draws), seed) for seed in range(SEEDS)]
    rows = {f"cuewave, seed {seed}": figures(*run) for seed, run in enumerate(runs)}
    median = pd.DataFrame(rows).median(axis=1)["ESS a CPU second"]
    if "CMDSTAN" not in os.environ:
        print(pd.DataFrame(rows).T.round(2), "\nCMDSTAN is not set, so there is no baseline.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        (folder := given.keep or Path(scratch)).mkdir(exist_ok=True)
        theirs = stan(table, folder, draws)
    rows["CmdStan"] = figures(*theirs)
    print(pd.DataFrame(rows).T.round(2))
    print(
        f"The median seed gives {median / rows['CmdStan']['ESS a CPU second']:.1f} times CmdStan's."
    )
    gap = np.mean([run[0] for run in runs], axis=(0, 1, 2)) - theirs[0].mean(axis=(0, 1))
    print(f"Means differ by at most {np.abs(gap / theirs[0].std(axis=(0, 1))).max():.2f} SD.")


if __name__ == "__main__":
    main()
