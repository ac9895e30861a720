"""Checked trials, in order, with an account of what was left out."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from cuewave.analysis import layouts
from cuewave.csvfile import Sheet, read_list, read_table
from cuewave.errors import Refusal

Source = Path | str | bytes | pd.DataFrame
SESSION = ["subject", "session"]
INCLUDABLE = ("excluded", "unfinished", "invalid")


@dataclass(frozen=True)
class Trials:
    frame: pd.DataFrame
    """Sorted by subject, session and trial; `layouts` gives the columns. Trials with `valid` 0
    stay in it: the person saw their outcome, so a model learns from them but does not score them.
    """
    warnings: tuple[str, ...] = ()
    """What a reader must know before anything else."""
    left_out: tuple[str, ...] = ()

    @property
    def scored(self) -> pd.DataFrame:
        return self.frame[self.frame["valid"] == 1]

    @property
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
        return [f"Analysed: {_amount(self.scored)}.", *self.left_out]

    def only_session(self, session: int) -> "Trials":
        if session not in self.sessions:
            there = ", ".join(map(str, self.sessions))
            raise Refusal(f"There is no session {session} to analyse. The data have: {there}.")
        if len(self.sessions) == 1:
            return self
        chosen = self.frame["session"] == session
        other = f"Left out as not session {session}: {_amount(self.frame[~chosen])}."
        frame = self.frame[chosen].reset_index(drop=True)
        return replace(self, frame=frame, left_out=(*self.left_out, other))


def robot_trials(
    *sources: Source, exclude: Collection[str] | None = None, include: Collection[str] = ()
) -> Trials:
    """Robot trials from our export or either published layout, in one table or several.

    `exclude` names further subjects to leave out. `include` names what to keep after all:
    "excluded", "unfinished" or "invalid".
    """
    return _trials(sources, layouts.ROBOT, layouts.robot_frame, exclude, include)


def gem_trials(
    *sources: Source, exclude: Collection[str] | None = None, include: Collection[str] = ()
) -> Trials:
    """Gem trials, with the options of `robot_trials`."""
    return _trials(sources, layouts.GEM, layouts.gem_frame, exclude, include)


def read_exclusions(source: Path | str | bytes) -> frozenset[str]:
    """The subjects in a list or, if it has a `reject` or `excluded` column, those it marks."""
    sheet = read_list(source, "subject", ["excluded"], aliases={"excluded": ["reject", "exclude"]})
    subjects = sheet.text("subject")
    if "excluded" in sheet:
        counts = sheet.frame["excluded"].str.contains(r"\d", na=True).all()
        subjects = subjects[
            (sheet.numbers("excluded", 0) if counts else sheet.flags("excluded")) > 0
        ]
    return frozenset(subjects)


def counted(number: int, thing: str) -> str:
    plural = "people" if thing == "person" else f"{thing}s"
    return f"{number:,} {thing if number == 1 else plural}"


def _trials(
    sources: Sequence[Source],
    required: Sequence[str],
    to_frame: Callable[[Sheet], pd.DataFrame],
    exclude: Collection[str] | None,
    include: Collection[str],
) -> Trials:
    if unknown := set(include) - set(INCLUDABLE):
        raise Refusal(f"Can't include {min(unknown)!r}. Choose from {', '.join(INCLUDABLE)}.")
    if not sources:
        raise Refusal("No trials were given.")
    sheets = [read_table(source, required, layouts.OPTIONAL) for source in sources]
    for sheet in sheets:
        if sheet.frame.empty:
            raise Refusal(f"{sheet.name} has no trials.")
    frame = pd.concat(map(to_frame, sheets), keys=range(len(sheets)))
    frame = frame.sort_values([*SESSION, "sitting", "trial"], kind="stable")
    layouts.check_sessions(frame, sheets)
    frame = layouts.with_exposures(frame.reset_index(drop=True))

    warnings = []
    unmarked = ", ".join(sheet.name for sheet in sheets if "excluded" not in sheet)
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
        frame.loc[frame["subject"].isin(_present(exclude, frame, warnings)), "excluded"] = 1
    frame, left_out = _select(frame, include)
    lengths = frame.groupby(SESSION).size()
    if not all("complete" in sheet for sheet in sheets) and lengths.nunique() > 1:
        warnings.append(
            f"Sessions have from {lengths.min()} to {lengths.max()} trials. "
            "There is no complete column, so all count as finished."
        )
    return Trials(frame, tuple(warnings), tuple(left_out))


def _present(exclude: Collection[str], frame: pd.DataFrame, warnings: list[str]) -> list[str]:
    subjects = frame["subject"].unique()
    listed = {subject.casefold() for subject in exclude}
    if absent := listed - {subject.casefold() for subject in subjects}:
        warnings.append(
            f"Of {counted(len(listed), 'subject')} listed for exclusion, the trials lack "
            f"{len(absent)}, such as {min(absent)!r}."
        )
    return [subject for subject in subjects if subject.casefold() in listed]


def _select(frame: pd.DataFrame, include: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    sittings = frame.groupby([*SESSION, "sitting"])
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
    frame = frame[frame.groupby([*SESSION, "sitting"])["valid"].transform("max") == 1]
    frame = frame.drop(columns=["excluded", "complete"]).reset_index(drop=True)
    return frame, sentences or ["Nothing was left out."]


def _amount(frame: pd.DataFrame) -> str:
    sessions = len(frame[[*SESSION, "sitting"]].drop_duplicates())
    people = counted(frame["subject"].nunique(), "person")
    return f"{counted(len(frame), 'trial')} in {counted(sessions, 'session')} of {people}"
