"""Ending a session before its end. Whoever has consented is owed for their time."""

from dataclasses import replace
from datetime import timedelta

from sqlalchemy import func, select

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.payments import ledger
from cuewave.conduct.sessions.answers import last_entry_at
from cuewave.conduct.sessions.locks import lock_study
from cuewave.conduct.sessions.places import Places
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.store.database import Transaction
from cuewave.store.sessions import IssuedTrial, StoredResponse
from cuewave.store.states import Cohort, SessionStatus, StudyState
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile
from cuewave.study.rules import judge


def stop(lab: Lab, record: SessionRecord, status: SessionStatus) -> None:
    session, now = record.session, lab.clock()
    session.status = status
    if status == SessionStatus.DECLINED or (session.wave == 1 and not _is_past_consent(record)):
        return
    credit = ledger.credit_withdrawn if status == SessionStatus.WITHDRAWN else ledger.credit_stopped
    credit(record, now, _progress(record), _holding_rules(record))
    if session.cohort == Cohort.REAL and session.wave == 1:
        tx, study = record.tx, lock_study(record.tx, session.study_id)
        if study.state == StudyState.LIVE and too_many_paid_stops(tx, study, lab.file(tx, study)):
            study.state, server = StudyState.PAUSED, replace(lab, actor="cuewave")
            audit.record(server, tx, "paused at the limit of paid stops", study)


def too_many_paid_stops(tx: Transaction, study: Study, file: StudyFile) -> bool:
    return ledger.paid_stops(tx, study.id) >= file.most_paid_stops


def too_many_being_screened(places: Places) -> bool:
    """No capacity limits how many are screened at once, and each of them may become a paid stop."""
    screened = places.taken_in(None) if places.file.groups else 0
    stops = ledger.paid_stops(places.tx, places.study.id) if screened else 0
    return screened + stops >= places.file.most_paid_stops


def _is_past_consent(record: SessionRecord) -> bool:
    parts = (record.file.parts[name] for name in record.session.plan)
    return bool(record.session.consented_at) or not any(part.gives_consent for part in parts)


def _progress(record: SessionRecord) -> float:
    """How far through the session they came, from 0 to 1."""
    tx, session = record.tx, record.session
    trials = select(IssuedTrial.part, IssuedTrial.progress, StoredResponse.received_at)
    trials = trials.outerjoin(StoredResponse).where(IssuedTrial.session_id == session.id).limit(1)
    waiting = trials.where(StoredResponse.received_at.is_(None)).order_by(IssuedTrial.seq)
    last = trials.order_by(IssuedTrial.seq.desc())
    if not (reached := tx.execute(waiting).first() or tx.execute(last).first()):
        return 0
    name, progress, answered_at = reached
    if record.file.parts[name].open_ended_kinds:
        return record.progress(name, min(record.minutes[name], _minutes_played(record, name)))
    if answered_at and session.status == SessionStatus.INELIGIBLE:
        return record.progress(name, record.minutes[name])
    return progress


def _minutes_played(record: SessionRecord, part: str) -> float:
    """An experiment of the researcher's own is one trial, so only the time tells how far."""
    tx, session_id = record.tx, record.session.id
    query = select(func.min(IssuedTrial.issued_at), func.max(StoredResponse.received_at))
    query = query.outerjoin_from(IssuedTrial, StoredResponse).where(IssuedTrial.part == part)
    began_at, answered_at = tx.execute(query.where(IssuedTrial.session_id == session_id)).one()
    heard_at = (answered_at, last_entry_at(tx, session_id, part))
    return max(
        ((at - began_at) / timedelta(minutes=1) for at in heard_at if at and began_at), default=0
    )


def _holding_rules(record: SessionRecord) -> list[str]:
    """Leaving just before the end must be no way round a rule that holds the bonus."""
    session, file = record.session, record.file
    rules = [rule for rule in file.rules_in_force if rule.holds_bonus]
    parts = {name: file.parts[name] for name in record.runs if record.answers.count(name)}
    tested = {name for rule in rules for name in rule.sources(parts)}
    so_far = {name: record.measure(name) for name in tested}
    rehearsal, facts = session.cohort != Cohort.REAL, record.facts
    judgements = judge(rules, parts, so_far, day=session.day, rehearsal=rehearsal, facts=facts)
    return [each.rule.name for each in judgements if each.holds_bonus]
