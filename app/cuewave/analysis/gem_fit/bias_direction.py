"""Which model fits best among people whose choices lean one way, the other, or neither."""

import numpy as np
import pandas as pd
from scipy import special, stats

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import GREEN, GREY, INK
from cuewave.analysis.gem_fit.summaries import winners
from cuewave.analysis.gem_report.choices import by_condition, contrasts_of
from cuewave.analysis.page import Page, with_interval
from cuewave.analysis.trials import Trials

DIRECTIONS = {
    "immediate": "Pressed more for immediate",
    "neither": "No clear lean",
    "delayed": "Pressed more for delayed",
}
_WITH_BIAS = ("M3", "M4", "M5")


def tables(trials: Trials, fits: pd.DataFrame) -> dict[str, pd.DataFrame]:
    people = directions(trials.scored).join(winners(fits).rename("best_model")).reset_index()
    models = list(fits["model"].unique())
    biased = [name for name in models if name in _WITH_BIAS]
    shares, gaps = [], []
    for session, own in people.groupby("session"):
        groups = {name: own.loc[own["direction"] == name, "best_model"] for name in DIRECTIONS}
        groups = {name: best for name, best in groups.items() if len(best)}
        for direction, best in groups.items():
            which = {"session": session, "direction": direction}
            shares += [which | {"model": name} | _share(best == name) for name in models]
            if direction != "neither" and "neither" in groups and 0 < len(biased) < len(models):
                gaps.append(which | gap(best.isin(biased), groups["neither"].isin(biased)))
    return {
        "bias-directions": people,
        "best-by-bias": pd.DataFrame(shares),
        "best-by-bias-tests": pd.DataFrame(gaps),
    }


def directions(scored: pd.DataFrame) -> pd.DataFrame:
    """Each person's immediacy bias, and the side of 0 that its 95% interval is on.

    The interval is Price and Bonett's for a contrast of proportions, which holds at rates of 0
    and 1. Someone who lacks a condition has no direction.
    """
    goes, sizes = (by_condition(scored, "choice", statistic) for statistic in ("sum", "size"))
    rates = (goes + 0.5) / (sizes + 1)
    error = np.sqrt((rates * (1 - rates) / (sizes + 1)).sum(axis=1)) / 2
    middle, half = contrasts_of(rates)["reward"], special.ndtri(0.975) * error
    table = contrasts_of(goes / sizes)["reward"].to_frame("immediacy_bias")
    table = table.assign(lower=middle - half, upper=middle + half)
    sides = [table["lower"] > 0, table["upper"] < 0, middle.notna()]
    return table.assign(direction=np.select(sides, ["immediate", "delayed", "neither"], "unknown"))


def gap(first: "pd.Series[bool]", second: "pd.Series[bool]") -> dict[str, float]:
    """One share less another, with Newcombe's interval and Fisher's exact test."""
    a, b = _share(first), _share(second)
    difference = a["share"] - b["share"]
    counts = [[each["best_for"], each["n"] - each["best_for"]] for each in (a, b)]
    return {
        "share": a["share"],
        "share_in_neither": b["share"],
        "difference": difference,
        "lower": difference - np.hypot(a["share"] - a["lower"], b["upper"] - b["share"]),
        "upper": difference + np.hypot(a["upper"] - a["share"], b["share"] - b["lower"]),
        "p": stats.fisher_exact(counts).pvalue,
    }


def _share(hits: "pd.Series[bool]") -> dict[str, float]:
    count, n = int(hits.sum()), len(hits)
    lower, upper = stats.binomtest(count, n).proportion_ci(method="wilson")
    return {"n": n, "best_for": count, "share": count / n, "lower": lower, "upper": upper}


def add_section(page: Page, when: str, tables: dict[str, pd.DataFrame]) -> None:
    table = tables["best-by-bias"]
    if table.empty:
        page.text(f"Nobody has trials of all four conditions{when}.")
        return
    models = list(table["model"].unique())
    sentences = [
        "People are grouped by whether the 95% interval of their own go rate for immediate less "
        "delayed rewards leaves out 0. Bars are the share of each group for whom a model has the "
        "lowest AIC, with 95% intervals. Models with a Pavlovian bias are green."
    ]
    for _, row in tables.get("best-by-bias-tests", pd.DataFrame()).iterrows():
        sentences += [
            "A green model is "
            f"best for {row['share']:.0%} of those who pressed more for the {row['direction']} "
            f"reward, and {row['share_in_neither']:.0%} of those with no clear lean: a difference "
            f"of {readings.written(row, 'difference', 0, 100, 'points')}.",
            readings.verdict(
                row, "So such models win more often there.", "So such models win less often there."
            ),
        ]
    sentences.append(
        "The groups and the fits come from the same choices, and luck in learning makes people "
        "lean too. So this describes the fits: it does not show that anyone has a bias."
    )
    groups = table.groupby("direction", sort=False)
    with page.figure(f"Best model by bias{when}", " ".join(sentences), 2.1) as figure:
        titles = (f"{DIRECTIONS[str(name)]} (n = {rows['n'].iloc[0]})" for name, rows in groups)
        panels = plots.panels(figure, titles, sharey=True)
        colours = [GREEN if name in _WITH_BIAS else GREY for name in models]
        for axes, (_, rows) in zip(panels, groups, strict=True):
            axes.bar(models, 100 * rows["share"], 0.7, color=colours)
            axes.vlines(models, 100 * rows["lower"], 100 * rows["upper"], color=INK, linewidth=1)
        panels[0].set_ylabel("Best model (% of the group)")
    shown = {
        "Group": table["direction"].map(DIRECTIONS),
        "Model": table["model"],
        "Best for": table["best_for"],
        "% of the group [95% CI]": with_interval(table, "share", 100, 0),
    }
    note = "The intervals are Wilson’s."
    if unknown := (tables["bias-directions"]["direction"] == "unknown").sum():
        note += f" People left out for lack of a condition: {unknown}."
    page.table(f"People best fitted by each model{when}", pd.DataFrame(shown), note)
