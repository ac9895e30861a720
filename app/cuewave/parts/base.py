"""What a part is: a pure function from settings, seed and answers so far to the next step."""

import builtins
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from math import inf
from random import Random
from typing import Any, ClassVar, Literal

from pydantic import Field

from cuewave.parts.columns import Column, Table
from cuewave.parts.conditions import Condition, Facts, Given, Item, all_of, at_levels
from cuewave.parts.settings import Name, Section
from cuewave.parts.trials import Inline as Inline
from cuewave.parts.trials import Json as Json
from cuewave.parts.trials import Prose as Prose
from cuewave.parts.trials import Response as Response
from cuewave.parts.trials import Show as Show
from cuewave.parts.trials import Trial as Trial
from cuewave.parts.trials import responses_to as responses_to


@dataclass(slots=True)
class Entry:
    """One of any number of rows that an open-ended trial sends while it runs."""

    tab: int
    """The page load that sent it. Numbers start again in each."""
    number: int
    data: Json


@dataclass(slots=True)
class OpenRow:
    """An exported row that was made of entries."""

    declared: Sequence[Any]
    """A value for each of the table's own columns after the first, which is the part's name."""
    fields: Json
    """Whatever else the browser reported. Each field becomes a column."""
    counts: bool
    """False if other rows have taken its place."""


@dataclass(frozen=True)
class Answer:
    trial: Trial
    response: Json
    rows: Sequence[Json]
    step: int = 0
    issued_at: datetime | None = None
    """The three times are None in imported data."""
    answered_at: datetime | None = None
    """When it was received, less the time it says it spent queued in the browser."""
    received_at: datetime | None = None
    tab: int = 1
    entries: Sequence[Entry] = ()
    entries_lost: bool = False
    """The session was full, so some that this answer's page load sent were not kept."""


@dataclass(frozen=True)
class Stop:
    """Ends the session unfinished."""

    ending: Literal["declined", "ineligible"]
    reason: str | None = None
    """What the person is told, where it is not that they are ineligible. It may be empty."""


@dataclass(frozen=True)
class Award:
    kind: Literal["bonus", "lottery", "raise"]
    amount: Decimal
    currency: str | None = None
    """None for the currency that the study pays in."""
    due_in_days: int = 0
    doubt: str = ""
    """Why the amount can't be relied on. It is then held until the researcher has decided."""


@dataclass(frozen=True)
class Chart:
    """One session's share of a dashboard figure."""

    title: str
    x_label: str
    y_label: str
    series: dict[str, list[float | None]]
    style: Literal["curve", "histogram"] = "curve"
    """Curves are averaged over sessions point by point, with x from 1; histograms pool values."""


@dataclass(frozen=True)
class Procedure:
    """What a part does as it is set, in words for a paper's Methods."""

    summary: str
    departures: Sequence[str] = ()
    """A sentence for each way in which it differs from the published task."""


@dataclass(frozen=True)
class Context:
    """What a part may know beyond its own settings and answers."""

    name: str
    seed: str
    subject: str = ""
    wave: int = 1
    day: int = 0
    sitting: int = 1
    """Above 1 when a voided wave was issued again."""
    earlier_runs: int = 0
    """How often this person has begun a part of this type before."""
    cell: Mapping[str, str] = field(default_factory=dict)
    currency: str = "USD"
    parts: Mapping[str, "Part"] = field(default_factory=dict)
    earlier: Mapping[str, Json] = field(default_factory=dict)
    """By part, the measures of its latest finished run: in this session, or else an earlier one."""
    answers_of: Callable[[str], Sequence[Answer]] = lambda part: ()
    """Another part's answers in this session."""
    addresses: Mapping[str, str] = field(default_factory=dict)
    """For each of the part's folders, where it is served, under the page's `data-files-url`."""
    facts: Facts = field(default_factory=Facts)
    """For `Condition.holds`."""

    def random(self, purpose: str) -> Random:
        """The same draws whenever this part asks in this session, and others anywhere else."""
        return Random(f"{self.seed}/{self.wave}/{self.sitting}/{self.name}/{purpose}")

    def lasting_random(self, purpose: str) -> Random:
        """The same draws in all of this person's sessions and parts."""
        return Random(f"{self.seed}/{purpose}")


@dataclass(frozen=True)
class Outline:
    """The study around a part, for finding problems before anyone plays."""

    name: str
    parts: Mapping[str, "Part"]
    waves: Sequence[Sequence[str]]
    """Each wave's part names, in order."""
    factors: Mapping[str, Sequence[str]]
    currency: str
    files: frozenset[str] = frozenset()
    """The paths of the files that were pushed beside the study file."""
    read: Callable[[str], bytes] = lambda path: b""
    """The content of one of them. Only `blockers` is given this."""
    go_together: Callable[[str, str], bool] = lambda one, other: True
    """Whether one session could give both of these parts."""

    def shares_a_session_with(self, kind: type["Part"]) -> bool:
        """Whether somebody could get this part and another of that kind in one session."""
        others = {name for wave in self.waves if self.name in wave for name in wave} - {self.name}
        rivals = (name for name in others if isinstance(self.parts[name], kind))
        return any(self.go_together(self.name, name) for name in rivals)


@dataclass
class Persona:
    """A simulated person. Traits last from wave to wave, and are stored as true parameters."""

    seed: str
    careless: bool = False
    traits: dict[str, float] = field(default_factory=dict)

    def trait(self, name: str, draw: Callable[[Random], float]) -> float:
        if name not in self.traits:
            self.traits[name] = draw(Random(f"{self.seed}/{name}"))
        return self.traits[name]


Player = Callable[[str, Json], Json]
"""Answers one trial from what a browser would get: its kind and its parameters."""


class Part(Section):
    """Subclasses anywhere under `cuewave.parts` are found by their `type`."""

    type: str
    when: Condition | None = None
    """Give this part only if this holds."""
    only_when: dict[Name, Name] = Field(default_factory=dict)
    """Short for a `when` on counterbalancing levels, as in `{ order = "before" }`."""

    responses: ClassVar[Mapping[str, builtins.type[Response]]]
    """For each kind of trial that it issues, the shape of the response."""
    tables: ClassVar[tuple[Table, ...]] = ()
    starts_with: ClassVar[Mapping[str, Any]] = {}
    """Settings for a part that is added in Setup, where stored studies need another default."""
    gives_consent: ClassVar[bool] = False
    is_one_page: ClassVar[bool] = False
    """Its one answer is all that `measure` needs, so an alert need not wait for the next step."""
    open_ended_kinds: ClassVar[frozenset[str]] = frozenset()
    """Kinds of trial that may send entries."""
    measured_by_browser: ClassVar[bool] = False
    """Its data come from a script that is not ours. Its simulated player only passes over it."""

    @property
    def at_levels(self) -> Condition | None:
        return at_levels(*self.only_when.items())

    @property
    def written_when(self) -> Condition | None:
        """A lab's part may have a setting of its own that is called `when`."""
        return self.when if isinstance(self.when, Condition) else None

    @property
    def who_gets_it(self) -> Condition | None:
        return all_of((self.at_levels, self.written_when))

    @abstractmethod
    def next_step(self, context: Context, answers: Sequence[Answer]) -> list[Trial] | Stop | None:
        """Called once everything issued has been answered. None means that the part is over."""

    @abstractmethod
    def minutes(self) -> float:
        """How long it typically takes."""

    @abstractmethod
    def player(self, persona: Persona, random: Random) -> Player:
        """A simulated player for one run of the part."""

    def typical_trials(self) -> int:
        """About how many trials it issues, screens included, for the progress bar."""
        return 1

    def works_on_phones(self) -> bool:
        """Whether all of it can be done by touch, on a screen that is 320 pixels wide."""
        return False

    def prerequisites(self) -> Sequence[str]:
        """The parts that must have been played first, for a pilot of this part alone."""
        return ()

    def folders(self) -> Sequence[str]:
        """The folders beside the study file that it needs served."""
        return ()

    def score(self, trial: Trial, response: Json) -> list[Json]:
        """The rows for `trial.table`. Raises ValueError if the response can't answer the trial."""
        return []

    @classmethod
    def tabulate(cls, entries: Sequence[Entry], answer: Answer | None) -> list[OpenRow]:
        """One trial's rows, for a table that is made `from_entries`. It may be unanswered."""
        return []

    def fields_to_publish(self) -> Sequence[str]:
        """The fields of those rows whose text may go into public copies."""
        return ()

    def oddity(self, trial: Trial, response: Json) -> str | None:
        """A flag for a response that can be scored, but that our plugin should never send."""
        return None

    def measure_columns(self) -> Sequence[Column]:
        """The measures that rules can test and that `sessions` exports."""
        return ()

    def measure(self, context: Context, answers: Sequence[Answer]) -> Json:
        """Sum up a finished run. None stands for unknown. Undeclared values are kept for
        `Context.earlier`, and not exported."""
        return {}

    def range_of_measure(self, measure: str) -> tuple[float, float]:
        """The least and the most that a measure can be, for finding conditions beyond them."""
        shares = (column.name for column in self.measure_columns() if column.unit == "share")
        return (0, 1) if measure in shares else (-inf, inf)

    def askable(self) -> Mapping[str, Item]:
        """By name, the questions whose `answer` a condition can test."""
        return {}

    def questions_on(self, trial: Trial) -> Sequence[str]:
        """The names of a page's questions, in the order shown."""
        return ()

    def given(self, answers: Sequence[Answer]) -> Mapping[str, Given]:
        """The answers so far to those questions."""
        return {}

    def charts(self, answers: Sequence[Answer]) -> list[Chart]:
        return []

    def procedure(self, outline: Outline) -> Procedure | None:
        return None

    def awards(self, context: Context, answers: Sequence[Answer]) -> list[Award]:
        """What these answers have earned. They stop short if the person withdrew."""
        return []

    def largest_awards(self, parts: Mapping[str, "Part"]) -> list[Award]:
        return []

    def ordered_texts(self) -> Mapping[tuple[str | int, ...], Sequence[str]]:
        """By their place in its settings, the lists of wording whose order gives answers their
        meaning. After launch an entry may be corrected, but not moved."""
        return {}

    def faults(self, outline: Outline) -> list[str]:
        """What would stop the part from running at all. A study file with any is refused."""
        return []

    def blockers(self, outline: Outline) -> list[str]:
        """What must be supplied before launch, though rehearsals run without it."""
        return []
