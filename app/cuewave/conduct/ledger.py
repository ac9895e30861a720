"""What a session earns. The ending, the dashboard and the payment files all read these rows."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from sqlalchemy import select

from cuewave.conduct.identities import identity_of
from cuewave.conduct.record import SessionRecord
from cuewave.money import to_minor
from cuewave.platforms.links import PLATFORMS
from cuewave.store.payments import LedgerRow
from cuewave.store.people import REAL
from cuewave.store.studies import Study

APPROVAL, BONUS = "approval", "bonus"
UNSETTLED = ("owed", "held", "batched")
MAY_BE_PAID = "Restored from a backup: check that it was not paid since"
KINDS = {
    "base": "Pay for this visit",
    "repeat": "Pay for repeating this visit",
    "partial": "Pay for the time spent",
    "bonus": "Performance bonus",
    "retention": "Bonus for coming back",
    "lottery": "Lottery prize",
    "adjustment": "Adjustment",
}


def credit_finished(record: SessionRecord, now: datetime, holding_rules: Sequence[str]) -> None:
    session = record.session
    wave = record.file.wave(session.wave)
    identity = identity_of(record.tx, session.participant)
    base = _row(record, "base", "base", wave.base_pay, now)
    if identity and PLATFORMS[identity.platform].approves:
        base.route = APPROVAL
    awards = _held_for(holding_rules, list(_awards(record, now)))
    retention = _row(record, "retention", "retention", wave.retention_bonus, now)
    _add(record, [base, retention, *awards])


def credit_withdrawn(
    record: SessionRecord, now: datetime, progress: float, holding_rules: Sequence[str]
) -> None:
    """There is no submission to approve, so the share of base pay goes as a bonus."""
    share = record.file.wave(record.session.wave).base_pay * Decimal(str(progress))
    rows = [_row(record, "partial", "partial", share, now), *_awards(record, now)]
    _add(record, _held_for(holding_rules, rows))


def _held_for(rules: Sequence[str], rows: list[LedgerRow]) -> list[LedgerRow]:
    for row in rows if rules else ():
        row.state, row.note = "held", f"Failed {', '.join(rules)}"
    return rows


def _awards(record: SessionRecord, now: datetime) -> Iterator[LedgerRow]:
    for name in record.runs:
        awards = record.file.parts[name].awards(record.context(name), record.answers(name))
        for number, award in enumerate(awards, 1):
            amount, currency = record.file.pay.convert(award)
            row = _row(record, f"{name} {number}", award.kind, amount, now, currency)
            row.due_at = now + timedelta(days=award.due_in_days)
            yield row


def _row(
    record: SessionRecord,
    source: str,
    kind: str,
    amount: Decimal,
    now: datetime,
    currency: str | None = None,
) -> LedgerRow:
    session = record.session
    currency = currency or record.file.pay.currency
    return LedgerRow(
        study_id=session.study_id,
        cohort=session.cohort,
        participant_id=session.participant_id,
        session_id=session.id,
        source=source,
        wave=session.wave,
        kind=kind,
        route=BONUS,
        amount=to_minor(amount, currency),
        currency=currency,
        created_at=now,
        due_at=now,
        state="owed",
    )


def _add(record: SessionRecord, rows: Sequence[LedgerRow]) -> None:
    session = record.session
    earlier = select(LedgerRow.id).filter_by(
        participant_id=session.participant_id, wave=session.wave
    )
    earlier = earlier.where(LedgerRow.kind != "adjustment", LedgerRow.state != "written-off")
    if session.sitting > 1 and record.tx.scalar(earlier.limit(1)):
        for row in rows:
            # The platform's one submission can be approved only once.
            row.kind, row.route = "repeat" if row.kind == "base" else row.kind, BONUS
            row.state, row.note = "held", "A voided session of this wave has earned pay already"
    elif _could_have_finished_before_a_restore(record):
        for row in rows:
            row.state, row.note = "held", ". ".join(filter(None, (row.note, MAY_BE_PAID)))
    record.tx.add_all(row for row in rows if row.amount > 0)


def _could_have_finished_before_a_restore(record: SessionRecord) -> bool:
    """A restore forgets what was finished and paid after its backup, so a wave can be redone."""
    session, person = record.session, record.session.participant
    restored_at = record.tx.scalar(select(Study.restored_at).filter_by(id=session.study_id))
    opened_at = person.enrolled_at + timedelta(days=session.day)
    return restored_at is not None and person.cohort == REAL and opened_at <= restored_at
