"""Questionnaire scores, from our `surveys` export or either published surveys.csv."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuewave.analysis.companions import Sources, read_companion
from cuewave.analysis.page import Page, with_interval
from cuewave.analysis.resampling import Resampler
from cuewave.analysis.trials import SESSION, Trials
from cuewave.core.csvfile import Sheet
from cuewave.core.published_surveys import PublishedSurveys
from cuewave.errors import Refusal
from cuewave.parts.skipping import scale_score

# The published files hold answers from 0 to 3, none reversed, and no key.
_PUBLISHED_SCALES: dict[str, dict[str, Sequence[int]]] = {
    "gad7": {"total": range(1, 8)},
    "dass": {"total": range(1, 8)},
    "7u7d": {"up": (1, 3, 4, 6, 7, 8, 13), "down": (2, 5, 9, 10, 11, 12, 14)},
    "bisbas": {"bis": range(1, 5), "reward": range(5, 9), "drive": range(9, 13)},
}


def add_questionnaires(
    page: Page,
    surveys: Sources,
    trials: Trials,
    bias: "pd.Series[float]",
    resampler: Resampler,
) -> dict[str, pd.DataFrame]:
    """Describe each score, and relate it to `bias`, which is indexed by subject and session."""
    page.section("Questionnaires")
    items = read_companion(surveys, trials, "surveys", _items)
    if items.empty:
        page.text(
            "There are no questionnaire answers for these sessions. Give them with --surveys."
        )
        return {}
    scores, rows = [], []
    for (scale, session), answers in items.groupby(["scale", "session"]):
        wide = answers.pivot(index=SESSION, columns="item", values="value")
        total, complete = _scores(wide, answers), wide.dropna()
        scores.append(total.reset_index(name="score").assign(scale=str(scale)))
        found = resampler.correlation(np.asarray(total), np.asarray(bias.reindex(total.index)))
        rows.append(
            {"scale": scale, "session": session, "n": len(total), "mean": total.mean()}
            | {"sd": total.std(), "median": total.median(), "alpha": _cronbach(complete)}
            | {name: found[name] for name in ("rho", "lower", "upper")}
            | {"prorated": len(total) - len(complete), "unknown": len(wide) - len(total)}
        )
    summary = pd.DataFrame(rows)
    shown = {
        "Scale": summary["scale"],
        "Session": summary["session"].map(trials.sessions),
        "People": summary["n"],
        "Mean": summary["mean"],
        "SD": summary["sd"],
        "Median": summary["median"],
        "Cronbach’s α": summary["alpha"],
        f"ρ with {bias.name}": with_interval(summary, "rho"),
    }
    if summary[["prorated", "unknown"]].any(axis=None):
        shown |= {"Prorated": summary["prorated"], "Without a score": summary["unknown"]}
    page.table(
        "Scores",
        pd.DataFrame(shown),
        "A score is the sum of its items, without the attention item, for people whose "
        "answers no rule dropped. With skipped items it is prorated, if the study lets the scale "
        "bear so many, and otherwise unknown. α is of those who answered every item. "
        "The correlations are Spearman’s, with 95% "
        "bootstrap intervals. They are exploratory, and not corrected for their number: by "
        "chance, about one in twenty leaves out 0, and more do with under ten people.",
        dict.fromkeys(["Mean", "SD", "Median", "Cronbach’s α"], "z.2f"),
    )
    every_score = pd.concat(scores, ignore_index=True)[[*SESSION, "scale", "score"]]
    return {"questionnaire-scores": every_score, "questionnaire-summary": summary}


def is_surveys(sheet: Sheet) -> bool:
    published = PublishedSurveys(sheet).item_columns.keys() & _PUBLISHED_SCALES.keys()
    return "session" in sheet and ("instrument" in sheet or bool(published))


def scores_in(sheet: Sheet, who: pd.DataFrame) -> pd.DataFrame:
    """A row for each session and a column for each scale. `who` says whose each line is."""
    items = who.join(_items(sheet), how="inner")
    for line in items.index[items.duplicated([*SESSION, "scale", "item"])][:1]:
        sheet.refuse(line, "this row repeats an earlier one")
    scores = {
        scale: _scores(answers.pivot(index=SESSION, columns="item", values="value"), answers)
        for scale, answers in items.groupby("scale")
    }
    return pd.DataFrame(scores, pd.MultiIndex.from_frame(who.drop_duplicates())).reset_index()


def _scores(wide: pd.DataFrame, answers: pd.DataFrame) -> "pd.Series[float]":
    """Of those who have one. A sum over fewer items would pass for a low score."""
    borne = answers.reindex(columns=[*SESSION, "max_missing"]).fillna({"max_missing": 0})
    most = borne.groupby(SESSION)["max_missing"].min().reindex(wide.index)
    given = ([None if np.isnan(x) else x for x in row] for row in wide.to_numpy(float).tolist())
    people = zip(given, most, strict=True)
    return pd.Series([scale_score(*each) for each in people], wide.index, dtype=float).dropna()


def _max_missing(sheet: Sheet, subscales: "pd.Series[str]") -> list[int]:
    """For each of a line's subscales, which are in the same order."""
    if "max_missing" not in sheet:
        return [0] * len(subscales)
    cells = sheet.text("max_missing", blank=True).fillna("0")
    # A table that has been through a data frame has 1.0 for 1.
    odd = ~cells.str.fullmatch(r"\d{1,3}(\.0|(;\d{1,3})*)")
    sheet.refuse_where(odd, "max_missing", "but must be a count for each subscale, such as 1;0")
    counts = cells.str.removesuffix(".0").str.split(";").loc[subscales.index]
    places = subscales.groupby(level=0).cumcount()
    return [int(each[n]) if n < len(each) else 0 for each, n in zip(counts, places, strict=True)]


def _items(sheet: Sheet) -> pd.DataFrame:
    if "instrument" not in sheet:
        return _published_items(sheet)
    sheet.require("item", "value", "subscale", "score")
    item = sheet.text("item").str.lower()
    subscales = sheet.text("subscale", blank=True).str.lower().str.split(";").explode()
    subscales = subscales[subscales.notna() & (subscales != "attention")].astype(str)
    instrument = sheet.text("instrument").str.lower()
    scored = pd.DataFrame({"item": item, "value": sheet.numbers("score", blank=True)})
    scored = scored.loc[subscales.index].assign(
        scale=instrument.loc[subscales.index] + " " + subscales,
        max_missing=_max_missing(sheet, subscales),
    )
    mood = sheet.only((item == "mood") & (sheet.frame["subscale"].isna()))
    moods = (
        mood.numbers("value", blank=True).to_frame("value").assign(item="mood", scale=instrument)
    )
    return pd.concat([scored, moods.dropna()])


def _published_items(sheet: Sheet) -> pd.DataFrame:
    surveys = PublishedSurveys(sheet)
    found = [
        surveys.given(name, 1).to_frame("value").assign(item="mood", scale="mood")
        for name in surveys.mood_columns
    ]
    for instrument in (name for name in _PUBLISHED_SCALES if name in surveys.item_columns):
        for subscale, numbers in _PUBLISHED_SCALES[instrument].items():
            answers = surveys.answers(instrument, numbers, 3)
            items = answers.melt(var_name="item", ignore_index=False)
            found.append(items.assign(scale=f"{instrument} {subscale}"))
    if not found:
        raise Refusal(
            f"{sheet.name} is not a surveys table: it has neither the column instrument nor "
            "published items such as gad7_q01."
        )
    return pd.concat(found).dropna()


def _cronbach(items: pd.DataFrame) -> float:
    count, totals = items.shape[1], items.sum(axis=1).to_numpy()
    if count < 2 or len(items) < 3 or not totals.var():
        return np.nan
    return float(count / (count - 1) * (1 - items.to_numpy().var(axis=0).sum() / totals.var()))
