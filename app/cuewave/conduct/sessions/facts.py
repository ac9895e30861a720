"""Gathers what conditions read about a person. Nothing is fetched until a condition asks for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from sqlalchemy import Connection, Row, select

from cuewave.parts.base import Answer, Trial
from cuewave.parts.conditions import Facts, Given, SessionFacts
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import IssuedTrial, PartRun, Session, StoredResponse
from cuewave.store.states import SessionStatus
from cuewave.study.model import StudyFile


def facts_of(
    db: Transaction | Connection,
    file: StudyFile,
    person: Participant | Row[*tuple[Any, ...]],
    day: int,
    today: SessionFacts,
) -> Facts:
    """An earlier session counts if it was finished, and has not been voided."""

    @cache
    def earlier(on_day: int) -> SessionFacts:
        query = select(Session.id, Session.plan).filter_by(participant_id=person.id, day=on_day)
        query = query.filter_by(status=SessionStatus.FINISHED, voided_at=None)
        found = db.execute(query.order_by(Session.id.desc())).first()
        return _stored(db, file, *found) if found else SessionFacts()

    return replace(
        file.facts_on(day),
        today=today,
        earlier=earlier,
        levels=file.levels(person.cell),
        group=person.group,
    )


def facts_in_session(db: Transaction | Connection, file: StudyFile, session_id: int) -> Facts:
    """For a caller without a `SessionRecord`, such as a save. It sees every stored answer."""
    query = select(Participant.id, Participant.cell, Participant.group)
    query = query.add_columns(Session.day, Session.plan).join(Session)
    found = db.execute(query.where(Session.id == session_id)).one()
    return facts_of(db, file, found, found.day, _stored(db, file, session_id, found.plan))


def _stored(
    db: Transaction | Connection, file: StudyFile, session_id: int, plan: Sequence[str]
) -> SessionFacts:
    @cache
    def answers(part: str) -> Mapping[str, Given]:
        trial, response = IssuedTrial, StoredResponse
        query = select(trial.kind, trial.show, trial.key, response.data, response.rows)
        query = query.join(response).where(trial.session_id == session_id, trial.part == part)
        found = db.execute(query.order_by(trial.seq))
        given = [Answer(Trial(kind, show, key), *rest) for kind, show, key, *rest in found]
        return file.parts[part].given(given)

    runs = db.execute(select(PartRun.name, PartRun.measures).filter_by(session_id=session_id))
    return SessionFacts(plan, {name: found for name, found in runs if found is not None}, answers)
