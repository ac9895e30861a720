"""The learning bias, alpha0 less alpha1, set against learners who have none.

The two estimates differ on average even when the true rates are equal, and in M4 a cue-response
bias widens the gap. So each person is replayed by their own M3, which has one rate, and refitted.
"""

import numpy as np
import pandas as pd

from cuewave.analysis import plots, readings
from cuewave.analysis.gem_fit.estimate import estimate
from cuewave.analysis.gem_fit.kernel import Runs
from cuewave.analysis.gem_fit.models import MODELS
from cuewave.analysis.gem_fit.summaries import mean_with_interval
from cuewave.analysis.page import Page
from cuewave.analysis.results import Progress
from cuewave.analysis.trials import SESSION

ONE_RATE, TWO_RATES = MODELS["M3"], (MODELS["M4"], MODELS["M5"])
_QUANTITIES = {"observed": "these people", "null": "one-rate learners", "excess": "the excess"}


def null_fits(runs: Runs, fits: pd.DataFrame, seed: int, progress: Progress) -> pd.DataFrame:
    """`fits` must hold M3."""
    parameters = ONE_RATE.full(fits[fits["model"] == ONE_RATE.name])
    replayed = runs.played_by(parameters, np.random.default_rng([seed, len(MODELS)]))
    return estimate(replayed, TWO_RATES, seed, progress, "Fitting learners with one rate")


def contrasts(fits: pd.DataFrame, nulls: pd.DataFrame) -> pd.DataFrame:
    """Mean gaps between the rates: `observed`, in the `null` replays, and the paired `excess`."""
    observed, null = (
        table.set_index(["model", *SESSION]).eval("alpha0 - alpha1") for table in (fits, nulls)
    )
    gaps = pd.DataFrame({"observed": observed, "null": null}).dropna()
    gaps["excess"] = gaps["observed"] - gaps["null"]
    return pd.DataFrame(
        {"session": session, "model": model, "quantity": name} | mean_with_interval(people[name])
        for (session, model), people in gaps.groupby(["session", "model"])
        for name in _QUANTITIES
    )


def direction(table: pd.DataFrame) -> int:
    """Of one session's learning bias, by M5. The replays overstate the estimator's own gap a
    little, so a finding must lie beyond both that and 0."""
    rows = table[table["model"] == "M5"].set_index("quantity")
    observed, excess = (readings.side(rows.loc[name]) for name in ("observed", "excess"))
    return observed if observed == excess else 0


def add_learning_bias(page: Page, when: str, tables: dict[str, pd.DataFrame]) -> None:
    table = tables["learning-bias"]
    gap = {(row["model"], row["quantity"]): row for _, row in table.iterrows()}
    m4, m5 = (
        "{}, against {} for one-rate learners: an excess of {}".format(
            *(readings.written(gap[model.name, name], "mean") for name in _QUANTITIES)
        )
        for model in TWO_RATES
    )
    conclusion = {
        1: "So people learn faster from congruent rewards than from other outcomes.",
        -1: "So people learn more slowly from congruent rewards than from other outcomes.",
        0: "That is inconclusive: a learning bias would put both the gap and the excess clearly "
        "on one side of 0.",
    }[direction(table)]
    reading = (
        "Mean α₀ less α₁, with 95% confidence intervals. The estimates differ even when the true "
        "rates are equal, so each person was replayed by their own M3, which has one rate, and "
        f"fitted again. In M4 the gap is {m4}. M4 mistakes a cue-response bias for a learning "
        f"bias, so go by M5, which has both. There the gap is {m5}. {conclusion}"
    )
    with page.figure(f"The two learning rates{when}", reading, 1.9, 5) as figure:
        axes = figure.subplots()
        plots.forest(axes, table["model"] + ", " + table["quantity"].map(_QUANTITIES), table)
        axes.set_xlabel("α₀ less α₁")
