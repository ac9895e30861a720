"""Leaving a study: the person keeps what they earned, and is not invited again."""

from sqlalchemy import delete, select, update

from cuewave.conduct import ledger, places
from cuewave.conduct.endings import Ending, session_ending
from cuewave.conduct.identities import identity_of, without_identity
from cuewave.conduct.lab import Lab
from cuewave.conduct.locks import lock_session
from cuewave.conduct.record import SessionRecord
from cuewave.conduct.steps import unanswered
from cuewave.screening.rules import judge
from cuewave.store.database import Transaction
from cuewave.store.people import REAL, Participant
from cuewave.store.sessions import Event, IssuedTrial, PartRun, Session, Verdict


def withdraw(lab: Lab, token: str, *, delete_data: bool, reason: str = "") -> Ending:
    ending = _withdraw(lab, token, delete_data, reason)
    if delete_data:
        lab.db.forget_deleted(patience_s=0)
    return ending


def _withdraw(lab: Lab, token: str, delete_data: bool, reason: str) -> Ending:
    with lab.db.write() as tx:
        session = lock_session(tx, token)
        if session.participant.withdrawn_at is None:
            event = Event(study_id=session.study_id, session_id=session.id, kind="withdrew")
            event.at = lab.clock()
            event.detail = without_identity(reason, identity_of(tx, session.participant))
            tx.add(event)
        person = session.participant
        surely_theirs = _speaks_for_earlier_visits(lab, tx, session)
        withdraw_person(lab, tx, person, delete_data=delete_data and surely_theirs)
        if delete_data and not person.data_deleted:
            person.data_deleted = person.deletion_unconfirmed = True
            places.recount(tx, person.study_id, person.cohort)
        return session_ending(lab, tx, session)


def _speaks_for_earlier_visits(lab: Lab, tx: Transaction, session: Session) -> bool:
    """Anyone who knows a platform ID can begin a follow-up with it. That must not be enough to
    destroy the visits before."""
    identity = identity_of(tx, session.participant)
    if session.wave == 1 or session.cohort != REAL or (identity and identity.link_key):
        return True
    if lab.version(tx, session.study_id, session.version).prolific.signed_links:
        return True
    day_0 = select(Session.browser).filter_by(participant_id=session.participant_id, wave=1)
    return session.browser is not None and session.browser in tx.scalars(day_0).all()


def withdraw_person(lab: Lab, tx: Transaction, person: Participant, *, delete_data: bool) -> None:
    now = lab.clock()
    person.withdrawn_at = person.withdrawn_at or now
    under_way = select(Session).filter_by(participant_id=person.id, status="active", voided_at=None)
    for session in tx.scalars(under_way).all():
        session.status = "withdrawn"
        record = SessionRecord(tx, session, lab.version(tx, session.study_id, session.version))
        ledger.credit_withdrawn(record, now, _progress(tx, session), _holding_rules(record))
    if delete_data:
        _delete_data(tx, person)


def _holding_rules(record: SessionRecord) -> list[str]:
    """Leaving just before the end must be no way round a rule that holds the bonus."""
    session, file = record.session, record.file
    rules = [rule for rule in file.rules_in_force if rule.holds_bonus]
    parts = {name: file.parts[name] for name in record.runs if record.answers(name)}
    tested = {name for rule in rules for name in rule.sources(parts)}
    so_far = {
        name: parts[name].measure(record.context(name), record.answers(name)) for name in tested
    }
    judgements = judge(rules, parts, so_far, day=session.day, rehearsal=session.cohort != REAL)
    return [each.rule.name for each in judgements if each.outcome == "failed"]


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
    tx.execute(
        update(Session).filter_by(participant_id=person.id).values(device=None, void_reason=None)
    )
    person.data_deleted, person.deletion_unconfirmed = True, False
    person.reasons, person.override_reason = "", None
    places.recount(tx, person.study_id, person.cohort)
