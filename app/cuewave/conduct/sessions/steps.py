"""Handing the browser its next step, until there is none and the session finishes."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import cast

from sqlalchemy import bindparam, func, select

from cuewave.conduct.alerts import helping, raising
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import measuring, places, plans, screening, stopping
from cuewave.conduct.sessions.endings import Ending, no_place_ending, session_ending
from cuewave.conduct.sessions.finishing import finish
from cuewave.conduct.sessions.locks import lock_session, lock_study
from cuewave.conduct.sessions.messages import SentTrial, Step
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.sessions.windows import in_time
from cuewave.errors import NotFound
from cuewave.parts.base import Stop, Trial
from cuewave.store.database import Transaction
from cuewave.store.sessions import IS_ACTIVE, IssuedTrial, Session, StoredResponse
from cuewave.store.states import Cohort, SessionStatus, StudyState
from cuewave.store.studies import Study

_SENT = tuple(SentTrial.__annotations__)
_UNANSWERED = (
    select(*(getattr(IssuedTrial, column) for column in _SENT))
    .outerjoin(StoredResponse)
    .where(IssuedTrial.session_id == bindparam("session"), StoredResponse.seq.is_(None))
    .order_by(IssuedTrial.seq)
)


def next_step(lab: Lab, token: str, tab: int) -> Step | Ending:
    """Asking twice gives the same step, or the same ending."""
    return measuring.run(lab, partial(_next_step, lab, token, tab))


def _next_step(lab: Lab, token: str, tab: int) -> Step | Ending:
    with lab.db.write() as tx:
        try:
            session = lock_session(tx, token)
        except NotFound:
            return Ending("gone")
        found = step_of(lab, SessionRecord.of(lab, tx, session), tab)
        return found or session_ending(lab, tx, session)


def step_of(lab: Lab, record: SessionRecord, tab: int) -> Step | Ending | None:
    """Within a transaction that has locked the session. None if it is over, or out of time."""
    tx, session, now = record.tx, record.session, lab.clock()
    if session.is_active:
        if tab != session.tab:
            return Ending("other-tab")
        trials = [] if record.waiting == {} else unanswered(tx, session)
        ahead = None if trials else _advance(lab, record)
        raising.raise_in_session(lab, record)
        if isinstance(ahead, Ending):
            return ahead
        if ahead and in_time(session, now):
            trials = _issue(record, *ahead, now)
        if trials and in_time(session, now):
            session.last_seen_at = now
            asks_consent = record.file.parts[trials[0]["part"]].gives_consent
            trials = helping.with_help_on_choices(lab, record, trials)
            raised = helping.help_for(lab, tx, session)
            return Step(trials=trials, consented=not asks_consent, help=raised)
    return None


def end_answered_sessions(lab: Lab, study: Study) -> None:
    """A browser may be closed between saving the last answer and asking what comes next."""
    last_seq = select(func.max(IssuedTrial.seq)).where(IssuedTrial.session_id == Session.id)
    last_answer = select(StoredResponse.seq).where(
        StoredResponse.session_id == Session.id,
        StoredResponse.seq == last_seq.correlate(Session).scalar_subquery(),
    )
    query = select(Session.token).filter_by(study_id=study.id).where(IS_ACTIVE)
    query = query.where(Session.cohort.in_((Cohort.REAL, Cohort.PILOT)), last_answer.exists())
    # Nobody who has left is given a place.
    query = query.where((Session.wave > 1) | Session.consented_at.is_not(None))
    with lab.db.read() as tx:
        tokens = [] if study.unlinked_at else tx.scalars(query).all()
    for token in tokens:
        with suppress(NotFound, measuring.Busy):
            measuring.run(lab, partial(_move_on, lab, token))


def _move_on(lab: Lab, token: str) -> None:
    # Most only wait for their next step, and must not hold up saves at every look.
    with lab.db.read() as tx:
        session = tx.scalar(select(Session).filter_by(token=token))
        if not (session and _can_move_on(SessionRecord.of(lab, tx, session), lab.clock())):
            return
    with lab.db.write() as tx:
        session = lock_session(tx, token)
        if session.is_active and not unanswered(tx, session):
            stored = select(func.max(StoredResponse.received_at))
            left_at = tx.scalar(stored.filter_by(session_id=session.id))
            record = SessionRecord.of(lab, tx, session)
            _advance(lab, record, left_at)
            raising.raise_in_session(lab, record)


def _can_move_on(record: SessionRecord, now: datetime) -> bool:
    """Whether `_advance` would change anything."""
    if record.open_part is None:
        return _may_finish(record, now)
    step = record.next_step(record.open_part)
    return not step or isinstance(step, Stop)


def unanswered(tx: Transaction, session: Session) -> list[SentTrial]:
    found = tx.connection().execute(_UNANSWERED, {"session": session.id})
    return [cast(SentTrial, dict(row)) for row in found.mappings()]


def _advance(
    lab: Lab, record: SessionRecord, left_at: datetime | None = None
) -> tuple[str, Sequence[Trial]] | Ending | None:
    """Gives the next part and its step, or why there is no place for them. With neither, the
    session has ended or run out of time."""
    session, now = record.session, lab.clock()
    for name in session.plan:
        if not screening.lets_on(lab, record, name):
            return None
        if not plans.is_given(record, name) or record.begin(name).measures is not None:
            continue
        step = record.next_step(name)
        if isinstance(step, Stop):
            stopping.stop(lab, record, SessionStatus(step.ending))
            return None
        if step:
            return name, step
        if record.file.parts[name].gives_consent:
            if reason := _why_no_place(lab, record.tx, session):
                return no_place_ending(lab, record.tx, session, reason)
            session.consented_at = record.answers(name)[-1].answered_at
        record.conclude(name)
    if _may_finish(record, now) and screening.lets_on(lab, record, None):
        finish(lab, record, left_at or now)
    return None


def _may_finish(record: SessionRecord, now: datetime) -> bool:
    """Answers given in time count, however long a bad connection held them up."""
    if in_time(record.session, now):
        return True
    late = select(StoredResponse.seq).filter_by(session_id=record.session.id)
    late = late.where(StoredResponse.answered_at > record.session.deadline_at)
    return record.tx.scalar(late.limit(1)) is None


def _why_no_place(lab: Lab, tx: Transaction, session: Session) -> str | None:
    """The study stays locked, so that a place found here is still free when consent takes it."""
    if session.wave > 1 or session.cohort != Cohort.REAL or session.consented_at:
        return None
    # Someone whom the researcher asked to begin again is always let in.
    voided = select(Session.id).filter_by(participant_id=session.participant_id, wave=1)
    if session.sitting > 1 and tx.scalar(voided.where(Session.voided_at.is_not(None)).limit(1)):
        return None
    study = lock_study(tx, session.study_id)
    file = lab.file(tx, study)
    if study.state == StudyState.PAUSED and stopping.too_many_paid_stops(tx, study, file):
        return "paused"
    room = places.Places(tx, study, file, lab.clock())
    # Someone who declined a later consent, and begins again, has their group already.
    group = session.participant.group
    crowded = room.group_is_full(group) if group else stopping.too_many_being_screened(room)
    return "full" if crowded or room.is_full() else None


def _issue(
    record: SessionRecord, name: str, step: Sequence[Trial], now: datetime
) -> list[SentTrial]:
    minutes, answered = record.minutes[name], record.answers.count(name)
    # A part that runs long must not push the bar past its own share.
    expected = max(record.file.parts[name].typical_trials(), answered + len(step))
    places = (minutes * (answered + index) / expected for index in range(len(step)))
    shares = record.progress_at(name, places)
    sent: list[SentTrial] = [
        {"seq": seq, "kind": trial.kind, "part": name, "show": trial.show, "progress": share}
        for seq, (trial, share) in enumerate(zip(step, shares, strict=True), record.next_seq())
    ]
    record.issue(name, step, shares, now)
    return sent
