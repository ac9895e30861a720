"""Measuring and judging earlier sessions by a corrected design. Nothing here touches pay.

What is left to do follows from the database, so it can be stopped anywhere and done by anyone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Self

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import defer

from cuewave.conduct.amendments import history
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import standing, windows
from cuewave.conduct.sessions.facts import finished_session, finished_sessions
from cuewave.conduct.sessions.locks import lock_participant
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.sessions.verdicts import verdicts_of
from cuewave.conduct.studies.pilots import own_parts
from cuewave.conduct.studies.versions import launched_versions
from cuewave.errors import NotFound
from cuewave.parts.base import Json
from cuewave.parts.conditions import SessionFacts
from cuewave.parts.custom.part import Custom
from cuewave.parts.settings import DESIGN_ONLY
from cuewave.store.batches import batched, turn
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import PartRun, Session, Verdict
from cuewave.store.states import Cohort, SessionStatus
from cuewave.store.studies import Amendment, Study
from cuewave.study.model import StudyFile

_SESSIONS_A_TURN = 10
Measures = dict[str, Json]
"""By part."""


@dataclass(frozen=True)
class Standard:
    """The rules and measures of one version."""

    version: int
    file: StudyFile
    corrected_parts: frozenset[str]
    """The own experiments whose measures have not been the same in every version."""

    @classmethod
    def of(cls, lab: Lab, tx: Transaction, study: Study, version: int) -> Self:
        file = lab.version(tx, study.id, version)

        def declared(part: Custom) -> Json:
            return part.model_dump(context=DESIGN_ONLY, include={"measures"})

        corrected = {
            name
            for each in launched_versions(lab, tx, study).values()
            for name, part in own_parts(each).items()
            if isinstance(own := file.parts.get(name), Custom) and declared(own) != declared(part)
        }
        return cls(version, file, frozenset(corrected))

    def record(self, tx: Transaction, session: Session) -> SessionRecord:
        record = SessionRecord(tx, session, self.file, self.version)
        record.earlier_facts = self.past(tx, session.participant_id)
        return record

    def records(self, tx: Transaction, sessions: Sequence[Session]) -> Iterator[SessionRecord]:
        """With their measures, from one query. One at a time, as each keeps the rows it reads."""
        runs, theirs = defaultdict(list), PartRun.session_id.in_([each.id for each in sessions])
        for run in tx.scalars(select(PartRun).where(theirs).options(defer(PartRun.charts))):
            runs[run.session_id].append(run)
        for session in sessions:
            record = self.record(tx, session)
            record.runs = record.in_order(runs[session.id])
            yield record

    def past(self, tx: Transaction, person_id: int) -> Callable[[int], SessionFacts]:
        """Their finished sessions as this version measures them, even if that is not stored yet.
        So it does not matter in which order sessions are judged again."""
        stored = finished_sessions(tx, self.file, person_id)

        @cache
        def on(day: int) -> SessionFacts:
            facts = stored(day)
            if self.corrected_parts.isdisjoint(facts.measures):
                return facts
            session = tx.scalars(finished_session(person_id, day)).one()
            if (session.judged_version or session.version) >= self.version:
                return facts
            corrected = self.measured_again(self.record(tx, session))
            return replace(facts, measures={**facts.measures, **corrected})

        return on

    def measured_again(self, record: SessionRecord) -> Measures:
        """From the stored rows. Only declared measures are replaced, not what a script kept."""
        found = {}
        for name, stored in record.measures.items():
            part = self.file.parts[name]
            # A part that was passed over has no rows, and no measures.
            if name in self.corrected_parts and isinstance(part, Custom) and stored:
                fresh, keys = record.measure(name), (*part.measures, "in_doubt")
                found[name] = stored | {key: fresh[key] for key in keys if key in fresh}
        return found


def _keep(record: SessionRecord, measures: Measures) -> None:
    for name, values in measures.items():
        record.runs[name].measures = values


def _apply(standard: Standard, tx: Transaction, found: Mapping[SessionRecord, Measures]) -> None:
    """The caller holds the people's locks, and reviews their standing afterwards."""
    finished = [each for each in found if each.session.status == SessionStatus.FINISHED]
    theirs = Verdict.session_id.in_([each.session.id for each in finished])
    earlier = defaultdict(list)
    for verdict in tx.scalars(select(Verdict).where(theirs)):
        earlier[verdict.session_id].append(verdict.as_kept())
    tx.execute(delete(Verdict).where(theirs))
    for record, measures in found.items():
        _keep(record, measures)
        record.session.judged_version = standard.version
    for session in (each.session for each in finished if each.session.first_verdicts is None):
        session.first_verdicts = earlier[session.id]
    tx.add_all([verdict for record in finished for verdict in verdicts_of(record)[1]])


def correction_since(lab: Lab, record: SessionRecord) -> Standard | None:
    """For a session that is finishing: a correction that was made after it began."""
    tx, session = record.tx, record.session
    if session.cohort != Cohort.REAL:
        return None
    if (version := history.latest_correction(tx, session.study_id)) <= session.version:
        return None
    return Standard.of(lab, tx, tx.get_one(Study, session.study_id), version)


def corrected_past(
    lab: Lab, tx: Transaction, session: Session, file: StudyFile
) -> Callable[[int], SessionFacts]:
    """For a session that is finishing, while a correction may not have reached the earlier ones."""

    @cache
    def past() -> Callable[[int], SessionFacts]:
        version = history.latest_correction(tx, session.study_id)
        if session.cohort != Cohort.REAL or not version:
            return finished_sessions(tx, file, session.participant_id)
        standard = Standard.of(lab, tx, tx.get_one(Study, session.study_id), version)
        return replace(standard, file=file).past(tx, session.participant_id)

    return lambda day: past()(day)


def measure_as_begun(lab: Lab, record: SessionRecord) -> None:
    """A session that had run out of time was measured again, and may yet be finished. Its first
    verdicts, and whether its bonus is held, must rest on its own version."""
    study = record.tx.get_one(Study, record.session.study_id)
    _keep(record, Standard.of(lab, record.tx, study, record.version).measured_again(record))


def judge_again(standard: Standard, tx: Transaction, session: Session) -> None:
    record = standard.record(tx, session)
    _apply(standard, tx, {record: standard.measured_again(record)})


def concerned(study: Study, now: datetime) -> ColumnElement[bool]:
    """For a query that joins sessions to their people. One under way is judged when it finishes."""
    ours = (Session.study_id == study.id) & (Session.cohort == Cohort.REAL)
    has_data = ~Participant.data_deleted | Participant.deletion_unconfirmed
    return ours & has_data & ~windows.under_way(now)


def waiting(tx: Transaction, study: Study, now: datetime) -> Sequence[int]:
    """The sessions that the latest correction has yet to reach."""
    if not (version := history.latest_correction(tx, study.id)):
        return []
    behind = func.coalesce(Session.judged_version, Session.version) < version
    query = select(Session.id).join(Participant).where(concerned(study, now), behind)
    return tx.scalars(query.order_by(Session.participant_id, Session.id)).all()


def catch_up_everywhere(lab: Lab) -> None:
    corrected = select(Amendment.study_id).filter_by(rejudges=True).where(history.IS_MADE)
    with lab.db.read() as tx:
        studies = tx.scalars(select(Study).where(Study.id.in_(corrected))).all()
    for study in studies:
        catch_up(lab, study)


def catch_up(lab: Lab, study: Study) -> None:
    with lab.db.read() as tx:
        study = tx.get_one(Study, study.id)
        if not (ids := waiting(tx, study, lab.clock())):
            return
        standard = Standard.of(lab, tx, study, history.latest_correction(tx, study.id))
    if standard.file.why_unplayable:
        return
    for some in batched(ids, _SESSIONS_A_TURN):
        # Reading the rows can take long, so it comes before the transaction that saves wait for.
        with lab.db.read() as tx:
            sessions = tx.scalars(select(Session).where(Session.id.in_(some))).all()
            found = {
                record.session.id: _Worked(
                    record.session.participant_id, record.measures, standard.measured_again(record)
                )
                for record in standard.records(tx, sessions)
            }
        with turn(lab.db) as tx:
            if history.latest_correction(tx, study.id) != standard.version:
                return
            _store(standard, tx, found)


@dataclass(frozen=True)
class _Worked:
    person_id: int
    read: Measures
    measures: Measures


def _store(standard: Standard, tx: Transaction, found: Mapping[int, _Worked]) -> None:
    people = {}
    for person_id in sorted({each.person_id for each in found.values()}):
        try:
            people[person_id] = lock_participant(tx, person_id)
        except NotFound:
            continue
    sessions, due = tx.scalars(select(Session).where(Session.id.in_(found))).all(), {}
    for record in standard.records(tx, sessions):
        session = record.session
        person = people.get(session.participant_id)
        if person is None or person.data_are_gone:
            continue
        # Whatever has changed since it was read is left for the next time.
        is_behind = (session.judged_version or 0) < standard.version
        if is_behind and record.measures == found[session.id].read:
            due[record] = found[session.id].measures
    _apply(standard, tx, due)
    standing.review(tx, *people.values())
