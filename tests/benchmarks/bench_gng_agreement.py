"""m1 to m4 on hBayesDM's example data, beside hBayesDM's own Stan programs in CmdStan.

HBAYESDM names a clone of https://github.com/CCS-Lab/hBayesDM (1.3.1), of which nothing is kept
here. See `cmdstan` for CMDSTAN. Every group value, sigma and person's value is compared.
"""

import argparse
import os
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis.convergence import diagnose
from cuewave.analysis.gng_fit import fit_gng, gng_trials
from cuewave.analysis.nuts import Budget
from cuewave.analysis.robot_fit.choosing import CLASSIC
from tests.benchmarks.cmdstan import stan_chain

CHAINS, WARMUP, LIMIT = 2, 500, 0.15


def modernised(program):
    """In today's syntax for arrays, and with only the group values as generated quantities."""
    model, generated = program.split("generated quantities")
    model = re.sub(r"\b((?:int|real)(?:<.*>)?) +(\w+)(\[.*\]);", r"array\3 \1 \2;", model)
    group = [line for line in generated.splitlines() if "mu_" in line]
    return "\n".join([re.sub("#include.*", "", model), "generated quantities {", *group, "}"])


def stan(commons, folder, model, draws):
    table = pd.read_csv(commons / "extdata/gng_exampleData.txt", sep="\t")
    people = table.groupby("subjID")
    data = {"N": people.ngroups, "T": int(people.size().max()), "Tsubj": people.size().tolist()}
    for theirs, column in (("cue", "cue"), ("pressed", "keyPressed"), ("outcome", "outcome")):
        data[theirs] = people[column].agg(list).tolist()
    program = modernised((commons / f"stan_files/gng_{model}.stan").read_text())
    return [
        stan_chain(folder, model, program, data, n + 1, WARMUP, draws, "adapt delta=0.9")[0][
            WARMUP:
        ]
        for n in range(CHAINS)
    ]


def ours(commons, model, draws):
    """By the names of Stan's columns."""
    trials = gng_trials(commons / "extdata/gng_exampleData.txt")
    fit = fit_gng(trials, models=model, save_draws=False, budget=Budget(draws=draws))
    group, spread, people = (fit.tables[n] for n in ("group", "spread", "subject-estimates"))
    names = [
        *("mu_" + group["parameter"]),
        *(f"sigma.{place + 1}" for place in range(len(spread))),
        *(people["parameter"] + "." + people["subject"]),
    ]
    return pd.concat([group, spread, people]).set_axis(names)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=3000)
    parser.add_argument("--keep", type=Path, help="a folder for Stan's chains, to resume from")
    given = parser.parse_args()
    if not {"CMDSTAN", "HBAYESDM"} <= os.environ.keys():
        print("Skipped: CMDSTAN and HBAYESDM must both be set.")
        return
    commons, rows = Path(os.environ["HBAYESDM"]) / "commons", {}
    with tempfile.TemporaryDirectory() as scratch:
        (folder := given.keep or Path(scratch)).mkdir(exist_ok=True)
        for model in CLASSIC:
            chains, mine = (
                stan(commons, folder, model, given.draws),
                ours(commons, model, given.draws),
            )
            theirs = np.stack([chain[mine.index] for chain in chains])
            sd = theirs.std(axis=(0, 1))
            gap = (mine["mean"] - theirs.mean(axis=(0, 1))).abs() / sd
            rows[model] = {
                "quantities": len(gap),
                "largest gap, SD": round(gap.max(), 3),
                "in": gap.idxmax(),
                "SD ratios": f"{(mine['sd'] / sd).min():.2f} to {(mine['sd'] / sd).max():.2f}",
                "least ESS, ours": round(mine["ess"].min()),
                "Stan's": round(diagnose(theirs)["ess"].min()),
            }
    print(table := pd.DataFrame(rows).T)
    if table["largest gap, SD"].max() > LIMIT:
        raise SystemExit(f"A gap is over {LIMIT} posterior SD.")


if __name__ == "__main__":
    main()
