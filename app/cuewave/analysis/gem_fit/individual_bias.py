"""Whether people's reward effects differ by more than learning alone makes them.

A learner without any bias can settle on the wrong response to one gem by luck, which the mixed
model takes for that person's reward effect. But each gem is learned apart from the others, so luck
with the two go gems says nothing of luck with the two no-go gems. A bias moves both pairs alike.
"""

import pandas as pd

from cuewave.analysis import plots, readings
from cuewave.analysis.gem_fit.mixed import Counts
from cuewave.analysis.page import Page
from cuewave.analysis.resampling import Resampler


def reward_effects(counts: Counts) -> pd.DataFrame:
    """Each person's go rate for immediate less delayed rewards, on `go` and on `no-go` trials."""
    goes, trials = (t.groupby(["reward", "action"]).sum() for t in (counts.sums, counts.trials))
    rates = goes / trials
    return pd.DataFrame(rates.loc["immediate"] - rates.loc["delayed"]).T.dropna()


def agreement(effects: pd.DataFrame, resampler: Resampler) -> dict[str, float]:
    """Spearman's rho between the two, tested by flipping the sign of each person's share in it."""
    ranks = effects.round(9).rank()
    shares = (ranks - ranks.mean()).prod(axis=1).to_numpy()
    link = resampler.correlation(effects["go"].to_numpy(), effects["no-go"].to_numpy())
    return link | {"p": resampler.mean_test(shares)["p"]}


def add_agreement(page: Page, when: str, effects: pd.DataFrame, link: dict[str, float]) -> None:
    conclusion = (
        "So people’s reward effects differ by more than those of learners without a bias."
        if readings.side(link) > 0
        else "That is inconclusive: these data don’t show that people differ in their bias."
    )
    reading = (
        "Each dot is a person’s go rate for immediate less delayed rewards. Luck in learning "
        "scatters these widely, but separately for go and no-go trials, whereas a bias moves both "
        f"the same way. Spearman’s ρ between them is {readings.written(link, 'rho')}. {conclusion}"
    )
    with page.figure(f"Bias or luck{when}", reading, 2.6, 3) as figure:
        axes = figure.subplots()
        plots.agreement(axes, *(100 * effects[["go", "no-go"]].to_numpy().T))
        axes.set(xlabel="On go trials (points)", ylabel="On no-go trials (points)")
