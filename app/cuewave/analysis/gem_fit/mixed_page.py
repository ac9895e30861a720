"""The sections of the mixed model's report."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import INK
from cuewave.analysis.gem_fit.mixed import MixedFit
from cuewave.analysis.gem_report import moderation
from cuewave.analysis.gem_report.choices import LINES, draw_blocks
from cuewave.analysis.page import Page, listed, number, with_interval
from cuewave.analysis.posterior import summarise

ACCURACY = "accuracy"
_OF_TIMES = {
    "reward": (
        "So people were slower for the immediate reward.",
        "So people were faster for the immediate reward.",
    ),
    "action:reward": (
        "So the immediate reward slows correct presses more, or speeds them less, than errors.",
        "So the immediate reward speeds correct presses more, or slows them less, than errors.",
    ),
    "reward:block": (
        "So presses for the immediate reward grew slower than those for the delayed.",
        "So presses for the immediate reward grew faster than those for the delayed.",
    ),
    "block": ("So people slowed down.", "So people sped up."),
}


def label(term: str) -> str:
    return term[0].upper() + term[1:].replace(":", " × ")


def add_fixed_effects(
    page: Page, when: str, fit: MixedFit, group: pd.DataFrame, contrasts: pd.DataFrame
) -> None:
    page.section(f"Average effects{when}")
    fixed = group[: len(fit.terms)].set_index("parameter")
    tails = _tails(fixed.drop("reward").rename(lambda term: label(term).lower()))
    conclusion = readings.verdict(
        fixed.loc["reward"],
        "So on average people have that bias.",
        "So on average people have the opposite bias.",
    )
    reading = (
        "Posterior means and HDIs. A reward effect above 0 would be the intertemporal "
        f"Pavlovian bias. Here it is {readings.written(fixed.loc['reward'], 'mean')}. {conclusion} "
    ) + readings.findings("Other terms that differ from 0, by their posterior’s tails", tails)
    with page.figure(f"Fixed effects{when}", reading, 2.2, 5) as figure:
        axes = figure.subplots()
        plots.forest(axes, map(label, fit.terms), fixed)
        axes.set_xlabel("Log odds of pressing")
    _add_table(page, "Fixed effects", fixed.reset_index())
    note = "P(go) is turned back from log odds for the typical person. It is not a raw proportion."
    _add_table(page, "Marginal means and simple effects", contrasts, note)


def add_time_effects(
    page: Page, when: str, fit: MixedFit, group: pd.DataFrame, contrasts: pd.DataFrame
) -> None:
    page.section(f"Average effects{when}")
    terms = len(fit.terms)
    fixed = group[:terms].set_index("parameter")
    asked = fixed.loc[[term for term in _OF_TIMES if term in fixed.index]]
    clear = readings.clear_of_chance(_tails(asked))
    sentences = [f"Posterior means and HDIs. Of these terms, one counts at {readings.CORRECTED}."]
    for term, row in asked.iterrows():
        sentences.append(f"{label(str(term))}: {readings.written(row, 'mean', 1, unit='ms')}.")
        if clear[str(term)]:
            sentences.append(readings.verdict(row, *_OF_TIMES[str(term)]))
    if not clear.all():
        unclear = listed(label(term).lower() for term in clear.index[~clear])
        sentences.append(f"Inconclusive, which does not rule an effect out: {unclear}.")
    with page.figure(f"Fixed effects{when}", " ".join(sentences), 2.2, 5) as figure:
        axes = figure.subplots()
        plots.forest(axes, map(label, fit.terms[1:]), fixed[1:])
        axes.set_xlabel("Response time (ms)")
    _add_table(page, "Fixed effects, ms", fixed.reset_index(), digits=1)
    note = "Presses on go trials are correct, and those on no-go trials are errors."
    _add_table(page, "Marginal means and simple effects, ms", contrasts, note, 1)
    sds = pd.concat([group[terms : 2 * terms], group[-1:]])
    sds["parameter"] = [*fit.terms, "residual, between presses"]
    _add_table(page, "SDs between people, ms", sds, digits=1)


def add_moderation(page: Page, when: str, fit: MixedFit) -> None:
    page.section(f"Does accuracy moderate the bias{when}?")
    coding, reward = fit.counts.coding, fit.terms.index("reward")
    place = list(coding.terms["predictor"]).index(ACCURACY)
    mean, sd = coding.terms[["mean", "sd"]].to_numpy(float)[place]
    slopes = fit.shift_draws[..., place, reward]
    slope = summarise(slopes, narrowest=True).iloc[0]
    reading = (
        "The line is the reward effect at each accuracy, with its 95% band. Dots are people’s own "
        "estimates, which the model draws towards the line. For an accuracy one SD "
        f"({number(sd, '.1f')} points) higher, the reward effect changes by "
        f"{readings.written(slope, 'mean')}. "
        f"{readings.verdict(slope, moderation.LARGER, moderation.SMALLER)} Accuracy comes from the "
        "same choices. So it goes with the action terms by definition, and a link with the reward "
        "effect need not mean that accuracy changes the bias. For the average effects, go by "
        "--model mixed: holding accuracy fixed makes the action terms look too certain."
    )
    steps = coding.matrix[:, place]
    grid = np.linspace(steps.min(), steps.max(), 30)
    line = summarise(fit.posterior.draws[..., [reward]] + slopes[..., None] * grid)
    with page.figure(f"The reward effect by accuracy{when}", reading, 2.4, 4) as figure:
        axes, own = figure.subplots(), fit.person_draws[:, :, reward].mean(axis=(0, 1))
        moderation.draw_by_accuracy(axes, mean + sd * steps, own, "Reward effect (log odds)")
        across = mean + sd * grid
        axes.fill_between(across, line["lower"], line["upper"], color=INK, alpha=0.12, lw=0)
        axes.plot(across, line["mean"], color=INK)


def _tails(terms: pd.DataFrame) -> "pd.Series[float]":
    return pd.Series(2 * ndtr(-abs(terms["mean"]) / terms["sd"]), terms.index)


def add_variation(
    page: Page, when: str, fit: MixedFit, group: pd.DataFrame, subjects: pd.DataFrame
) -> None:
    terms = len(fit.terms)
    own = subjects[subjects["parameter"] == "reward"].sort_values("mean")
    reading = (
        "Left: each person’s reward effect, in order, with its central 95% interval. The model "
        "takes luck in learning for an effect, so an interval that leaves out 0 does not show "
        "that the person has a bias: many do so among learners with none. Right: how the terms go "
        "together across people, as posterior means; bold where the HDI leaves out 0, without "
        "correction. Learning alone makes terms go together too."
    )
    with page.figure(f"People’s effects{when}", reading, 3) as figure:
        left, right = figure.subplots(1, 2)
        ranks = np.arange(len(own)) + 1
        left.vlines(ranks, own["lower"], own["upper"], linewidth=0.7, alpha=0.35)
        left.plot(ranks, own["mean"], "o", markersize=1.8, mew=0)
        left.set(xlabel="Person", ylabel="Reward effect (log odds)")
        plots.reference(left, 0)
        pairs, places = group[2 * terms :], np.tril_indices(terms - 1)
        matrix = np.full((terms - 1, terms - 1), np.nan)
        matrix[places] = pairs["mean"]
        right.pcolormesh(range(terms - 1), range(terms - 1), matrix, cmap="RdBu", vmin=-1, vmax=1)
        clear = (pairs["lower"] > 0) | (pairs["upper"] < 0)
        for row, column, value, bold in zip(*places, pairs["mean"], clear, strict=True):
            colour, weight = "white" if abs(value) > 0.6 else "black", "bold" if bold else "normal"
            text = number(value)
            right.text(column, row, text, ha="center", va="center", size=6, c=colour, weight=weight)
        labels = [label(term) for term in fit.terms]
        right.set_xticks(range(terms - 1), labels[:-1], rotation=40, ha="right")
        right.set_yticks(range(terms - 1), labels[1:])
        right.invert_yaxis()
    sds = group[terms : 2 * terms].assign(parameter=fit.terms)
    note = "These include luck in learning, so an SD above 0 is no evidence of individual biases."
    note += " They are what the predictors leave unexplained." * bool(len(fit.counts.coding.terms))
    _add_table(page, "SDs between people", sds, note)


def add_check(page: Page, when: str, rates: pd.DataFrame, timed: bool) -> None:
    page.section(f"Posterior predictive check{when}")
    inside = rates["observed"].between(rates["lower"], rates["upper"]).sum()
    reading = (
        "Lines and 95% bands are from data simulated from the posterior, and dots are what people "
        f"did. {inside} of {len(rates)} dots lie in their bands. The model takes learning to be a "
        f"straight line in {'ms' if timed else 'log odds'}, so learning that levels off shows as "
        "misses."
    )
    rates = rates.assign(condition=rates["action"] + ", " + rates["reward"])
    title = f"{'Response times' if timed else 'Go rates'} by block{when}"
    with page.figure(title, reading, 2.3, 5) as figure:
        axes = figure.subplots()
        draw_blocks(axes, rates, "ms" if timed else None)
        for condition, rows in rates.groupby("condition"):
            axes.plot(rows["block"], rows["observed"], "o", color=LINES[str(condition)]["color"])


def _add_table(
    page: Page, title: str, table: pd.DataFrame, note: str = "", digits: int = 3
) -> None:
    shown = {
        "Term": table["parameter"].map(label),
        "Mean [95% HDI]": with_interval(table, "mean", digits=digits),
        "Posterior SD": table["sd"],
        "ESS": table["ess"],
        "R-hat": table["r_hat"],
    }
    page.table(title, pd.DataFrame(shown), note, {"Posterior SD": f".{digits}f", "ESS": ",.0f"})
