"""The part itself: one open-ended trial, whose rows arrive as entries."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import quote

from pydantic import Field, field_validator, model_validator

from cuewave.core.language import _
from cuewave.parts.base import (
    Answer,
    Award,
    Context,
    Entry,
    OpenRow,
    Outline,
    Part,
    Persona,
    Player,
    Stop,
)
from cuewave.parts.columns import Column, Table
from cuewave.parts.custom import old_servers
from cuewave.parts.custom.abilities import Device
from cuewave.parts.custom.attempts import MOST_ROWS, UNREADABLE, Attempt, attempts
from cuewave.parts.custom.measures import Bonus, FieldName, Measure, Reading
from cuewave.parts.custom.parameters import Parameters, query, unknown_blanks
from cuewave.parts.custom.references import problems
from cuewave.parts.screens import PagesShow, page, pages
from cuewave.parts.settings import Correctable, Name, Section, shaped
from cuewave.parts.trials import Json, Response, Show, Trial, responses_to

CUSTOM_TRIALS = Table(
    "custom-trials",
    "One row for each row of jsPsych data in your own experiments, with a column for each field.",
    (
        Column("part", "The part that ran the experiment", holds="label"),
        Column("attempt", "Which attempt at it, from 1; a reload starts another"),
        Column("counts", "1 for the attempt that ended the part or, if none has, the latest"),
        Column("attempt_ending", "finished, aborted or unfinished", holds="label"),
        Column("row", "Its place in that attempt's data, from 1"),
    ),
    from_entries=True,
)
OWN_MEASURES = (
    Column("attempts", "How many attempts it took"),
    Column("aborted", "1 if the script aborted its timeline"),
    Column("rows", "Rows stored for the attempt that counts"),
    Column("lost_rows", "Rows of that attempt that were made, but did not arrive whole"),
)
# No declared measure's name can begin like this.
_KEPT = "_kept"


class CustomResponse(Response):
    duration_ms: float | None = Field(ge=0)  # type: ignore[assignment]
    """None if the window was closed on the experiment's last page."""
    ending: Literal["finished", "aborted", "passed-over"]
    start: int = Field(ge=0, le=1_000_000)
    """Which start of the experiment this was, within its page load."""
    rows: int = Field(ge=0, le=MOST_ROWS)
    kept: str = Field(max_length=10_000)
    """JSON that only the script reads."""
    message: str = Field(max_length=2000)


class Told(Section):
    """Given to the frame as its name, which a script can read before anything else has loaded."""

    subject: str
    wave: int
    day: int
    part: str
    cell: dict[str, str]
    group: str | None = None
    seed: int
    lastingSeed: int  # noqa: N815 - the name that scripts read
    kept: str


class CustomShow(Show):
    kind = "custom"
    response = CustomResponse
    address: str
    """Of the experiment's page, under the address of study files."""
    told: Told
    devices: list[Device] = Field(default=[])


class Custom(Part):
    """Your own jsPsych 6, 7 or 8 experiment."""

    type: Literal["custom"]
    folder: Annotated[
        str,
        shaped(
            r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}",
            "one folder's name, of up to 60 letters, digits, dots, - and _",
        ),
    ]
    """The folder beside the study file that holds it, with its copy of jsPsych."""
    page: str = Field("index.html", max_length=200)
    """The HTML file to open, within the folder."""
    typical_minutes: float = Field(gt=0, le=600)
    """How long it takes, for the landing page and the hourly pay."""
    after_abort: Literal["stop", "continue"] = "stop"
    """When the script aborts its timeline, `stop` ends the session as ineligible. `continue` goes
    on to the next part, with no bonus and the declared measures unknown."""
    parameters: Parameters = Field(default_factory=dict, max_length=50)
    """What the script finds in its address, such as `{ condition = "{cell.colour}" }`. A value can
    hold `{subject}`, `{wave}`, `{day}`, `{part}`, `{group}` and `{cell.FACTOR}`. `PROLIFIC_PID`,
    `workerId`, `participant`, `subject`, `id` and the like are the subject code; `""` leaves one
    out."""
    devices: list[Device] = Field(default_factory=list, max_length=2)
    """What it may record with: `"microphone"`, `"camera"` or both. The first page tells
    participants."""
    phones: bool = False
    """Whether all of the experiment can be done by touch, on a small screen."""
    measures: dict[Name, Measure] = Field(default_factory=dict, max_length=100)
    """Numbers for rules, the bonus and the `sessions` table."""
    bonus: Bonus | None = None
    """A bonus for a finished timeline."""
    public_fields: Correctable[list[FieldName]] = Field(default=["trial_type"])
    """Fields whose text is yours and not typed by a participant, so may go into the Psych-DS zip.
    Fields that hold only numbers go in anyway."""

    responses: ClassVar = responses_to(CustomShow, PagesShow)
    tables: ClassVar = (CUSTOM_TRIALS,)
    open_ended_kinds: ClassVar = frozenset({"custom"})
    measured_by_browser: ClassVar = True

    @field_validator("page")
    @classmethod
    def _within_the_folder(cls, path: str) -> str:
        path = path.replace("\\", "/").removeprefix("./")
        if {"", ".", ".."} & set(path.split("/")) or not path.lower().endswith((".html", ".htm")):
            raise ValueError('name an HTML file within the folder, such as "index.html"')
        return path

    @model_validator(mode="after")
    def _measures_fit(self) -> Self:
        if taken := [column.name for column in OWN_MEASURES if column.name in self.measures]:
            raise ValueError(f'every such part has a measure "{taken[0]}"; rename yours')
        if self.bonus and self.bonus.measure not in self.measures:
            known = ", ".join(self.measures) or "none"
            raise ValueError(f"the bonus needs one of this part's `measures`. It has: {known}")
        return self

    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | Stop | None:
        if not answers:
            return [self._trial(context)]
        response = answers[0].response
        if response["ending"] != "aborted":
            return None
        if self.after_abort == "stop":
            return Stop("ineligible", response["message"])
        if response["message"] and len(answers) == 1:
            return [pages([page(_("This task has ended"), response["message"])])]
        return None

    def _trial(self, context: Context) -> Trial:
        told = Told(
            subject=context.subject,
            wave=context.wave,
            day=context.day,
            part=context.name,
            cell=dict(context.cell),
            group=context.facts.group,
            seed=context.random("script").getrandbits(31),
            lastingSeed=context.lasting_random("script").getrandbits(31),
            kept=_latest_kept(context)[1],
        )
        address = context.addresses[self.folder] + quote(self.page)
        address += query(self.parameters, context)
        show = CustomShow(address=address, told=told, devices=self.devices)
        return show.trial(table=CUSTOM_TRIALS.name)

    def works_on_phones(self) -> bool:
        return self.phones

    def folders(self) -> Sequence[str]:
        return (self.folder,)

    def blockers(self, outline: Outline) -> list[str]:
        blanks = unknown_blanks(self.parameters, outline.factors)
        saving = old_servers.problems(outline, self.folder, self.page, self.parameters)
        return [*problems(outline, self.folder, self.page), *saving, *blanks]

    @classmethod
    def tabulate(cls, entries: Sequence[Entry], answer: Answer | None) -> list[OpenRow]:
        return [
            OpenRow((number, int(each.counts), each.ending, place + 1), row, each.counts)
            for number, each in enumerate(attempts(entries, answer), 1)
            for place, row in each.rows.items()
        ]

    def fields_to_publish(self) -> Sequence[str]:
        return self.public_fields

    def measure_columns(self) -> Sequence[Column]:
        declared = (Column(name, each.describe()) for name, each in self.measures.items())
        return (*declared, *OWN_MEASURES)

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        response = answers[0].response
        if response["ending"] == "passed-over":
            return {}
        made = attempts(answers[0].entries, answers[0])
        counting = next(each for each in made if each.counts)
        lost = _lost_rows(answers[0], counting)
        rows = _readable(counting) if counting.ending == "finished" and not lost else []
        return {
            **({"in_doubt": list(self.measures)} if lost else {}),
            **{name: each.read(rows).value for name, each in self.measures.items()},
            "attempts": len(made),
            "aborted": int(counting.ending == "aborted"),
            "rows": len(counting.rows),
            "lost_rows": lost,
            _KEPT: [_latest_kept(context)[0] + 1, response["kept"]],
        }

    def awards(self, context: Context, answers: Sequence[Answer]) -> list[Award]:
        counting = _finished_attempt(answers) if self.bonus else None
        if not self.bonus or counting is None:
            return []
        name, rows = self.bonus.measure, _readable(counting)
        if _lost_rows(answers[0], counting):
            reading = Reading(None, "some of the experiment's rows were not kept")
        elif rows:
            reading = self.measures[name].read(rows)
        else:
            return []
        if reading.value is None:
            doubt = f"Could not be worked out, as {reading.doubt}. This is the most it could be"
            return [Award("bonus", self.bonus.cap, doubt=doubt)]
        doubt = reading.doubt and f"For {name}, {reading.doubt}"
        return [Award("bonus", self.bonus.amount(reading.value), doubt=doubt)]

    def largest_awards(self, parts: Mapping[str, Part]) -> list[Award]:
        return [Award("bonus", self.bonus.cap)] if self.bonus else []

    def minutes(self) -> float:
        return self.typical_minutes

    def player(self, persona: Persona, random: Random) -> Player:
        nothing = {"ending": "passed-over", "start": 0, "rows": 0, "kept": "{}", "message": ""}
        return lambda kind, show: nothing | {"duration_ms": 60_000 * self.typical_minutes}


def _readable(attempt: Attempt) -> list[Json]:
    return [row for row in attempt.rows.values() if UNREADABLE not in row]


def _lost_rows(answer: Answer, attempt: Attempt) -> int:
    """What was not kept may have been a change to a row, which is then there but out of date."""
    return max(int(answer.entries_lost), int(answer.response["rows"]) - len(_readable(attempt)))


def _finished_attempt(answers: Sequence[Answer]) -> Attempt | None:
    if not answers or answers[0].response["ending"] != "finished":
        return None
    return next(each for each in attempts(answers[0].entries, answers[0]) if each.counts)


def finished_rows(answers: Sequence[Answer]) -> list[Json] | None:
    """What the declared measures read. None unless the timeline ran to its end, and all of its rows
    were kept."""
    attempt = _finished_attempt(answers)
    return _readable(attempt) if attempt and not _lost_rows(answers[0], attempt) else None


def _latest_kept(context: Context) -> tuple[int, str]:
    """A person has one set of kept values, which each of their experiments hands on to the next."""
    handed_on = (tuple(found[_KEPT]) for found in context.earlier.values() if _KEPT in found)
    return max(handed_on, default=(0, "{}"))
