"""The one transaction that ends a session: verdicts, ledger, finish."""

from datetime import datetime

from sqlalchemy import delete, select

from cuewave.conduct.payments import ledger
from cuewave.conduct.sessions import plans, standing
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.store.database import Transaction
from cuewave.store.invitations import Invitation
from cuewave.store.people import Extension, Identity, Participant
from cuewave.store.sessions import Verdict
from cuewave.store.states import Cohort, SessionStatus
from cuewave.study.rules import Judgement, judge


def finish(record: SessionRecord, now: datetime) -> None:
    session, person = record.session, record.session.participant
    session.status = SessionStatus.FINISHED
    session.finished_at = session.last_seen_at = now
    if session.wave == 1 and person.anchor_at is None:
        person.anchor_at = now
        if session.sitting > 1:
            _forget_follow_ups(record.tx, person)
    holding = [each.rule.name for each in store_verdicts(record) if each.holds_bonus]
    ledger.credit_finished(record, now, holding)
    standing.review(record.tx, person)
    plans.review_waves(record.tx, record.file, person)


def _forget_follow_ups(tx: Transaction, person: Participant) -> None:
    """After a void they count from the new day 0, with new dates and new invitations."""
    tx.execute(delete(Extension).filter_by(participant_id=person.id))
    theirs = select(Identity.id).filter_by(participant_id=person.id)
    tx.execute(delete(Invitation).where(Invitation.identity_id.in_(theirs), Invitation.wave > 1))


def store_verdicts(record: SessionRecord) -> list[Judgement]:
    judgements, verdicts = verdicts_of(record)
    record.tx.add_all(verdicts)
    return judgements


def verdicts_of(record: SessionRecord) -> tuple[list[Judgement], list[Verdict]]:
    session, file = record.session, record.file
    judgements = judge(
        file.rules_in_force,
        {name: file.parts[name] for name in session.plan},
        record.measures,
        day=session.day,
        rehearsal=session.cohort != Cohort.REAL,
        facts=record.facts,
    )
    return judgements, [
        Verdict(
            session_id=session.id,
            rule=each.rule.name,
            outcome=each.outcome,
            effect=each.rule.effect,
            measure=each.rule.subjects,
            value=each.value,
            comparison=each.rule.comparison,
            threshold=each.rule.threshold,
        )
        for each in judgements
    ]
