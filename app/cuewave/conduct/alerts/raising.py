"""Raising alerts, in the transaction that stores the answer or measure which calls for one."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.facts import facts_in_session
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.parts.base import Answer, Context
from cuewave.parts.conditions import Facts
from cuewave.store.alerts import RaisedAlert
from cuewave.store.database import Database
from cuewave.store.sessions import Session
from cuewave.study.model import StudyFile

AnySession = Session | Row[*tuple[Any, ...]]


def watches(file: StudyFile, part: str) -> bool:
    """Whether saving a page of this part can raise an alert. It costs no statement."""
    if not (file.alerts and file.parts[part].is_one_page):
        return False
    return any(alert.reads(part, file.facts_on(0)) for alert in file.alerts)


def raise_on_arrival(
    db: Database,
    connection: Connection,
    file: StudyFile,
    session: AnySession,
    pages: Iterable[tuple[str, Answer]],
    now: datetime,
) -> None:
    """The person may never ask for another step. An answer counts here even if it came late, or
    after another to the same page."""
    facts = facts_in_session(connection, file, session.id)
    for name, answer in pages:
        part = file.parts[name]
        measures = part.measure(Context(name, seed="", facts=facts), [answer])
        facts = facts.including(name, answers=part.given([answer]), measures=measures)
        _raise(db, connection, file, session, facts, now)


def raise_in_session(lab: Lab, record: SessionRecord) -> None:
    """For what is known only between steps: a task's measures, or the person's group."""
    if record.file.alerts:
        connection = record.tx.connection()
        _raise(lab.db, connection, record.file, record.session, record.facts, lab.clock())


def _raise(
    db: Database,
    connection: Connection,
    file: StudyFile,
    session: AnySession,
    facts: Facts,
    now: datetime,
) -> None:
    whose = {"study_id": session.study_id, "session_id": session.id, "raised_at": now}
    if rows := [whose | {"name": each.name} for each in file.alerts if each.is_raised(facts)]:
        connection.execute(db.insert_new(RaisedAlert), rows)
