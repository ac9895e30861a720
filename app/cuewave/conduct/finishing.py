"""The one transaction that ends a session: verdicts, ledger, finish."""

from datetime import datetime

from sqlalchemy import select

from cuewave.conduct import ledger, places
from cuewave.conduct.record import SessionRecord
from cuewave.screening.rules import Judgement, judge
from cuewave.store.database import Transaction
from cuewave.store.people import REAL, Participant
from cuewave.store.sessions import Session, Verdict


def finish(record: SessionRecord, now: datetime) -> None:
    session, person = record.session, record.session.participant
    session.status = "finished"
    session.finished_at = session.last_seen_at = now
    if session.wave == 1 and person.anchor_at is None:
        person.anchor_at = now
    failed = [each.rule for each in store_verdicts(record) if each.outcome == "failed"]
    ledger.credit_finished(record, now, [rule.name for rule in failed if rule.holds_bonus])
    review_exclusion(record.tx, person)
    if session.wave == 1 or person.excluded:
        places.recount(record.tx, person.study_id, person.cohort)


def store_verdicts(record: SessionRecord) -> list[Judgement]:
    session, file = record.session, record.file
    judgements = judge(
        file.rules_in_force,
        {name: file.parts[name] for name in session.plan},
        record.measures,
        day=session.day,
        rehearsal=session.cohort != REAL,
    )
    record.tx.add_all(
        Verdict(
            session_id=session.id,
            rule=each.rule.name,
            outcome=each.outcome,
            effect=each.rule.effect,
            measure=each.rule.measure,
            value=each.value,
            comparison=each.rule.comparison,
            threshold=each.rule.threshold,
        )
        for each in judgements
    )
    failed = [each.rule for each in judgements if each.outcome == "failed"]
    session.dropped = any(rule.effect == "drop-session" for rule in failed)
    session.dropped_parts = sorted({rule.part for rule in failed if rule.effect == "drop-part"})
    return judgements


def review_exclusion(tx: Transaction, person: Participant) -> None:
    """Derives the person's standing from their verdicts and the researcher's override."""
    query = (
        select(Verdict.rule)
        .filter_by(outcome="failed", effect="exclude")
        .join(Session)
        .filter_by(participant_id=person.id, voided_at=None)
    )
    reasons = sorted(set(tx.scalars(query)))
    if person.override == "exclude":
        reasons.append("researcher")
    person.reasons = ";".join(reasons)
    person.excluded = bool(reasons) and person.override != "include"
