"""Gathers what conditions read about a person. Nothing is fetched until a condition asks for it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from cuewave.parts.base import Answer, Trial
from cuewave.parts.conditions import Facts, Given, SessionFacts
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import IssuedTrial, PartRun, Session, StoredResponse
from cuewave.store.states import Cohort, SessionStatus
from cuewave.study.model import StudyFile


def facts_of(
    file: StudyFile,
    person: Participant | Row[*tuple[Any, ...]],
    day: int,
    today: SessionFacts,
    earlier: Callable[[int], SessionFacts],
    on_that_day: Facts | None = None,
) -> Facts:
    """A caller that asks often may keep `file.facts_on(day)`, and give it."""
    facts = on_that_day or file.facts_on(day)
    skipped_ahead = False
    if person.cohort == Cohort.PILOT:
        for_all = {name for name in facts.waves.get(day, ()) if not file.parts[name].who_gets_it}
        skipped_ahead = (day > 0 and not person.anchor_at) or not for_all <= set(today.parts)
    levels = file.levels(person.cell)
    return Facts(
        day, facts.waves, facts.declares, today, earlier, levels, person.group, skipped_ahead
    )


def finished_session(person_id: int, day: int) -> Select[Session]:
    """One that was voided, or not finished, tells nothing."""
    query = select(Session).filter_by(participant_id=person_id, day=day, voided_at=None)
    return query.filter_by(status=SessionStatus.FINISHED).order_by(Session.id.desc()).limit(1)


def finished_sessions(
    db: Transaction | Connection, file: StudyFile, person_id: int
) -> Callable[[int], SessionFacts]:
    """By day."""

    @cache
    def on(day: int) -> SessionFacts:
        query = finished_session(person_id, day).with_only_columns(Session.id, Session.plan)
        found = db.execute(query).first()
        return _stored(db, file, *found) if found else SessionFacts()

    return on


def facts_in_session(db: Transaction | Connection, file: StudyFile, session_id: int) -> Facts:
    """For a caller without a `SessionRecord`, such as a save. It sees every stored answer."""
    query = select(Participant.id, Participant.cell, Participant.group, Participant.cohort)
    query = query.add_columns(Participant.anchor_at, Session.day, Session.plan).join(Session)
    found = db.execute(query.where(Session.id == session_id)).one()
    today = _stored(db, file, session_id, found.plan)
    return facts_of(file, found, found.day, today, finished_sessions(db, file, found.id))


def _stored(
    db: Transaction | Connection, file: StudyFile, session_id: int, plan: Sequence[str]
) -> SessionFacts:
    @cache
    def answers(part: str) -> Mapping[str, Given]:
        trial, response = IssuedTrial, StoredResponse
        query = select(trial.kind, trial.show, trial.key, response.data, response.rows)
        query = query.join(response).where(trial.session_id == session_id, trial.part == part)
        found = db.execute(query.order_by(trial.seq))
        given = [Answer(Trial(row.kind, row.show, row.key), row.data, row.rows) for row in found]
        return file.parts[part].given(given)

    runs = db.execute(select(PartRun.name, PartRun.measures).filter_by(session_id=session_id))
    return SessionFacts(plan, {name: found for name, found in runs if found is not None}, answers)
