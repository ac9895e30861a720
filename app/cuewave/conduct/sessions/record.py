"""A stored session, as the pure parts see it."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar, cast

import orjson
from sqlalchemy import bindparam, func, select

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.answers import Stamp, StoredAnswers, TooLarge
from cuewave.conduct.sessions.facts import facts_of, finished_sessions
from cuewave.conduct.studies.served_files import folder_address
from cuewave.core.language import ENGLISH, speaking
from cuewave.parts.base import Answer, Award, Chart, Context, Json, Part, Stop, Trial
from cuewave.parts.conditions import Facts, SessionFacts
from cuewave.store.database import Transaction
from cuewave.store.saves import insert_trials
from cuewave.store.sessions import IssuedTrial, PartRun, Session, Verdict
from cuewave.study.model import StudyFile
from cuewave.study.rules import Effect, Outcome

T = TypeVar("T")
Ask = Callable[[Part, Context, Sequence[Answer]], T]

_RUNS = select(PartRun).filter_by(session_id=bindparam("session"))
_LAST_SEQ = select(func.max(IssuedTrial.seq)).filter_by(session_id=bindparam("session"))
_TESTED = ";" + Verdict.measure
_FAILED = select(Verdict.rule).where(
    Verdict.session_id == PartRun.session_id,
    Verdict.outcome == Outcome.FAILED,
    Verdict.effect == Effect.DROP_SESSION,
    # Not LIKE, to which the _ in a name would mean any character.
    func.replace(_TESTED, ";" + PartRun.name + ".", "") != _TESTED,
)
_IS_SOUND = ~_FAILED.exists() | PartRun.name.in_(bindparam("own", expanding=True))
_OTHER_RUNS = (
    select(PartRun.name, PartRun.type, PartRun.measures, Session.voided_at)
    .join(Session)
    .where(Session.participant_id == bindparam("person"), Session.id != bindparam("session"))
    .order_by(Session.voided_at.is_(None), _IS_SOUND, Session.wave, Session.id)
)


@dataclass(frozen=True)
class Question:
    """For a part, with all of its context that could change."""

    ask: Ask[Any]
    session_id: int
    version: int
    name: str
    earlier_runs: int
    earlier: bytes


@dataclass(frozen=True)
class Result:
    value: Any
    rests_on: dict[str, Stamp]
    """By part."""


worked_out: ContextVar[dict[Question, Result] | None] = ContextVar("worked out", default=None)
"""Set by `measuring.run`. Elsewhere every question is answered on the spot."""


class NotWorkedOut(Exception):
    """Holds a question that is too large for this transaction, and the session's size."""


class Issued(NamedTuple):
    """A trial as it is stored."""

    part: str
    trial: Trial
    step: int
    at: datetime


def as_stored(value: T) -> T:
    """What reading it back from a JSON column would give, such as a list for a tuple."""
    return cast(T, orjson.loads(orjson.dumps(value)))


class SessionRecord:
    def __init__(
        self, tx: Transaction, session: Session, file: StudyFile, version: int | None = None
    ) -> None:
        """`version` is that of `file`, if it is not the session's own."""
        self.version = version or session.version
        self.tx = tx
        self.session = session
        self.file = file
        self.answers = StoredAnswers(tx, session, file)
        self.waiting: dict[int, Issued] | None = None
        """By `seq`, the trials that are unanswered. Known only once it has issued some itself."""
        self._last_seq: int | None = None

    @classmethod
    def of(cls, lab: Lab, tx: Transaction, session: Session) -> Self:
        """On the version of the study that it began with."""
        return cls(tx, session, lab.version(tx, session.study_id, session.version))

    @cached_property
    def runs(self) -> dict[str, PartRun]:
        return self.in_order(self.tx.scalars(_RUNS, {"session": self.session.id}))

    def in_order(self, found: Iterable[PartRun]) -> dict[str, PartRun]:
        """In the order begun, whichever the database gives them in."""
        runs = {run.name: run for run in found}
        return {name: runs[name] for name in self.session.plan if name in runs} | runs

    @cached_property
    def _other_runs(self) -> list[tuple[str, str, Json | None]]:
        """The person's other sessions, oldest first. A voided one's measures count only where
        nothing else supplies them. So do those that got their session dropped, such as a titration
        that never settled, but an own experiment hands on what it kept regardless."""
        own = [name for name, part in self.file.parts.items() if part.measured_by_browser]
        wanted = {"person": self.session.participant_id, "session": self.session.id, "own": own}
        return [
            (name, part_type, None if voided_at and name in self.session.plan else measures)
            for name, part_type, measures, voided_at in self.tx.execute(_OTHER_RUNS, wanted)
        ]

    @property
    def measures(self) -> dict[str, Json]:
        return {name: run.measures for name, run in self.runs.items() if run.measures is not None}

    @property
    def own_facts(self) -> SessionFacts:
        parts = self.file.parts
        return SessionFacts(
            self.session.plan, self.measures, lambda name: parts[name].given(self.answers(name))
        )

    @cached_property
    def earlier_facts(self) -> Callable[[int], SessionFacts]:
        return finished_sessions(self.tx, self.file, self.session.participant_id)

    @property
    def facts(self) -> Facts:
        """As they stand now."""
        person, day = self.session.participant, self.session.day
        return facts_of(self.file, person, day, self.own_facts, self.earlier_facts, self._declared)

    @cached_property
    def _declared(self) -> Facts:
        return self.file.facts_on(self.session.day)

    def settle(self, name: str, *, given: bool) -> None:
        """Decides a part that was undecided."""
        session = self.session
        session.undecided = [each for each in session.undecided or () if each != name] or None
        session.plan = [each for each in session.plan if given or each != name]
        vars(self).pop("_whole_minutes", None)

    def begin(self, name: str) -> PartRun:
        if name not in self.runs:
            part_type = self.file.parts[name].type
            types = [run[1] for run in self._other_runs] + [r.type for r in self.runs.values()]
            self.runs[name] = PartRun(session_id=self.session.id, name=name, type=part_type)
            self.runs[name].earlier_runs = types.count(part_type)
            self.tx.add(self.runs[name])
            # A part's trials are issued only once it has begun.
            self.answers.read.setdefault(name, [])
        return self.runs[name]

    @property
    def open_part(self) -> str | None:
        return next((name for name, run in self.runs.items() if run.measures is None), None)

    def next_step(self, name: str) -> Sequence[Trial] | Stop | None:
        return self._ask(_next_step, name)

    def measure(self, name: str) -> Json:
        return self._ask(_measure, name)

    def awards(self, name: str) -> list[Award]:
        return self._ask(_awards, name)

    @cached_property
    def minutes(self) -> dict[str, float]:
        return {name: self.file.parts[name].minutes() for name in self.session.plan}

    @cached_property
    def _whole_minutes(self) -> float:
        session, undecided = self.session, self.session.undecided or ()
        decided = sum(self.minutes[name] for name in session.plan if name not in undecided)
        return decided + self.file.most_minutes(session.day, undecided)

    def progress(self, name: str, minutes_into_it: float) -> float:
        """How far through the session that point of a part comes, from 0 to 1."""
        return self.progress_at(name, [minutes_into_it])[0]

    def progress_at(self, name: str, points: Iterable[float]) -> list[float]:
        before = self.session.plan[: self.session.plan.index(name)]
        done, whole = sum(self.minutes[each] for each in before), self._whole_minutes or 1
        return [round((done + minutes) / whole, 3) for minutes in points]

    def conclude(self, name: str) -> None:
        run = self.begin(name)
        measures, run.charts = self._ask(_measures_and_charts, name)
        run.measures = as_stored(measures)
        # A correction that had reached the session has not reached this part.
        self.session.judged_version = None

    def _ask(self, ask: Ask[T], name: str) -> T:
        earlier_runs = self.runs[name].earlier_runs
        earlier = {other: found for other, _, found in self._other_runs if found is not None}
        context = self._context(name, earlier_runs, earlier | self.measures)
        if (results := worked_out.get()) is None:
            return self._put(ask, context)
        try:
            with self.answers.only_if_quick():
                return self._put(ask, context)
        except TooLarge:
            as_text = orjson.dumps(dict(sorted(context.earlier.items())))
            question = Question(ask, self.session.id, self.version, name, earlier_runs, as_text)
        result = results.get(question)
        if result and all(self.answers.are_as(*each) for each in result.rests_on.items()):
            return cast(T, result.value)
        raise NotWorkedOut(question, self.session.quota_used)

    def work_out(self, question: Question) -> Result:
        name = question.name
        context = self._context(name, question.earlier_runs, orjson.loads(question.earlier))
        value = self._put(question.ask, context)
        return Result(value, {part: self.answers.stamp(part) for part in self.answers.read})

    def _put(self, ask: Ask[T], context: Context) -> T:
        """Only what is shown is in the study's language, so no measure can depend on it."""
        with speaking(self.file.speech if ask is _next_step else ENGLISH):
            return ask(self.file.parts[context.name], context, self.answers(context.name))

    def _context(self, name: str, earlier_runs: int, earlier: dict[str, Json]) -> Context:
        session, person = self.session, self.session.participant
        return Context(
            name=name,
            seed=person.seed,
            subject=person.subject,
            wave=session.wave,
            day=session.day,
            sitting=session.sitting,
            earlier_runs=earlier_runs,
            cell=self.file.levels(person.cell),
            currency=self.file.pay.currency,
            parts=self.file.parts,
            earlier=earlier,
            answers_of=self.answers,
            facts=self.facts,
            addresses={
                folder: folder_address(self.tx, session.study_id, session.version, folder)
                for folder in self.file.parts[name].folders()
            },
        )

    def next_seq(self) -> int:
        if self._last_seq is None:
            found = self.tx.connection().scalar(_LAST_SEQ, {"session": self.session.id})
            self._last_seq = found or 0
        return self._last_seq + 1

    def issue(
        self, name: str, step: Sequence[Trial], progress: Sequence[float], now: datetime
    ) -> None:
        """Stores a part's next step, when every earlier trial has been answered."""
        first, session_id = self.next_seq(), self.session.id
        rows = [
            {
                "session_id": session_id,
                "seq": seq,
                "part": name,
                "step": first,
                "kind": trial.kind,
                "export": trial.table,
                "show": trial.show,
                "key": trial.key,
                "progress": share,
                "issued_at": now,
            }
            for seq, (trial, share) in enumerate(zip(step, progress, strict=True), first)
        ]
        insert_trials(self.tx.connection(), rows)
        self._last_seq = first + len(step) - 1
        self.waiting = {
            seq: Issued(name, Trial(**fields), first, now)
            for seq, fields in enumerate(as_stored(list(map(vars, step))), first)
        }

    def take_in(self, responses: Sequence[Json]) -> None:
        """Rows of `responses` that have just been stored, for the first of those `waiting`."""
        assert self.waiting is not None
        given = as_stored([[row["data"], row["rows"]] for row in responses])
        for row, (data, rows) in zip(responses, given, strict=True):
            part, trial, step, issued_at = self.waiting.pop(row["seq"])
            if (known := self.answers.read.get(part)) is not None:
                times = issued_at, row["answered_at"], row["received_at"]
                known.append(Answer(trial, data, rows, step, *times, row["tab"]))

    def supply(self, name: str, answers: list[Answer]) -> None:
        """For a caller that already holds what is stored."""
        self.answers.read[name] = answers


def _next_step(
    part: Part, context: Context, answers: Sequence[Answer]
) -> list[Trial] | Stop | None:
    return part.next_step(context, answers)


def _measure(part: Part, context: Context, answers: Sequence[Answer]) -> Json:
    return part.measure(context, answers)


def _awards(part: Part, context: Context, answers: Sequence[Answer]) -> list[Award]:
    return part.awards(context, answers)


def _measures_and_charts(
    part: Part, context: Context, answers: Sequence[Answer]
) -> tuple[Json, list[Chart] | None]:
    return part.measure(context, answers), list(part.charts(answers)) or None
