"""The part of a report on what goes with the predictors, and what changes over sessions."""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cuewave.analysis import plots, readings
from cuewave.analysis.figures import COLOURS, WIDTH_IN
from cuewave.analysis.page import Page, bracketed, listed, number
from cuewave.analysis.predictors.effects import SESSION
from cuewave.analysis.predictors.selection import Codings
from cuewave.analysis.trials import SessionNames, counted

_TERM = ["predictor", "level", "reference"]
_PANELS_ACROSS = 3
_MARKERS = "osD^v"


def add_effects(
    page: Page,
    effects: pd.DataFrame,
    codings: Codings,
    labels: Mapping[str, str],
    names: SessionNames,
    headline: tuple[str, str] | None = None,
    preface: str = "",
) -> None:
    """`effects` are one model's, with verdicts and `people_sd`. `labels` name its parameters, and
    `headline` is the one to answer for first, with its name in a sentence. `preface` says
    what it is."""
    words = _Words(codings, names)
    predictors = list(next(iter(codings.values())).terms["predictor"].unique())
    # Changes since the first session share a panel, whichever session they run to.
    terms = effects[_TERM].copy()
    terms.loc[terms["predictor"] == SESSION, "level"] = ""
    effects = effects.assign(term=terms.groupby(_TERM, sort=False).ngroup())
    if headline and len(own := effects[effects["parameter"] == headline[0]]):
        subject = headline[1]
        asks = [f"go with {listed(predictors)}"] if predictors else []
        asks += ["change between sessions"] if SESSION in set(own["predictor"]) else []
        page.section(f"Does {subject} {', and '.join(asks)}?")
        if preface:
            page.text(preface)
        for _, rows in own.groupby("term"):
            question = _question(rows.iloc[0]) if own["term"].nunique() > 1 else ""
            page.text(question + _answer(rows, subject, words, len(effects)))

    page.section("Effects on every parameter")
    for paragraph in _findings(effects, labels, words):
        page.text(paragraph)
    _draw(page, effects, labels, words)
    for _, rows in effects.groupby("term"):
        shown = {"Parameter": [labels[name] for name in rows["parameter"].unique()]}
        for _, one in rows.groupby("session"):
            shown[words.when(one.iloc[0])] = [
                _written(row) + " *" * row["clear"] for _, row in one.iterrows()
            ]
        note = "On each parameter's own scale, with 95% intervals."
        note += " A star marks a clear effect." * bool(rows["clear"].any())
        page.table(words.title(rows.iloc[0]), pd.DataFrame(shown), note)
    if predictors:
        page.text(_method(codings, names, len(predictors)))


@dataclass(frozen=True)
class _Words:
    codings: Codings
    names: SessionNames

    @property
    def first(self) -> str:
        return next(iter(self.names.values())).lower()

    def when(self, row: "pd.Series[Any]") -> str:
        name = self.names[row["session"]]
        return f"{self.first} to {name}".capitalize() if _is_change(row) else name

    def during(self, row: "pd.Series[Any]") -> str:
        when = self.when(row).lower()
        return f"from {when}" if _is_change(row) else f"in {when}".replace("in day", "on day")

    def title(self, row: "pd.Series[Any]") -> str:
        if row["predictor"] == SESSION:
            return f"Change since {self.first}"
        name = _name(row)
        step = f"{row['level']} against {row['reference']}" if row["level"] else "one SD higher"
        return f"{'Change by' if _is_change(row) else 'Effect of'} {name}: {step}"

    def people(self, row: "pd.Series[Any]") -> str:
        """Who is compared with whom."""
        name = _name(row)
        if row["level"]:
            return f"in the {name} “{row['level']}”, compared with “{row['reference']}”"
        coding = self.codings.get(row["session"]) or next(iter(self.codings.values()))
        sd = coding.terms["sd"][coding.terms["predictor"] == name].iloc[0]
        return f"in people whose {name} is one SD ({_plain(sd)}) higher"


def _is_change(row: "pd.Series[Any]") -> bool:
    return bool(row["predictor"].rpartition(":")[2] == SESSION)


def _name(row: "pd.Series[Any]") -> str:
    return str(row["predictor"].removesuffix(f":{SESSION}"))


def _plain(value: float) -> str:
    return number(value, ",.0f" if abs(value) >= 100 else ".3g")


def _written(row: "pd.Series[Any]") -> str:
    """With digits enough to show the interval of a rate."""
    digits = min(6, max(2, -math.floor(math.log10(max(row["upper"] - row["lower"], 1e-9) / 10))))
    return bracketed([row["mean"], row["lower"], row["upper"]], digits)


def _question(row: "pd.Series[Any]") -> str:
    if row["predictor"] == SESSION:
        return "Does it change? "
    return f"Does {'its change' if _is_change(row) else 'it'} go with {_name(row)}? "


def _strength(rows: pd.DataFrame) -> "pd.Series[int]":
    """2 if clear, 1 if only its interval leaves out 0, and otherwise 0."""
    return rows["clear"] + (rows["lower"] * rows["upper"] > 0)


def _answer(rows: pd.DataFrame, subject: str, words: _Words, count: int) -> str:
    """For one term and parameter, over the sessions."""
    first, strength = rows.iloc[0], _strength(rows)
    estimates = []
    for _, row in rows.iterrows():
        lower, upper = (number(row[end] / row["people_sd"]) for end in ("lower", "upper"))
        estimates.append(
            f"{number(abs(row['mean']))} {'higher' if row['mean'] > 0 else 'lower'}"
            + f" {words.during(row)}" * (len(words.names) > 1)
            + f" (95% interval {number(row['lower'])} to {number(row['upper'])}, or {lower} to "
            f"{upper} in SDs between people)"
        )
    if first["predictor"] == SESSION:
        what = f"{subject} becomes"
    else:
        what = f"{words.people(first)}, {'the change in ' * _is_change(first)}{subject} is"
    meanings = {
        2: f"That stands after allowing for all {count} effects estimated.",
        1: "The interval leaves out 0, which is evidence if this is the one test that you planned. "
        f"As one of {count} effects estimated, it could be chance.",
        0: readings.INCONCLUSIVE,
    }
    sentences = [
        ("There is no clear evidence.", "Perhaps.", "Yes.")[strength.max()],
        f"The best estimate is that {what} {listed(estimates)}.",
    ]
    for level in sorted(set(strength), reverse=True):
        when = listed(words.when(row) for _, row in rows[strength == level].iterrows())
        sentences.append(f"{when}: " * (strength.nunique() > 1) + meanings[level])
    return " ".join(sentences)


def _findings(effects: pd.DataFrame, labels: Mapping[str, str], words: _Words) -> list[str]:
    strength, count = _strength(effects), len(effects)
    paragraphs = [
        f"{counted(count, 'effect')} {'was' if count == 1 else 'were'} estimated. If none were "
        "real, about one interval in twenty would still leave out 0, so an effect is called clear "
        "only if it stands after Holm’s correction for their number. "
        + ("" if strength.max() == 2 else "None is clear. ")
        + "An interval that holds 0 is inconclusive, and does not rule an effect out."
    ]
    for level, heading in ((2, "Clear effects."), (1, "Leaving out 0, but perhaps by chance.")):
        sentences = []
        for _, one in effects[strength == level].groupby(["term", "session"]):
            row, ways = one.iloc[0], np.where(one["mean"] > 0, "Higher", "Lower")
            where = words.during(row)
            if row["predictor"] != SESSION:
                where = f"change {where}" if _is_change(row) else where * (len(words.names) > 1)
                where = f"{where} {words.people(row)}".strip()
            sides = one["parameter"].map(labels).groupby(ways).agg(listed)
            sentences += [f"{way} {where}: {which}." for way, which in sides.items()]
        if sentences:
            paragraphs.append(" ".join([heading, *sentences]))
    return paragraphs


def _draw(page: Page, effects: pd.DataFrame, labels: Mapping[str, str], words: _Words) -> None:
    parameters, sessions = list(effects["parameter"].unique()), list(words.names)
    panels = [rows for _, rows in effects.groupby("term")]
    reading = (
        "Each effect with its 95% interval, in SDs of that parameter between people, so that they "
        "can be compared. A filled point is a clear effect, and an open one is not."
    )
    each = 0.7 + len(parameters) * (0.14 + 0.05 * len(sessions))
    height = 0.4 + each * plots.rows_for(len(panels), _PANELS_ACROSS)
    width = min(WIDTH_IN, 2.8 + 2.6 * len(panels))
    with page.figure("Effects on each parameter", reading, height, width) as figure:
        titles = [
            textwrap.fill(words.title(rows.iloc[0]), 26 if len(panels) > 1 else 50)
            for rows in panels
        ]
        grid = plots.panels(figure, titles, _PANELS_ACROSS, sharey=True)
        legend = {}
        for axes, rows in zip(grid, panels, strict=True):
            for at, session in enumerate(sessions):
                one = rows[rows["session"] == session]
                y = np.arange(len(one)) + 0.7 * (at - (len(sessions) - 1) / 2) / len(sessions)
                colour, marker = COLOURS[at % len(COLOURS)], _MARKERS[at % len(_MARKERS)]
                mean, lower, upper = (one[c] / one["people_sd"] for c in ("mean", "lower", "upper"))
                axes.hlines(y, lower, upper, colour, lw=1.1)
                clear = one["clear"].to_numpy() == 1
                [legend[session]] = axes.plot(mean, y, marker, color=colour, mfc="white")
                axes.plot(mean[clear], y[clear], marker, color=colour)
            axes.axvline(0, **plots.DOTTED)
            axes.set_xlabel("SDs between people")
        grid[0].set_yticks(range(len(parameters)), [labels[name] for name in parameters])
        grid[0].set_ylim(len(parameters) - 0.4, -0.6)
        if len(sessions) > 1:
            figure.legend(
                legend.values(), words.names.values(), loc="outside lower center", ncols=6
            )


def _method(codings: Codings, names: SessionNames, predictors: int) -> str:
    sentences = [
        "The predictors are part of the model, so the intervals allow for how roughly each person "
        "is measured. An effect is the change in the median person's value"
        + (", with the other predictors held fixed" if predictors > 1 else "")
        + ". It shows what goes together, not what causes what."
    ]
    for session, coding in codings.items():
        when = names[session] if len(codings) == len(names) else "All sessions"
        facts = []
        for name, terms in coding.terms.groupby("predictor", sort=False):
            term = terms.iloc[0]
            if term["level"]:
                sizes = {term["reference"]: len(coding.subjects) - terms["people"].sum()}
                sizes |= dict(zip(terms["level"], terms["people"], strict=True))
                facts.append(f"By {name}, {listed(f'{n} are “{k}”' for k, n in sizes.items())}.")
            else:
                mean, sd, least, most = (_plain(term[c]) for c in ("mean", "sd", "least", "most"))
                facts.append(f"Their {name} runs from {least} to {most} (mean {mean}, SD {sd}).")
        people = counted(len(coding.subjects), "person")
        sentences += [f"{when}: {people}.", *facts, *coding.notes]
    return " ".join(sentences)
