"""What a session earns. The ending, the dashboard and the payment files all read these rows."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from sqlalchemy import func, select

from cuewave.conduct.identities import identity_of
from cuewave.conduct.payments import payable
from cuewave.conduct.payments.pay_raise import beyond_reward
from cuewave.conduct.prolific import account as prolific_account
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.core.money import to_minor
from cuewave.parts.base import Award
from cuewave.platforms.direct import Direct
from cuewave.platforms.links import PLATFORMS
from cuewave.platforms.prolific import Prolific
from cuewave.store.database import Transaction
from cuewave.store.payments import APPROVAL, BONUS, SCREEN_OUT, LedgerRow, PlatformRecord
from cuewave.store.people import REAL
from cuewave.store.sessions import Session
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

UNSETTLED = ("owed", "held", "batched")
KINDS = {
    "base": "Pay for this visit",
    "repeat": "Pay for repeating this visit",
    "partial": "Pay for the time spent",
    "screen-out": "Pay for the screening questions",
    "raise": "Raise in pay",
    "bonus": "Performance bonus",
    "retention": "Bonus for coming back",
    "lottery": "Lottery prize",
    "adjustment": "Adjustment",
}
_LEAST_ON_PROLIFIC = {"GBP": 10, "USD": 14}
"""For someone who is screened out, in minor units."""


def credit_finished(record: SessionRecord, now: datetime, holding_rules: Sequence[str]) -> None:
    wave = record.file.wave(record.session.wave)
    base = _row(record, "base", "base", wave.base_pay, now)
    extras = []
    if (platform := _platform(record)) and PLATFORMS[platform].approves:
        base.route = APPROVAL
        if raised := beyond_reward(record.tx, record.session, record.file, platform):
            extras.append(_award_row(record, "raise", raised, now))
            base.amount -= extras[0].amount
    awards = _held_for(holding_rules, list(_awards(record, now)))
    retention = _row(record, "retention", "retention", wave.retention_bonus, now)
    _add(record, base, [*extras, retention, *awards])


def credit_withdrawn(
    record: SessionRecord, now: datetime, progress: float, holding_rules: Sequence[str]
) -> None:
    """There is no submission to approve, so the share of base pay goes as a bonus."""
    _add_unfinished(
        record, _share(record, now, progress), list(_awards(record, now)), holding_rules
    )


def credit_stopped(
    record: SessionRecord, now: datetime, progress: float, holding_rules: Sequence[str]
) -> None:
    """For someone whom the study stops after consent. Prolific's screen-out is one fixed sum, so
    it pays only a share that it covers."""
    session, share = record.session, _share_when_stopped(record, now, progress)
    if _platform(record) == Prolific.name and not holding_rules and not _earlier(record):
        reward = prolific_account.screen_out_reward(record.tx, session.study_id, session.wave)
        if reward and share.amount <= reward:
            share.kind, share.route, share.amount = "screen-out", SCREEN_OUT, reward
    _add_unfinished(record, share, list(_awards(record, now)), holding_rules)


def credit_overlooked(record: SessionRecord, now: datetime, progress: float) -> None:
    """For someone who was stopped unpaid, and has left without a screen-out code."""
    _add_unfinished(record, _share_when_stopped(record, now, progress), [], ())


def pay_when_stopped(file: StudyFile, wave: int, progress: float, platform: str | None) -> int:
    """The share of base pay in minor units, and at least the platform's minimum."""
    whole, currency = file.wave(wave).base_pay, file.pay.currency
    least = _LEAST_ON_PROLIFIC.get(currency, 1) if platform == Prolific.name else 1
    share = to_minor(whole * Decimal(str(progress)), currency)
    return min(max(share, least), to_minor(whole, currency))


def paid_by_screen_out(tx: Transaction, session: Session) -> bool:
    query = select(LedgerRow.id).filter_by(session_id=session.id, route=SCREEN_OUT)
    return tx.scalar(query.where(LedgerRow.state != "written-off")) is not None


def paid_stops(tx: Transaction, study_id: int) -> int:
    """How many people have pay for a day 0 that they did not finish. What is held counts, unless
    the platform has said that there is no such person."""
    made_up = select(PlatformRecord.wave).filter_by(
        participant_id=LedgerRow.participant_id, wave=1, status=payable.ABSENT
    )
    # An erased person's amount has no owner.
    people = func.coalesce(LedgerRow.participant_id, -LedgerRow.id)
    query = (
        select(func.count(people.distinct()))
        .where(LedgerRow.study_id == study_id, LedgerRow.cohort == REAL, LedgerRow.wave == 1)
        .where(LedgerRow.kind.in_(payable.SHARES), LedgerRow.state != "written-off")
        .where((LedgerRow.state != "held") | ~made_up.exists())
    )
    return tx.scalars(query).one()


def _platform(record: SessionRecord) -> str | None:
    identity = identity_of(record.tx, record.session.participant)
    return identity.platform if identity else None


def _share(record: SessionRecord, now: datetime, progress: float) -> LedgerRow:
    share = record.file.wave(record.session.wave).base_pay * Decimal(str(progress))
    return _row(record, "partial", "partial", share, now)


def _share_when_stopped(record: SessionRecord, now: datetime, progress: float) -> LedgerRow:
    share = _share(record, now, progress)
    share.amount = pay_when_stopped(record.file, share.wave, progress, _platform(record))
    return share


def _held_for(rules: Sequence[str], rows: list[LedgerRow]) -> list[LedgerRow]:
    for row in rows if rules else ():
        _hold(row, f"Did not pass {', '.join(rules)}")
    return rows


def _hold(row: LedgerRow, why: str) -> None:
    """Until the researcher releases it."""
    row.state, row.note = "held", ". ".join(filter(None, (row.note, why)))


def _awards(record: SessionRecord, now: datetime) -> Iterator[LedgerRow]:
    for name in record.runs:
        awards = record.file.parts[name].awards(record.context(name), record.answers(name))
        for number, award in enumerate(awards, 1):
            yield _award_row(record, f"{name} {number}", award, now)


def _award_row(record: SessionRecord, source: str, award: Award, now: datetime) -> LedgerRow:
    amount, currency = record.file.pay.convert(award)
    row = _row(record, source, award.kind, amount, now, currency)
    row.due_at = now + timedelta(days=award.due_in_days)
    if award.doubt:
        _hold(row, award.doubt)
    return row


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


def _add_unfinished(
    record: SessionRecord, share: LedgerRow, awards: list[LedgerRow], holding_rules: Sequence[str]
) -> None:
    platform = _platform(record)
    signed = platform == Prolific.name and record.file.prolific.signed_links
    for row in _held_for(holding_rules, [share, *awards]):
        row.unverified = not (signed or platform == Direct.name)
    _add(record, share, awards)


def _earlier(record: SessionRecord) -> Sequence[LedgerRow]:
    """What this wave's voided sessions earned."""
    session = record.session
    query = select(LedgerRow).filter_by(participant_id=session.participant_id, wave=session.wave)
    query = query.where(LedgerRow.kind != "adjustment", LedgerRow.state != "written-off")
    return record.tx.scalars(query).all()


def _add(record: SessionRecord, base: LedgerRow, extras: Sequence[LedgerRow]) -> None:
    """`base` is the wave's base pay, or a share of it."""
    session, tx, earlier = record.session, record.tx, _earlier(record)
    again: Sequence[LedgerRow] = ()
    if any(row.kind in ("base", "repeat") for row in earlier):
        # The platform's one submission can be approved only once.
        base.kind, base.route = "repeat" if base.kind == "base" else base.kind, BONUS
        again = [base, *extras]
    else:
        if base.kind != "base":
            base.amount -= sum(row.amount for row in earlier if row.kind in payable.SHARES)
        if any(row.kind not in payable.SHARES for row in earlier):
            again = extras
    for row in again:
        _hold(row, "A voided session of this wave has earned pay already")
    rows = [row for row in (base, *extras) if row.amount > 0]
    if session.cohort != REAL:
        tx.add_all(rows)
        return
    if earlier:
        payable.take_turn(tx, session.study_id)
    doubted = _could_have_been_paid_before_a_restore(record)
    for row in rows:
        row.may_be_paid = doubted
    tx.add_all(rows)
    theirs = LedgerRow.participant_id == session.participant_id
    payable.review(tx, theirs, LedgerRow.wave == session.wave)


def _could_have_been_paid_before_a_restore(record: SessionRecord) -> bool:
    """A restore forgets who enrolled, finished and was paid after its backup. So a wave that had
    opened can be done again, and anyone who seems new may not be."""
    session, person = record.session, record.session.participant
    restored_at = record.tx.scalar(select(Study.restored_at).filter_by(id=session.study_id))
    opened_at = person.enrolled_at + timedelta(days=session.day)
    return restored_at is not None and not person.enrolled_at < restored_at < opened_at
