"""How a part declares what it exports, and the tables that several parts share."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    name: str
    meaning: str
    unit: str = ""
    holds: Literal["number", "label", "text", "time", "identifier"] = "number"
    """A label comes from a fixed list of ours. Text was typed by a person, so it is guarded
    against spreadsheets and, like times and identifiers, left out of public copies."""
    timing: str = ""
    """For a share that tells how well the browser kept time, its words on a person's page."""


@dataclass(frozen=True)
class Table:
    """The export adds who and when (`subject`, `session`, `day`, ...) around these columns."""

    name: str
    meaning: str
    columns: tuple[Column, ...]
    from_entries: bool = False
    """Its rows come from `Part.tabulate` at export, and not from `Part.score` on arrival."""


SURVEYS = Table(
    "surveys",
    "One row for each answer to a questionnaire, the mood slider or a form.",
    (
        Column("instrument", "The part that asked", holds="label"),
        Column("item", "The item's own name, such as q03, wherever it was shown", holds="label"),
        Column("position", "Where the item was on the page, from 1"),
        Column("value", "The answer as a number; questionnaire options count from 0"),
        Column("option", "The option or options chosen, separated by semicolons", holds="label"),
        Column("text", "What the person typed", holds="text"),
        Column("subscale", "The score that the item counts towards, or attention", holds="label"),
        Column("score", "What it adds to that score, which is reversed for a reversed item"),
        Column("rt", "Time on the page", "s"),
        Column(
            "max_missing", "How many skipped items each such score bears, if any", holds="label"
        ),
    ),
)

RATINGS = Table(
    "ratings",
    "One row for each rating of a task, a cue or a reward.",
    (
        Column("instrument", "The part that asked", holds="label"),
        Column("item", "What was rated", holds="label"),
        Column("position", "Its place in the order shown, from 1"),
        Column("value", "The rating"),
        Column("rt", "Time on the page", "s"),
    ),
)

CHECKS = Table(
    "checks",
    "One row for each practice trial, quiz answer, query and attention check.",
    (
        Column("instrument", "The part that asked", holds="label"),
        Column("check", "practice, quiz, query or attention", holds="label"),
        Column("attempt", "Which try or loop, from 1"),
        Column("item", "The stimulus or question", holds="label"),
        Column("answer", "What the person did", holds="label"),
        Column("accuracy", "1 if that was right"),
        Column("rt", "Response time", "s"),
    ),
)


def blank_row(table: Table) -> dict[str, None]:
    return dict.fromkeys(column.name for column in table.columns)
