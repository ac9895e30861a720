"""The age and gender of the people analysed, from the form questions of those names."""

import pandas as pd

from cuewave.analysis.companions import Sources, read_companion
from cuewave.analysis.page import Page, listed, number
from cuewave.analysis.results import Tables
from cuewave.analysis.trials import Trials, counted
from cuewave.core.csvfile import Sheet

_ITEMS = ("age", "gender")
_UNKNOWN = "Not known"


def add_sample(page: Page, surveys: Sources, trials: Trials) -> Tables:
    """Each person counts once, with their first answer in the sessions analysed."""
    page.section("The sample")
    answers = read_companion(surveys, trials, "surveys", _answers)
    people = trials.frame["subject"].nunique()
    if answers.empty:
        page.text(
            "There are no answers on age or gender in these sessions. They come from form "
            "questions named age and gender. Give them with --surveys."
        )
        return {}
    answers = answers.sort_values("session", kind="stable").drop_duplicates(["subject", "item"])
    rows, sentences = [], [f"The sample is {counted(people, 'person')}."]
    for item in _ITEMS:
        given = answers[answers["item"] == item]
        options, years = given["option"].dropna().value_counts(), given["value"].dropna()
        own: list[dict[str, object]] = [
            {"level": level, "n": n}
            for level, n in sorted(options.items(), key=lambda each: (-each[1], each[0]))
        ]
        words = [f"{row['level']} ({row['n']:,})" for row in own]
        if len(years):
            spread = {"mean": years.mean(), "sd": years.std(), "median": years.median()}
            ends = {"least": years.min(), "most": years.max()}
            own.insert(0, {"level": "In years", "n": len(years)} | spread | ends)
            words.insert(
                0,
                f"a mean of {number(years.mean())} years (SD {number(years.std())}, from "
                f"{years.min():g} to {years.max():g})",
            )
        clauses = [listed(words)] if words else []
        if unknown := people - len(given):
            own.append({"level": _UNKNOWN, "n": unknown})
            clauses.append(f"not known for {unknown:,}")
        sentences.append(f"{item.capitalize()}: {'; '.join(clauses)}.")
        rows += [{"item": item} | row for row in own]
    columns = ["item", "level", "n", "share", "mean", "sd", "median", "least", "most"]
    table = pd.DataFrame(rows, columns=columns).assign(share=lambda rows: rows["n"] / people)
    page.text(" ".join(sentences))
    shown = {
        "Question": table["item"].str.capitalize(),
        "Answer": table["level"],
        "People": table["n"],
        "Share": table["share"],
    }
    note = "Among the people analysed, each by their first answer. Free-text answers are not read."
    page.table("Age and gender", pd.DataFrame(shown), note, {"Share": ".1%"})
    return {"sample": table}


def _answers(sheet: Sheet) -> pd.DataFrame:
    """An age is a number or a band. A gender is an option."""
    if not all(column in sheet for column in ("instrument", "item", "value")):
        return pd.DataFrame()
    sheet = sheet.only(sheet.text("item").str.lower().isin(_ITEMS))
    rows = pd.DataFrame({name: sheet.text(name).str.lower() for name in ("instrument", "item")})
    rows["option"] = sheet.text("option", blank=True) if "option" in sheet else None
    in_years = (rows["item"] == "age") & rows["option"].isna()
    rows["value"] = sheet.only(in_years).numbers("value", blank=True)
    return rows.dropna(subset=["option", "value"], how="all")
