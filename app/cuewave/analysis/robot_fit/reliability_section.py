"""The part of the fit's report on split-half and test-retest reliability."""

import numpy as np
import pandas as pd

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import COLOURS
from cuewave.analysis.page import Page, number, with_interval
from cuewave.analysis.results import Tables
from cuewave.analysis.robot_fit.interface import Model
from cuewave.analysis.robot_fit.reliability import MEAN, SPLIT_HALF, TEST_RETEST
from cuewave.analysis.trials import SessionNames

_MEASURES = {"rho": "Spearman's ρ", "icc": "ICC", "correlation": "Model's correlation"}
_MARKERS = "osD^v"


def add_reliability(page: Page, tables: Tables, model: Model, names: SessionNames) -> None:
    page.section("Reliability")
    if "reliability" not in tables:
        page.text("Add --reliability for the parameters' split-half and test-retest reliability.")
        return
    classic = page.trials and page.trials.task
    halves = "each cue's odd and even showings in" if classic else "the two run sheets or blocks of"
    page.text(
        f"{model.name} was fitted to two halves at once: {halves} a "
        "session, or two sessions. Spearman's ρ and the ICC are the paper's measures, and both "
        "tend to run high. ρ correlates people's posterior means, which the joint fit draws "
        "towards each other. The ICC is 0.5 when the halves are unrelated. The model's own "
        "correlation between people's true values in the two halves, 2 ICC − 1, has neither fault."
    )
    if model.contrasts:
        page.text(
            "A win-less-lose difference, such as the Pavlovian bias, has a reliability of its own. "
            "What its two values share cancels, so it is often lower than either's."
        )
    table = tables["reliability"]
    # From the table's "1 and 2" to "Day 0 and day 3".
    named = table["sessions"].str.replace(r"\d+", lambda number: names[int(number[0])], regex=True)
    table = table.assign(label=named.str.capitalize())
    for kind in (SPLIT_HALF, TEST_RETEST):
        if len(rows := table[table["kind"] == kind]):
            _draw(page, kind, rows, model)
            _tabulate(page, kind, rows, model)


def _draw(page: Page, kind: str, rows: pd.DataFrame, model: Model) -> None:
    pairs = rows[rows["sessions"] != MEAN]
    bounds = pairs.set_index("parameter")[["correlation_lower", "correlation_upper"]]
    bounds = bounds.set_axis(["lower", "upper"], axis=1).rename(model.short)
    reading = (
        "Bars are 95% intervals: for ρ from a bootstrap over people, otherwise from the posterior. "
        f"The dotted line is the customary {readings.ACCEPTABLE}. ρ runs high, so go by the "
        "model's correlation. "
    ) + readings.standing_against(readings.ACCEPTABLE, bounds)
    count = pairs["label"].nunique()
    height = 1.1 + len(model.reported) * (0.14 + 0.06 * count)
    with page.figure(f"{kind.capitalize()} reliability", reading, height) as figure:
        row = figure.subplots(1, len(_MEASURES), sharex=True, sharey=True)
        for axes, (measure, title) in zip(row, _MEASURES.items(), strict=True):
            for index, (label, one) in enumerate(pairs.groupby("label", sort=False)):
                y = np.arange(len(one)) + 0.7 * (index - (count - 1) / 2) / count
                colour, marker = COLOURS[index % len(COLOURS)], _MARKERS[index % len(_MARKERS)]
                axes.hlines(y, one[f"{measure}_lower"], one[f"{measure}_upper"], colour, lw=0.9)
                axes.plot(one[measure], y, marker, color=colour, ms=3.2, label=label)
            if measure != "icc":
                axes.axvline(readings.ACCEPTABLE, **plots.DOTTED)
            axes.set_title(title)
        lowest = pairs[[f"{measure}_lower" for measure in _MEASURES]].min().min()
        row[0].set_xlim(min(0, lowest - 0.05), 1.03)
        row[0].set_yticks(range(len(model.reported)), map(model.short, model.reported))
        row[0].invert_yaxis()
        figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _tabulate(page: Page, kind: str, rows: pd.DataFrame, model: Model) -> None:
    rows = rows.iloc[np.argsort(pd.factorize(rows["parameter"])[0], kind="stable")]
    shown = {
        "Parameter": rows["parameter"].map(model.short).mask(rows.duplicated("parameter"), ""),
        "Data": rows["label"],
        "People": rows["people"],
    }
    for measure, title in _MEASURES.items():
        bounded = rows.assign(lower=rows[f"{measure}_lower"], upper=rows[f"{measure}_upper"])
        shown[title] = with_interval(bounded, measure)
    note = "With 95% intervals. A mean has none, because its fits share people."
    if kind == TEST_RETEST and "rho_separate" in rows:
        shown["ρ of separate fits"] = rows["rho_separate"].map(number)
        note += (
            " The last column correlates each session's own estimates. Measurement error lowers "
            "it, as it would any correlation with one session's estimates."
        )
    page.table(
        f"{kind.capitalize()} reliability of each parameter",
        pd.DataFrame(shown),
        note,
    )
