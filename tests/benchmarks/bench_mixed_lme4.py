"""The mixed model with predictors, with accuracy and of response times, beside R's lme4.

lme4 maximises a likelihood and has no priors, so expect close estimates, not equal ones.

    python -m tests.benchmarks.bench_mixed_lme4 [RSCRIPT]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from cuewave.analysis.gem_fit.mixed_report import fit_mixed
from cuewave.analysis.trials import gem_trials
from tests.analysis.gem_players import CORRELATION, EFFECTS, SDS, from_mixed_model, with_times

PEOPLE = 100


def run_lme4(rscript, trials):
    with tempfile.TemporaryDirectory() as folder:
        given, summary = Path(folder, "trials.csv"), Path(folder, "summary.csv")
        trials.to_csv(given, index=False)
        script = Path(__file__).with_name("mixed_lme4.R")
        subprocess.run([rscript, script, given, summary], check=True)
        return pd.read_csv(summary).set_index(["fit", "term"])


def as_in_lme4(tables):
    fixed = tables["group"][:8].assign(predictor="")
    rows = pd.concat([fixed, tables.get("effects")])
    names = (rows["parameter"] + ":" + rows["predictor"]).str.removeprefix("intercept:")
    return rows.set_index(names.str.removesuffix(":").replace("", "(Intercept)"))


def main(rscript="Rscript"):
    score, treated = np.random.default_rng(0).normal(size=PEOPLE), np.arange(PEOPLE) % 2
    shifts = np.outer(score, np.eye(8)[2] * 0.4) - np.outer(treated, np.eye(8)[1] * 0.5)
    table = with_times(from_mixed_model(PEOPLE, EFFECTS, SDS, CORRELATION, 1, shifts))
    people = pd.DataFrame({"subject": table["subject"].unique(), "score": score})
    people["group"] = np.where(treated, "treated", "control")
    asked = {
        "predictors": {"predictors": ["score", "group"], "people": people},
        "accuracy": {"model": "mixed-accuracy"},
        "times": {"model": "mixed-rt"},
    }
    lme4 = run_lme4(rscript, table.merge(people))
    for name, options in asked.items():
        results = fit_mixed(gem_trials(table), **options)
        ours = as_in_lme4(results.tables)
        theirs = lme4.loc[name].loc[ours.index]
        gap, widths = (ours["mean"] - theirs["estimate"]) / ours["sd"], ours["sd"] / theirs["se"]
        print(ours[["mean", "sd"]].join(theirs).assign(gap=gap).round(3).to_string())
        print(
            f"{name}: converged {results.converged}. Over {len(ours)} coefficients, means differ "
            f"by at most {gap.abs().max():.2f} posterior SD, and SDs are {widths.min():.2f} to "
            f"{widths.max():.2f} times lme4's standard errors.",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
