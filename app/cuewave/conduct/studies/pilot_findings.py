"""What each pilot of an own experiment found. Today's measures and rules are tried on its rows, so
a correction needs no new pilot."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.studies.pilots import own_parts, present_files
from cuewave.core.words import count_of
from cuewave.parts.base import Json
from cuewave.parts.custom.attempts import attempts
from cuewave.parts.custom.fields import DataField, fields_of
from cuewave.parts.custom.measures import Reading
from cuewave.parts.custom.part import Custom, finished_rows
from cuewave.store.database import Transaction
from cuewave.store.sessions import Event, IssuedTrial, Session
from cuewave.store.states import Cohort
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile
from cuewave.study.rules import Judgement, declared_by, judge

LATEST_PILOTS = 10
_FAULTS = {"missing-file": "Missing file", "blocked": "Blocked", "error": "Error"}
_REPORTED = _FAULTS | {"absorbed": "Saved here instead of"}
_MOST_OF_A_KIND = 20
_ENDINGS = {"finished": "reached the end", "aborted": "was aborted by its script"}


@dataclass(frozen=True)
class Report:
    label: str
    detail: str
    is_fault: bool


@dataclass(frozen=True)
class PartFindings:
    name: str
    is_present: bool
    """It was played with the files that it has now."""
    ending: str | None
    rows: int
    minutes: float | None
    typical_minutes: float
    reports: list[Report]
    fields: list[DataField]
    measures: dict[str, Reading]

    @property
    def summary(self) -> str:
        ending = _ENDINGS.get(self.ending or "", "did not reach the end")
        took = "" if self.minutes is None else f" in {self.minutes:.1f} minutes"
        files = "" if self.is_present else ", on other files"
        return f"{self.name} {ending}{took}, with {count_of(self.rows, 'row', 'rows')}{files}."

    @property
    def too_long(self) -> str | None:
        if self.is_present and (self.minutes or 0) > 1.25 * self.typical_minutes + 1:
            return (
                f"That is longer than its `typical_minutes` of {self.typical_minutes:g}, which "
                "participants are told, and by which the hourly pay is judged."
            )
        return None


@dataclass(frozen=True)
class Pilot:
    subject: str
    started_at: datetime
    day: int
    parts: list[PartFindings]
    judgements: list[Judgement]

    def lines(self) -> Iterator[str]:
        """For a terminal, which must not be sent a script's control characters."""
        for line in self._lines():
            yield "".join(each if each.isprintable() else " " for each in line)

    def _lines(self) -> Iterator[str]:
        yield f"Pilot {self.subject}, day {self.day}, {self.started_at:%-d %b %Y, %H:%M UTC}"
        for part in self.parts:
            yield f"  {part.summary} {part.too_long or ''}".rstrip()
            yield from (f"    {each.label}: {each.detail}" for each in part.reports)
            if part.fields:
                yield f"    Fields: {', '.join(field.name for field in part.fields)}"
            for name, reading in part.measures.items():
                value = f"unknown, as {reading.doubt}" if reading.value is None else reading
                yield f"    Measure {name}: {value}"
        for each in self.judgements:
            value = "" if each.value is None else f", as {each.rule.subjects} is {each.value:g}"
            yield f"  Rule {each.rule.name}: {each.outcome}{value}"


def latest_pilots(lab: Lab, tx: Transaction, study: Study) -> list[Pilot]:
    """Of those who got as far as an own experiment, the latest first."""
    file, is_present = lab.file(tx, study), present_files(lab, tx, study)
    if not (parts := own_parts(file)):
        return []
    trials = select(IssuedTrial.part, IssuedTrial.seq).order_by(IssuedTrial.seq)
    trials = trials.where(IssuedTrial.kind == "custom", IssuedTrial.part.in_(parts))
    query = select(Session).filter_by(study_id=study.id, cohort=Cohort.PILOT)
    query = query.where(trials.where(IssuedTrial.session_id == Session.id).exists())
    pilots = []
    for session in tx.scalars(query.order_by(Session.id.desc()).limit(LATEST_PILOTS)).all():
        record = SessionRecord(tx, session, file)
        found = [
            _findings(record, name, parts[name], seq, is_present=is_present(name, session.version))
            for name, seq in tx.execute(trials.where(IssuedTrial.session_id == session.id)).all()
        ]
        who = session.participant.subject, session.started_at, session.day
        pilots.append(Pilot(*who, found, _judged(record, file, found)))
    return pilots


def offered_fields(pilots: list[Pilot], name: str) -> list[DataField]:
    """Those of the fullest pilot of the present files or, failing that, of earlier ones."""
    found = [part for pilot in pilots for part in pilot.parts if part.name == name and part.fields]
    best = max(found, key=lambda part: (part.is_present, part.rows), default=None)
    return best.fields if best else []


def _findings(
    record: SessionRecord, name: str, part: Custom, seq: int, *, is_present: bool
) -> PartFindings:
    answers = record.answers(name)
    answer = answers[0] if answers else None
    rows = whole = finished_rows(answers)
    if rows is None:
        made = attempts(record.answers.entries(seq), answer)
        rows = [row for each in made if each.counts for row in each.rows.values()]
    ending = answer.response["ending"] if answer else None
    duration_ms = answer.response["duration_ms"] if answer else None
    why = "some rows were not kept" if ending == "finished" else "it did not reach the end"
    return PartFindings(
        name=name,
        is_present=is_present,
        ending=ending,
        rows=len(rows),
        minutes=None if duration_ms is None else duration_ms / 60_000,
        typical_minutes=part.typical_minutes,
        reports=list(_reports(record, seq)),
        fields=fields_of(rows),
        measures={
            measure: Reading(None, why) if whole is None else each.read(whole)
            for measure, each in part.measures.items()
        },
    )


def _reports(record: SessionRecord, seq: int) -> Iterator[Report]:
    query = select(Event.kind, Event.detail).filter_by(session_id=record.session.id, seq=seq)
    events = record.tx.execute(query.where(Event.kind.in_(_REPORTED)).order_by(Event.id)).all()
    for kind, label in _REPORTED.items():
        details = _each_once(detail[:400] for each, detail in events if each == kind)
        if more := details[_MOST_OF_A_KIND:]:
            details[_MOST_OF_A_KIND:] = [f"{len(more):,} more, in the rehearsal's `events` table"]
        yield from (Report(label, detail, kind in _FAULTS) for detail in details)


def _each_once(details: Iterable[str]) -> list[str]:
    """The error that stopped a task is logged again, as an error and with the files not found."""
    found = dict.fromkeys(re.sub(r"^(Error: )+", "", detail) for detail in details)
    return [each for each in found if each.rpartition(". Not found: ")[0] not in found]


def _judged(record: SessionRecord, file: StudyFile, found: list[PartFindings]) -> list[Judgement]:
    """As a real participant would be."""
    measures: dict[str, Json] = record.measures
    for part in found:
        values = {name: reading.value for name, reading in part.measures.items()}
        measures[part.name] = measures.get(part.name, {}) | values
    parts = {name: file.parts[name] for name in record.session.plan if name in file.parts}
    facts = replace(record.facts, declares=declared_by(file.parts))
    return judge(file.rules_in_force, parts, measures, day=facts.day, facts=facts)
