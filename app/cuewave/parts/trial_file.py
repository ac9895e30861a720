"""The columns that the trial files of go/no-go tasks share, and the checks that they agree.

Their frames have `subject`, `session`, `sitting`, `day` (NaN if unknown), `block`, `trial`,
`stimulus`, `exposure`, `action`, `correct` (1 if that is go), `choice`, `rt`, `accuracy`, `sham`,
`outcome`, `rewarded` (1 for the better outcome), `excluded`, `complete` and `valid`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuewave.core.csvfile import Sheet, Source, read_table
from cuewave.core.identifiers import one_spelling
from cuewave.errors import Refusal

_SHARED = ("subject", "session", "block", "trial", "stimulus", "action", "choice", "outcome")
_OPTIONAL = (
    *("sitting", "day", "excluded", "complete", "valid", "exposure", "rt"),
    *("correct", "accuracy", "sham"),
)
MAX_SESSION = 100
MAX_BLOCK = 100
MAX_TRIAL = 10_000
_SLOWEST_TYPICAL_RT_S = 20
SITTING = ["subject", "session", "sitting"]


class TrialFiles(NamedTuple):
    frame: pd.DataFrame
    """Sorted by subject, session, sitting and trial. Indexed by sheet number and line. An ID with
    several spellings has that of its earliest session throughout."""
    sheets: list[Sheet]


def read_trial_files(
    sources: Sequence[Source],
    stake: str,
    extra: Sequence[str],
    to_frame: Callable[[Sheet], pd.DataFrame],
) -> TrialFiles:
    """`stake` is the task's own required column, and `extra` its optional ones."""
    if not sources:
        raise Refusal("No trials were given.")
    sheets = [read_table(source, (*_SHARED, stake), (*_OPTIONAL, *extra)) for source in sources]
    for sheet in sheets:
        if sheet.frame.empty:
            raise Refusal(f"{sheet.name} has no trials.")
    frame = pd.concat(map(to_frame, sheets), keys=range(len(sheets)))
    spellings = frame.groupby("subject")["session"].min().sort_values(kind="stable").index
    frame["subject"] = frame["subject"].map(one_spelling(spellings))
    frame = frame.sort_values([*SITTING, "trial"], kind="stable")
    _check_repeats(frame, sheets)
    # Each stimulus's showings are counted, where the file does not.
    count = frame.groupby([*SITTING, "stimulus"]).cumcount() + 1
    frame["exposure"] = frame["exposure"].where(frame["exposure"] > 0, count)
    return TrialFiles(frame, sheets)


def _check_repeats(frame: pd.DataFrame, sheets: Sequence[Sheet]) -> None:
    repeats = np.flatnonzero(frame.duplicated([*SITTING, "trial"]))
    if len(repeats):
        (first_sheet, first_line), (sheet, line) = frame.index[repeats[0] - 1 : repeats[0] + 1]
        row, other = frame.iloc[repeats[0]], sheets[first_sheet]
        here, there = sheets[sheet].frame["subject"][line], other.frame["subject"][first_line]
        advice = (
            "Each trial appears once, and trial numbers run across blocks"
            if here == there
            else f"It is {there!r} there: letter case, spaces and the way an accent is encoded "
            "don't tell IDs apart"
        )
        sheets[sheet].refuse(
            line,
            f"subject {here!r} already has trial {row['trial']} of session "
            f"{row['session']}, at {other.row_word} {first_line} of {other.name}. {advice}",
        )


def check_one_each(frame: pd.DataFrame, sheets: Sequence[Sheet], key: str, fixed: str) -> None:
    """Within a session, each value of `key` goes with one value of `fixed`."""
    first = frame.groupby([*SITTING, key])[fixed].transform("first")
    for at in np.flatnonzero(frame[fixed] != first)[:1]:
        (sheet, line), row = frame.index[at], frame.iloc[at]
        sheets[sheet].refuse(
            line,
            f"{key} {str(row[key])!r} goes with {fixed} {row[fixed]!r} here, but with "
            f"{first.iloc[at]!r} earlier in the same session",
        )


def common_columns(sheet: Sheet) -> pd.DataFrame:
    frame = pd.DataFrame({"subject": sheet.text("subject")})
    frame["session"] = sheet.integers("session", 1, MAX_SESSION)
    frame["sitting"] = sheet.integers("sitting", 1) if "sitting" in sheet else 1
    frame["day"] = sheet.numbers("day", 0, blank=True) if "day" in sheet else np.nan
    frame["block"] = sheet.integers("block", 1, MAX_BLOCK)
    frame["trial"] = sheet.integers("trial", 1, MAX_TRIAL)
    frame["exposure"] = sheet.integers("exposure", 1, MAX_TRIAL) if "exposure" in sheet else 0
    frame["action"] = sheet.codes("action", ["go", "no-go"])
    frame["correct"] = (frame["action"] == "go").astype(int)
    frame["choice"] = sheet.flags("choice")
    frame["accuracy"] = (frame["choice"] == frame["correct"]).astype(int)
    _check_derived(sheet, frame, "correct", "action")
    _check_derived(sheet, frame, "accuracy", "choice and action")
    frame["rt"] = np.nan
    if "rt" in sheet:
        frame["rt"] = rt = sheet.numbers("rt", 0, blank=True).where(frame["choice"] == 1)
        if (slow := rt > _SLOWEST_TYPICAL_RT_S).sum() > rt.count() / 2:
            sheet.refuse_where(slow, "rt", "but must be in seconds, not milliseconds")
    for column, default in (("excluded", 0), ("complete", 1), ("valid", 1)):
        frame[column] = sheet.flags(column) if column in sheet else default
    return frame


def with_feedback(sheet: Sheet, frame: pd.DataFrame, better: "pd.Series[bool]") -> pd.DataFrame:
    frame["rewarded"] = better.astype(int)
    frame["sham"] = (frame["rewarded"] != frame["accuracy"]).astype(int)
    _check_derived(sheet, frame, "sham", "choice, action and outcome")
    return frame


def _check_derived(sheet: Sheet, frame: pd.DataFrame, column: str, origin: str) -> None:
    if column in sheet:
        wrong = sheet.flags(column) != frame[column]
        sheet.refuse_where(wrong, column, f"which contradicts {origin}")
