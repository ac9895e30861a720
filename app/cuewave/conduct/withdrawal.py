"""Leaving a study: the person keeps what they earned, and is not invited again."""

from sqlalchemy import delete, select, update

from cuewave.conduct import ledger, places
from cuewave.conduct.endings import Ending, session_ending
from cuewave.conduct.identities import identity_of, without_identity
from cuewave.conduct.lab import Lab
from cuewave.conduct.locks import lock_session
from cuewave.conduct.record import SessionRecord
from cuewave.conduct.steps import unanswered
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import Event, IssuedTrial, PartRun, Session, Verdict


def withdraw(lab: Lab, token: str, *, delete_data: bool, reason: str = "") -> Ending:
    with lab.db.write() as tx:
        session = lock_session(tx, token)
        if session.participant.withdrawn_at is None:
            event = Event(study_id=session.study_id, session_id=session.id, kind="withdrew")
            event.at = lab.clock()
            event.detail = without_identity(reason, identity_of(tx, session.participant))
            tx.add(event)
        withdraw_person(lab, tx, session.participant, delete_data=delete_data)
        return session_ending(lab, tx, session)


def withdraw_person(lab: Lab, tx: Transaction, person: Participant, *, delete_data: bool) -> None:
    now = lab.clock()
    person.withdrawn_at = person.withdrawn_at or now
    under_way = select(Session).filter_by(participant_id=person.id, status="active", voided_at=None)
    for session in tx.scalars(under_way).all():
        session.status = "withdrawn"
        record = SessionRecord(tx, session, lab.version(tx, session.study_id, session.version))
        ledger.credit_withdrawn(record, now, _progress(tx, session))
    if delete_data:
        _delete_data(tx, person)


def _progress(tx: Transaction, session: Session) -> float:
    if waiting := unanswered(tx, session):
        return float(waiting[0]["progress"])
    issued = select(IssuedTrial.progress).filter_by(session_id=session.id)
    return tx.scalar(issued.order_by(IssuedTrial.seq.desc()).limit(1)) or 0


def _delete_data(tx: Transaction, person: Participant) -> None:
    """What stays is only what paying them takes: their ID, their sessions' dates and the ledger."""
    sessions = select(Session.id).filter_by(participant_id=person.id)
    for table in (IssuedTrial, PartRun, Verdict, Event):
        tx.execute(delete(table).where(table.session_id.in_(sessions)))
    tx.execute(update(Session).filter_by(participant_id=person.id).values(device=None))
    person.data_deleted, person.reasons = True, ""
    places.recount(tx, person.study_id, person.cohort)
