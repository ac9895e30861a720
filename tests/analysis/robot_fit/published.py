"""The authors' data and Stan fits for the modified task, read in place."""

import numpy as np
import pandas as pd

from cuewave.analysis.robot_fit.models import MODELS
from cuewave.analysis.trials import read_exclusions, robot_trials
from tests.support.studies import SHARED_DATA

FOLDER = SHARED_DATA / "robot" / "modified"
DAYS = {1: 0, 2: 3, 3: 14}
STAN_NAMES = dict(
    zip(MODELS["M7"].parameters, ["b1", "b2", "b3", "b4", "a1", "a2", "c1"], strict=True)
)


def published_trials(*days):
    files = [FOLDER / f"day{day}" / "pgng.csv" for day in days]
    return robot_trials(*files, exclude=read_exclusions(FOLDER / "day0" / "reject.csv"))


def stan_fit(session):
    return FOLDER / f"day{DAYS[session]}" / "pgng_m7_summary.tsv"


def beside_stan(tables, session, path=None):
    """M7's group means beside the authors', their gap in posterior SDs, and people's agreement."""
    stan = pd.read_csv(path or stan_fit(session), sep="\t", index_col=0)
    group, people = (
        tables[name].query("model == 'M7' and session == @session", local_dict={"session": session})
        for name in ("group", "subjects")
    )
    means = stan["Mean"][stan.index.str.endswith("_mu")]
    rounding = 0.005 if np.allclose(means, means.round(2)) else 0.0005
    rows = {}
    for name, theirs in STAN_NAMES.items():
        ours, our_sd = group.set_index("parameter").loc[name, ["mean", "sd"]]
        mean, sd = stan.loc[f"{theirs}_mu", ["Mean", "StdDev"]]
        sd = sd or our_sd  # Theirs can round to 0.
        each = stan["Mean"][stan.index.str.startswith(f"{theirs}[")]
        rows[name] = {
            "ours": ours,
            "authors": mean,
            "gap_in_sd": max(abs(ours - mean) - rounding, 0) / sd,
            "people_r": np.corrcoef(people.sort_values("subject")[name], each)[0, 1],
        }
    return pd.DataFrame(rows).T
