"""Handing the browser its next step, until there is none and the session finishes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import insert, select

from cuewave.conduct.endings import Ending, session_ending
from cuewave.conduct.finishing import finish
from cuewave.conduct.lab import Lab
from cuewave.conduct.locks import lock_session
from cuewave.conduct.record import SessionRecord
from cuewave.parts.base import Json, Stop, Trial
from cuewave.store.database import Transaction
from cuewave.store.sessions import IssuedTrial, Session, StoredResponse

_SENT = ("seq", "kind", "part", "show", "progress")


@dataclass(frozen=True)
class Step:
    trials: list[Json]
    consented: bool


def next_step(lab: Lab, token: str, tab: int) -> Step | Ending:
    """Asking twice gives the same step, or the same ending."""
    with lab.db.write() as tx:
        session = lock_session(tx, token)
        now = lab.clock()
        if session.status == "active" and not session.voided_at:
            if tab != session.tab:
                return Ending("other-tab")
            record = SessionRecord(tx, session, lab.version(tx, session.study_id, session.version))
            trials = unanswered(tx, session) or _advance(record, now)
            if trials and now <= session.deadline_at:
                session.last_seen_at = now
                asks_consent = record.file.parts[trials[0]["part"]].gives_consent
                return Step(trials, consented=not asks_consent)
        return session_ending(lab, tx, session)


def unanswered(tx: Transaction, session: Session) -> list[Json]:
    query = (
        select(*(getattr(IssuedTrial, column) for column in _SENT))
        .outerjoin(StoredResponse)
        .where(IssuedTrial.session_id == session.id, StoredResponse.seq.is_(None))
        .order_by(IssuedTrial.seq)
    )
    return [dict(row) for row in tx.execute(query).mappings()]


def _advance(record: SessionRecord, now: datetime) -> list[Json]:
    """Gives the trials that it issued. With none, the session has ended or run out of time."""
    session = record.session
    for name in session.plan:
        if record.begin(name).measures is not None:
            continue
        part = record.file.parts[name]
        answers = record.answers(name)
        step = part.next_step(record.context(name), answers)
        if isinstance(step, Stop):
            session.status = step.ending
            return []
        if step:
            return _issue(record, name, step, now) if now <= session.deadline_at else []
        record.conclude(name)
        if part.gives_consent:
            session.consented_at = answers[-1].answered_at
    # Answers given in time count, however long a bad connection held them up.
    late = select(StoredResponse.seq).filter_by(session_id=session.id)
    late = late.where(StoredResponse.answered_at > session.deadline_at)
    if now <= session.deadline_at or record.tx.scalar(late.limit(1)) is None:
        finish(record, now)
    return []


def _issue(record: SessionRecord, name: str, step: Sequence[Trial], now: datetime) -> list[Json]:
    session, parts = record.session, record.file.parts
    minutes = [parts[each].minutes() for each in session.plan]
    position = session.plan.index(name)
    answered = len(record.answers(name))
    # A part that runs long must not push the bar past its own share.
    expected = max(parts[name].typical_trials(), answered + len(step))

    def progress(index: int) -> float:
        done = sum(minutes[:position]) + minutes[position] * (answered + index) / expected
        return round(done / (sum(minutes) or 1), 3)

    first = record.next_seq()
    rows = [
        {
            "session_id": session.id,
            "seq": first + index,
            "part": name,
            "step": first,
            "kind": trial.kind,
            "export": trial.table,
            "show": trial.show,
            "key": trial.key,
            "progress": progress(index),
            "issued_at": now,
        }
        for index, trial in enumerate(step)
    ]
    record.tx.connection().execute(insert(IssuedTrial), rows)
    return [{column: row[column] for column in _SENT} for row in rows]
