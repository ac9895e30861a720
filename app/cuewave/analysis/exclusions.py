"""A researcher's own list of subjects to leave out."""

from pathlib import Path

import pandas as pd

from cuewave.core.csvfile import Sheet, read_list
from cuewave.core.identifiers import matching_form
from cuewave.core.words import count_of
from cuewave.errors import Refusal

SUBJECT_ALIASES = ["subjects", "subject id", "participant", "participant id", "id"]
_ALIASES = {
    "subject": SUBJECT_ALIASES,
    "excluded": ["exclude", "reject", "rejected", "drop", "dropped", "remove", "removed"],
}


class Exclusions(frozenset[str]):
    """Subjects, as their file spells them."""

    account: tuple[str, ...] = ()
    """How a file with several columns was understood."""

    def joined(self, other: "Exclusions") -> "Exclusions":
        both = Exclusions(self | other)
        both.account = (*self.account, *other.account)
        return both


def read_exclusions(source: Path | str | bytes) -> Exclusions:
    """The subjects in a list or, if a column such as `reject` or `excluded` marks some, those."""
    sheet = read_list(source, "subject", ["excluded", "reason"], aliases=_ALIASES)
    subjects = sheet.text("subject")
    if "excluded" in sheet:
        found, verb = Exclusions(subjects[_marked(sheet, subjects)]), "marks"
    else:
        _check_is_a_list(sheet)
        found, verb = Exclusions(subjects), "lists"
    how = f"{verb} {count_of(len(found), 'subject', 'subjects')} for exclusion"
    if unread := [*sheet.unread, *["reason"] * ("reason" in sheet)]:
        found.account = (f"{sheet.name} {how}. Columns not used: {', '.join(unread)}.",)
    return found


def _marked(sheet: Sheet, subjects: "pd.Series[str]") -> "pd.Series[bool]":
    counts = sheet.frame["excluded"].str.contains(r"\d", na=True).all()
    marked = (sheet.numbers("excluded", 0) if counts else sheet.flags("excluded")) > 0
    sheet.refuse_where(
        marked != marked.groupby(subjects.map(matching_form)).transform("first"),
        "subject",
        "who is marked in one row and not in another. This list leaves out whole people, so give "
        "each one mark",
    )
    return marked


def _check_is_a_list(sheet: Sheet) -> None:
    """Any other column might say who is meant, as might a reason that only some rows have."""
    doubtful = list(sheet.unread)
    if "reason" in sheet and sheet.frame["reason"].isna().any():
        doubtful.append("reason")
    if doubtful:
        raise Refusal(
            f"{sheet.name} has {count_of(len(doubtful), 'column', 'columns')} beside the subjects "
            f"({', '.join(doubtful)}), so it is unclear who is to be left out. Head the column "
            "that marks them excluded or, to leave out everyone listed, keep only the subjects."
        )
