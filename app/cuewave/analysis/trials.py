"""Checked trials, in order, with an account of what was left out."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape

import numpy as np
import pandas as pd

from cuewave.analysis.exclusions import Exclusions
from cuewave.analysis.exclusions import read_exclusions as read_exclusions
from cuewave.core.csvfile import Sheet, Source, read_table
from cuewave.core.identifiers import matching_form, one_spelling
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.parts.columns import Table
from cuewave.parts.gem.trial_file import read_gem_files
from cuewave.parts.robot.trial_file import read_robot_files
from cuewave.parts.trial_file import MAX_SESSION, SITTING, TrialFiles

SESSION = ["subject", "session"]
MAX_REPORTED_SESSIONS = 12
REHEARSAL_WARNING = "This is a rehearsal: pilots and simulated people, not real data."
INCLUDABLE = ("excluded", "unfinished", "invalid")
SessionNames = Mapping[int, str]


@dataclass(frozen=True)
class Trials:
    frame: pd.DataFrame
    """Sorted by subject, session and trial; `parts.trial_file` gives the columns. Trials with
    `valid` 0 stay: the person saw the outcome, so a model learns from them without scoring them.
    """
    warnings: tuple[str, ...] = ()
    """What a reader must know before anything else."""
    left_out: tuple[str, ...] = ()
    included: frozenset[str] = frozenset()
    """What was kept on request, of INCLUDABLE."""
    task: str = ""
    """What reports call the task, if it is not the one that the analysis was written for."""

    def _repr_html_(self) -> str:
        """For Jupyter."""
        sentences = "".join(f"<p>{escape(each)}</p>" for each in (*self.warnings, *self.account))
        return sentences + self.frame.to_html(max_rows=10)

    @property
    def scored(self) -> pd.DataFrame:
        return self.frame[self.frame["valid"] == 1]

    @cached_property
    def sessions(self) -> dict[int, str]:
        """Each session's number, and its name in figures: its day, where that is known."""
        days = self.frame.groupby("session")["day"].agg(["min", "max"])
        by_day = (days["min"] == days["max"]).all() and days["min"].is_unique
        return {
            int(session): f"Day {day:g}" if by_day else f"Session {session}"
            for session, day in zip(days.index, days["min"], strict=True)
        }

    @property
    def account(self) -> list[str]:
        """Sentences on what is analysed and what is not. Every result states them."""
        return [f"Analysed: {_amount(self.scored)}.", *(self.left_out or ["Nothing was left out."])]

    def spelled_as_here(self, subjects: "pd.Series[str]") -> "pd.Series[str]":
        """IDs from another table, so that they can be compared with these."""
        ours = {matching_form(subject): subject for subject in self.frame["subject"].unique()}
        spellings = {each: ours.get(matching_form(each), each) for each in subjects.unique()}
        return subjects.map(spellings).astype(str)

    def titled(self, title: str, session: int) -> str:
        """A title that names the session, if there are several."""
        names = self.sessions
        return f"{title}, {names[session].lower()}" if len(names) > 1 else title

    def check_reportable(self) -> None:
        """Pairs of sessions grow with the square of their number, and so does a report."""
        if (count := len(self.sessions)) > MAX_REPORTED_SESSIONS:
            raise Refusal(
                f"A report covers at most {MAX_REPORTED_SESSIONS} sessions, and there are {count}. "
                "Choose some with --session."
            )

    def only_session(self, *sessions: int) -> "Trials":
        """These sessions alone, or all if none is named."""
        there = self.sessions
        if absent := set(sessions) - there.keys():
            have = ", ".join(map(str, there))
            raise Refusal(f"There is no session {min(absent)} to analyse. The data have: {have}.")
        if not sessions or there.keys() == set(sessions):
            return self
        chosen = self.frame["session"].isin(sessions)
        unwanted = _amount(self.frame[~chosen & (self.frame["valid"] == 1)])
        left_out = (*self.left_out, f"Left out as sessions not asked for: {unwanted}.")
        return replace(self, frame=self.frame[chosen].reset_index(drop=True), left_out=left_out)


def robot_trials(
    *sources: Source, exclude: Collection[str] | None = None, include: Collection[str] = ()
) -> Trials:
    """Robot trials from our export or either published layout, in one table or several.

    `exclude` names further subjects to leave out. `include` names what to keep after all:
    "excluded", "unfinished" or "invalid".
    """
    return checked_trials(read_robot_files(sources), exclude, include)


def gem_trials(
    *sources: Source, exclude: Collection[str] | None = None, include: Collection[str] = ()
) -> Trials:
    """Gem trials, with the options of `robot_trials`."""
    return checked_trials(read_gem_files(sources), exclude, include)


def exported_trials(
    table: Table,
    *sources: Source,
    exclude: Collection[str] | None = None,
    include: Collection[str] = (),
) -> Trials:
    """Any task's trials as they are exported, with the options of `robot_trials`.

    Where `table` has no such columns, `trial` counts a session's rows and `valid` is 1.
    """
    # Public copies keep numbers and labels alone.
    required = [column.name for column in table.columns if column.holds in ("number", "label")]
    sheets = [read_table(source, [*SESSION, *required]) for source in sources]
    frame = pd.concat([_exported_frame(sheet, table) for sheet in sheets], keys=range(len(sheets)))
    frame["subject"] = frame["subject"].map(one_spelling(frame["subject"].unique()))
    firsts = frame[SITTING].rename_axis(["sheet", "line"]).reset_index("sheet").drop_duplicates()
    for line, first in firsts[firsts.duplicated(SITTING)][:1].iterrows():
        sheets[first["sheet"]].refuse(int(str(line)), "this session is in an earlier file too")
    frame = frame.sort_values(SITTING, kind="stable")
    if "trial" not in frame:
        frame["trial"] = frame.groupby(SITTING).cumcount() + 1
    return checked_trials(TrialFiles(frame, sheets), exclude, include)


def _exported_frame(sheet: Sheet, table: Table) -> pd.DataFrame:
    frame = pd.DataFrame({"subject": sheet.text("subject")})
    frame["session"] = sheet.integers("session", 1, MAX_SESSION)
    for column in (column for column in table.columns if column.name in sheet):
        if column.holds != "number":
            frame[column.name] = sheet.text(column.name, blank=True)
        else:
            numbers = sheet.numbers(column.name, blank=True)
            frame[column.name] = numbers.astype(int) if (numbers % 1 == 0).all() else numbers
    frame["sitting"] = sheet.integers("sitting", 1) if "sitting" in sheet else 1
    frame["day"] = sheet.numbers("day", 0, blank=True) if "day" in sheet else float("nan")
    for name, default in (("excluded", 0), ("complete", 1), ("valid", 1)):
        frame[name] = sheet.flags(name) if name in sheet else default
    return frame


def in_second_half(robot: pd.DataFrame) -> "pd.Series[bool]":
    """Run sheet b, whenever it came, as in the paper. Without run sheets, the even blocks."""
    if robot["runsheet"].str.endswith(("a", "b")).all():
        return robot["runsheet"].str.endswith("b")
    return robot["block"] % 2 == 0


def copied(frame: pd.DataFrame, slots: Iterable[int], names: Sequence[str | int]) -> pd.DataFrame:
    """For each slot, the trials of the person at that place (counting round), under a new name."""
    rows = list(frame.groupby("subject").indices.values())
    taken = [rows[slot % len(rows)] for slot in slots]
    subject = np.repeat(names, [len(each) for each in taken])
    return frame.iloc[np.concatenate(taken)].assign(subject=subject)


def counted(number: int, thing: str) -> str:
    return count_of(number, thing, "people" if thing == "person" else f"{thing}s")


def checked_trials(
    files: TrialFiles, exclude: Collection[str] | None, include: Collection[str]
) -> Trials:
    if unknown := set(include) - set(INCLUDABLE):
        raise Refusal(f"Can't include {min(unknown)!r}. Choose from {', '.join(INCLUDABLE)}.")
    frame, sheets = files.frame.reset_index(drop=True), files.sheets
    _check_zeros_kept(frame)
    warnings = []
    names = [re.sub("^The ", "the ", sheet.name) for sheet in sheets if "excluded" not in sheet]
    unmarked = (
        f"any of the {len(names)} files" if 1 < len(names) == len(sheets) else ", ".join(names)
    )
    if unmarked and exclude is None:
        warnings.append(
            f"There is no excluded column in {unmarked}, so nobody there is left out. "
            "To apply exclusions, list them with --exclude, or import the data into a study."
        )
    elif unmarked:
        warnings.append(
            f"There is no excluded column in {unmarked}, so exclusions follow the list given."
        )
    if exclude:
        listed = {matching_form(subject): subject for subject in sorted(exclude)}
        present = {subject: matching_form(subject) for subject in frame["subject"].unique()}
        frame.loc[frame["subject"].map(present).isin(listed), "excluded"] = 1
        if absent := listed.keys() - set(present.values()):
            warnings.append(
                f"Of {counted(len(listed), 'subject')} listed for exclusion, the trials lack "
                f"{len(absent)}, such as {listed[min(absent)]!r}."
            )
    frame, left_out = _select(frame, include)
    if isinstance(exclude, Exclusions):
        warnings += exclude.account
    numbers = frame.groupby(SESSION)["trial"]
    lengths = numbers.size()
    if gaps := int((numbers.max() > lengths).sum()):
        warnings.append(
            f"Trial numbers are skipped in {counted(gaps, 'session')}, and models can't learn from "
            "missing rows. To leave a trial out of the scoring, keep its row and set valid to 0."
        )
    if not all("complete" in sheet for sheet in sheets) and lengths.nunique() > 1:
        warnings.append(
            f"Sessions have from {lengths.min()} to {lengths.max()} trials. "
            "There is no complete column, so all count as finished."
        )
    return Trials(frame, tuple(warnings), tuple(left_out), frozenset(include))


def _check_zeros_kept(frame: pd.DataFrame) -> None:
    """A spreadsheet turns 007 into 7, which would make two people of one. Two IDs in the same
    session are two people."""
    sessions = frame[SESSION].drop_duplicates().groupby("subject")["session"].agg(set)
    for padded in sessions.index[sessions.index.str.fullmatch(r"0\d+")]:
        bare = padded.lstrip("0") or "0"
        if bare in sessions and not sessions[bare] & sessions[padded]:
            raise Refusal(
                f"Subject {padded!r} is in one session, and {bare!r} in another. If a spreadsheet "
                "dropped the zeros, put them back. If they are two people, rename one."
            )


def _select(frame: pd.DataFrame, include: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    sittings = frame.groupby(SITTING)
    reasons = {
        "replaced by a later sitting": frame["sitting"]
        < frame.groupby(SESSION)["sitting"].transform("max"),
        "excluded": sittings["excluded"].transform("max") == 1,
        "unfinished": sittings["complete"].transform("min") == 0,
        "invalid": frame["valid"] == 0,
    }
    kept = pd.Series(True, frame.index)
    sentences = []
    for reason, applies in reasons.items():
        if (hit := applies & kept).any():
            fate = "Kept on request, though" if reason in include else "Left out as"
            sentences.append(f"{fate} {reason}: {_amount(frame[hit])}.")
            kept &= ~hit | (reason in include)
    if not kept.any():
        raise Refusal(" ".join(["No trials are left to analyse.", *sentences]))
    frame = frame.assign(valid=kept.astype(int))
    # Invalid trials stay for the models, in any sitting that has a trial to score.
    frame = frame[frame.groupby(SITTING)["valid"].transform("max") == 1]
    frame = frame.drop(columns=["excluded", "complete"]).reset_index(drop=True)
    return frame, sentences


def _amount(frame: pd.DataFrame) -> str:
    sessions = len(frame[SITTING].drop_duplicates())
    people = counted(frame["subject"].nunique(), "person")
    return f"{counted(len(frame), 'trial')} in {counted(sessions, 'session')} of {people}"
