"""Leaving a study: the person keeps what they earned, and is not invited again."""

from contextlib import suppress
from functools import partial

from sqlalchemy import delete, select, update

from cuewave.conduct.identities import identity_of
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import measuring, plans, standing, stopping
from cuewave.conduct.sessions.endings import Ending, session_ending
from cuewave.conduct.sessions.locks import lock_session
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.errors import NotFound
from cuewave.platforms.links import PLATFORMS
from cuewave.store import erasure_record, leftovers, purge
from cuewave.store.alerts import IS_OPEN, RaisedAlert
from cuewave.store.database import Transaction
from cuewave.store.gate import AnswerGate
from cuewave.store.people import Deletion, Participant
from cuewave.store.sessions import (
    IS_ACTIVE,
    Event,
    IssuedTrial,
    PartRun,
    ScreenOut,
    Session,
    Verdict,
)
from cuewave.store.states import Cohort, SessionStatus
from cuewave.store.studies import Study
from cuewave.store.waiting import OUTAGES
from cuewave.study.model import StudyFile


def withdraw(lab: Lab, token: str, *, delete_data: bool, reason: str = "") -> Ending:
    try:
        if measuring.run(lab, partial(_withdraw, lab, token, delete_data, reason)):
            finish_deleting(lab)
        with lab.db.write() as tx:
            return session_ending(lab, tx, lock_session(tx, token))
    except NotFound:
        return Ending("gone")


def finish_deleting(lab: Lab) -> None:
    """After the transaction of `withdraw_person`. The scheduler takes over if this fails."""
    erasure_record.copy_out(lab.db, lab.settings)
    with suppress(*OUTAGES):
        leftovers.clear_answers(lab.db)
        purge.attempt(lab.db, lab.clock())


def _withdraw(lab: Lab, token: str, delete_data: bool, reason: str) -> bool:
    """Says whether it deleted anything."""
    with lab.db.write() as tx:
        session = lock_session(tx, token)
        person = session.participant
        if person.data_are_gone:
            return False
        if person.withdrawn_at is None:
            event = Event(study_id=session.study_id, session_id=session.id, kind="withdrew")
            event.at = lab.clock()
            event.detail = AnswerGate(tx.connection(), person.id).clean(reason)
            tx.add(event)
        surely_theirs = _speaks_for_earlier_waves(lab, tx, session)
        withdraw_person(lab, tx, person, delete_data=delete_data and surely_theirs)
        if delete_data and not person.data_deleted:
            person.data_deleted = person.deletion_unconfirmed = True
            standing.review(tx, person)
        return delete_data and surely_theirs


def _speaks_for_earlier_waves(lab: Lab, tx: Transaction, session: Session) -> bool:
    """Anyone who knows a platform ID can begin a follow-up with it. That must not be enough to
    destroy the sessions before."""
    identity = identity_of(tx, session.participant)
    if session.wave == 1 or session.cohort != Cohort.REAL or (identity and identity.link_key):
        return True
    file = lab.version(tx, session.study_id, session.version)
    if any(PLATFORMS[name].requires_signature(file) for name in file.recruitment.platforms):
        return True
    day_0 = select(Session.browser).filter_by(participant_id=session.participant_id, wave=1)
    return session.browser is not None and session.browser in tx.scalars(day_0).all()


def withdraw_person(lab: Lab, tx: Transaction, person: Participant, *, delete_data: bool) -> None:
    now = lab.clock()
    if delete_data:
        _wait_for_saves(tx, person)
    person.withdrawn_at = person.withdrawn_at or now
    under_way = select(Session).filter_by(participant_id=person.id).where(IS_ACTIVE)
    for session in tx.scalars(under_way).all():
        stopping.stop(lab, SessionRecord.of(lab, tx, session), SessionStatus.WITHDRAWN)
    if delete_data:
        _delete_data(tx, lab.file(tx, tx.get_one(Study, person.study_id)), person)
        purge.ask_for(tx, person.study_id, now)


def _wait_for_saves(tx: Transaction, person: Participant) -> None:
    """A save takes no lock but those of its foreign keys: its trial's, and then its session's.
    Holding both, we see every save that came before, and any later one sees the deletion."""
    sessions = select(Session.id).filter_by(participant_id=person.id)
    trials = select(IssuedTrial.seq).where(IssuedTrial.session_id.in_(sessions))
    tx.execute(trials.with_for_update())
    tx.execute(sessions.with_for_update())


def _delete_data(tx: Transaction, file: StudyFile, person: Participant) -> None:
    """What stays is only what paying them takes: their ID, their sessions' dates and the ledger.
    Their trials and events may be too many for one transaction, so those are deleted afterwards."""
    tx.add(Deletion(study_id=person.study_id, participant_id=person.id))
    if person.imported:
        leftovers.abandon_imports(tx, person.study_id)
    sessions = select(Session.id).filter_by(participant_id=person.id)
    for table in (PartRun, Verdict, ScreenOut):
        tx.execute(delete(table).where(table.session_id.in_(sessions)))
    # Someone who may be in danger must not drop out of sight, so an open alert stays.
    tx.execute(delete(RaisedAlert).where(RaisedAlert.session_id.in_(sessions), ~IS_OPEN))
    theirs = update(Session).filter_by(participant_id=person.id)
    tx.execute(theirs.values(device=None, void_reason=None, override=None, first_verdicts=None))
    plans.forget(tx, file, person)
    person.data_deleted, person.deletion_unconfirmed = True, False
    person.reasons, person.override_reason, person.group = "", None, None
    standing.review(tx, person)
