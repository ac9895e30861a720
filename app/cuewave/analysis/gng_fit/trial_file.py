"""The classic go/no-go task's trials, in hBayesDM's layout."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from cuewave.analysis.trials import SESSION, Trials, checked_trials, counted
from cuewave.core.csvfile import Sheet, Source, read_table
from cuewave.core.identifiers import one_spelling
from cuewave.errors import Refusal
from cuewave.parts.robot.trial_file import ROBOT_TYPES
from cuewave.parts.trial_file import MAX_SESSION, MAX_TRIAL, TrialFiles

MAX_CUES = 200
_REQUIRED = ("subjID", "cue", "keyPressed", "outcome")
_ALIASES = {"subjID": ("subject", "subjectID", "participant"), "trialNum": ("trial",)}
_CUE = [*SESSION, "stimulus"]


def gng_trials(
    *sources: Source, exclude: Collection[str] | None = None, include: Collection[str] = ()
) -> Trials:
    """From tables with subjID, cue, keyPressed and outcome, with the options of `robot_trials`."""
    if not sources:
        raise Refusal("No trials were given.")
    sheets = [
        read_table(source, _REQUIRED, ("trialNum", "session"), aliases=_ALIASES, spaces=True)
        for source in sources
    ]
    warnings: list[str] = []
    frame = pd.concat([_frame(sheet, warnings) for sheet in sheets], keys=range(len(sheets)))
    frame["subject"] = frame["subject"].map(one_spelling(frame["subject"].unique()))
    frame["session"] = _sessions(frame["session"], warnings)
    firsts = frame[SESSION].rename_axis(["sheet", "line"]).reset_index("sheet").drop_duplicates()
    for line, first in firsts[firsts.duplicated(SESSION)][:1].iterrows():
        sheets[first["sheet"]].refuse(
            int(str(line)),
            f"subject {first['subject']!r} is in an earlier file too. If these are two sessions, "
            "give each file a session column",
        )
    frame = _in_order(frame.reset_index(drop=True), warnings)
    frame["stimulus"], cues = pd.factorize(frame["cue"], sort=True)
    if len(cues) > MAX_CUES:
        raise Refusal(f"There are {len(cues):,} different cues, and the limit is {MAX_CUES}.")
    shown = frame["cue"].value_counts()
    if 0 < len(once := shown.index[shown == 1]) < len(shown):
        warnings.append(f"Cue {once[0]} is in only one row. Check that it is not mistyped.")
    frame["exposure"] = frame.groupby(_CUE).cumcount() + 1
    frame = _with_schedule(frame, warnings)
    frame = frame.assign(sitting=1, day=np.nan, block=1, excluded=0, complete=1, valid=1)
    trials = checked_trials(TrialFiles(frame, []), exclude, include)
    empty = sum(len(sheet.frame) for sheet in sheets) - len(frame)
    dropped = [f"Left out for an empty cell: {counted(empty, 'row')}."] * (empty > 0)
    return replace(
        trials,
        warnings=(*warnings, *trials.warnings),
        left_out=(*dropped, *trials.left_out),
        task="Classic go/no-go task",
    )


def _frame(sheet: Sheet, warnings: list[str]) -> pd.DataFrame:
    outcome = sheet.numbers("outcome", blank=True)
    cause = "but must be 1 (a gain), 0 (nothing) or -1 (a loss)"
    sheet.refuse_where(outcome.notna() & ~outcome.isin([1, 0, -1]), "outcome", cause)
    gaps = sheet.frame[list(_REQUIRED)].isna().any(axis=1) | outcome.isna()
    gaps |= sheet.frame["keyPressed"].str.casefold() == "nan"
    if gaps.all():
        raise Refusal(f"{sheet.name} has no trials.")
    if gaps.any():
        warnings.append(
            f"{sheet.name} has {counted(int(gaps.sum()), 'row')} with no subjID, cue, keyPressed "
            f"or outcome, the first at {sheet.row_word} {gaps.idxmax()}. As in hBayesDM, such rows "
            "are left out. If an empty keyPressed means no press, write 0 there."
        )
    sheet = sheet.only(~gaps)
    frame = pd.DataFrame({"subject": sheet.text("subjID"), "cue": _labels(sheet, "cue")})
    frame["session"] = _labels(sheet, "session") if "session" in sheet else "1"
    frame["choice"] = sheet.flags("keyPressed")
    if gaps.any() and frame["choice"].all():
        raise Refusal(
            f"{sheet.name} has empty cells, and keyPressed is never 0. If an empty keyPressed "
            "means no press, write 0 there."
        )
    frame["outcome"] = outcome[~gaps].astype(int)
    numbers = sheet.text("trialNum", blank=True) if "trialNum" in sheet else pd.Series(dtype=str)
    frame["number"] = pd.to_numeric(numbers, errors="coerce")
    return frame


def _labels(sheet: Sheet, column: str) -> "pd.Series[str]":
    return sheet.text(column).str.replace(r"^(\d+)[.,]0*$", r"\1", regex=True).str.casefold()


def _sessions(labels: "pd.Series[str]", warnings: list[str]) -> "pd.Series[int]":
    found = list(labels.unique())
    if len(found) > MAX_SESSION:
        raise Refusal(f"There are {len(found):,} sessions, and the limit is {MAX_SESSION}.")
    if all(label.isdecimal() for label in found):
        found.sort(key=int)
    numbers = {label: place for place, label in enumerate(found, 1)}
    if all(label.isdecimal() and 1 <= int(label) <= MAX_SESSION for label in found):
        numbers = {label: int(label) for label in found}
    if len(found) > 1:
        renamed = [f" {label} is session {n}." for label, n in numbers.items() if label != str(n)]
        warnings.append(
            "Learning starts afresh in each session. If the same cues went on from one to the "
            f"next, remove the session column, which hBayesDM ignores.{''.join(renamed)}"
        )
    return labels.map(numbers).astype(int)


def _in_order(frame: pd.DataFrame, warnings: list[str]) -> pd.DataFrame:
    """That of the file, unless a session's trial numbers give another."""
    sessions = frame.groupby(SESSION)["number"]
    numbered = sessions.transform("nunique") == sessions.transform("size")
    back = sessions.diff() <= 0
    for hit, sentence in (
        (
            back & numbered,
            "Rows are out of order in {}, and were sorted by trialNum. hBayesDM would take them "
            "as they stand.",
        ),
        (
            back & ~numbered,
            "trialNum repeats in {}. Their rows are taken in the file's order, as one run of "
            "learning. If they hold several sessions, add a session column.",
        ),
    ):
        if hit.any():
            people = frame.loc[hit, "subject"].unique()
            whose = f"the data of {counted(len(people), 'person')}, such as {people[0]!r}"
            warnings.append(sentence.format(whose))
    frame = frame.assign(number=frame["number"].where(numbered, sessions.cumcount()))
    frame = frame.sort_values([*SESSION, "number"], ignore_index=True).drop(columns="number")
    frame["trial"] = frame.groupby(SESSION).cumcount() + 1
    if frame["trial"].max() > MAX_TRIAL:
        subject = frame["subject"].iloc[frame["trial"].argmax()]
        raise Refusal(f"Subject {subject!r} has over {MAX_TRIAL:,} trials in one session.")
    return frame


def _with_schedule(frame: pd.DataFrame, warnings: list[str]) -> pd.DataFrame:
    """Adds what each cue is for, and what the other choice would have brought.

    Cues are only labels, and may be counterbalanced, so each person's own outcomes decide.
    """

    def of_cue(values: "pd.Series[Any]", how: Literal["max", "min", "mean"]) -> "pd.Series[Any]":
        return values.groupby([frame[key] for key in _CUE]).transform(how)

    outcome, go = frame["outcome"], frame["choice"] == 1
    best, worst, mean = of_cue(outcome, "max"), of_cue(outcome, "min"), of_cue(outcome, "mean")
    # Someone who only ever got nothing from a cue takes after the others.
    win = mean.where(mean != 0, outcome.groupby(frame["stimulus"]).transform("mean")) >= 0
    if (mixed := best - worst == 2).any():
        first = frame[mixed].iloc[0]
        warnings.append(
            f"Cue {first['cue']} brings subject {first['subject']!r} both gains and losses, unlike "
            "the classic task's. Estimates hold, but predictive checks and recovery assume that "
            "the other choice would have brought the opposite."
        )
    if not (outcome < 0).any() or not (outcome > 0).any():
        warnings.append(
            f"No outcome is a {'gain' if (outcome < 0).any() else 'loss'}. Check that outcome is 1 "
            "for a gain, 0 for nothing and -1 for a loss, and not whether the choice was right."
        )
    best, worst = best.where(mixed, win.astype(int)), worst.where(mixed, win.astype(int) - 1)
    rewarded = outcome == best
    other = worst.where(rewarded, best)
    for_go = of_cue(go == rewarded, "mean") >= 0.5
    return frame.assign(
        valence=np.where(win, "win", "lose"),
        robot=np.array(ROBOT_TYPES)[2 * ~win + ~for_go],
        rewarded=rewarded.astype(int),
        outcome_if_go=outcome.where(go, other),
        outcome_if_no_go=other.where(go, outcome),
    )
