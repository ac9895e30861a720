"""What a session earns. The ending, the dashboard and the payment files all read these rows."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from sqlalchemy import bindparam, func, select

from cuewave.conduct.identities import identity_of
from cuewave.conduct.payments import payable
from cuewave.conduct.prolific import published
from cuewave.conduct.sessions.locks import lock_study
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.sessions.windows import opening
from cuewave.conduct.studies.versions import first_base_pay
from cuewave.core.language import N_
from cuewave.core.money import format_amount, from_minor, to_minor
from cuewave.parts.base import Award
from cuewave.platforms.base import Platform
from cuewave.platforms.links import PLATFORMS
from cuewave.store.database import Transaction
from cuewave.store.payments import LedgerRow, PlatformRecord
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort, LedgerKind, LedgerState, PayRoute
from cuewave.store.states import SubmissionStatus as Status
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

UNSETTLED = (*payable.UNBATCHED, LedgerState.BATCHED)
_STANDS = LedgerRow.state != LedgerState.WRITTEN_OFF
_OF_A_WAVE = select(LedgerRow).filter_by(participant_id=bindparam("person"), wave=bindparam("wave"))
_OF_A_WAVE = _OF_A_WAVE.where(LedgerRow.kind != LedgerKind.ADJUSTMENT, _STANDS)
KINDS = {
    LedgerKind.BASE: N_("Pay for this visit"),
    LedgerKind.REPEAT: N_("Pay for repeating this visit"),
    LedgerKind.PARTIAL: N_("Pay for the time spent"),
    LedgerKind.SCREEN_OUT: N_("Pay for the screening questions"),
    LedgerKind.RAISE: N_("Raise in pay"),
    LedgerKind.BONUS: N_("Performance bonus"),
    LedgerKind.RETENTION: N_("Bonus for coming back"),
    LedgerKind.LOTTERY: N_("Lottery prize"),
    LedgerKind.ADJUSTMENT: N_("Adjustment"),
}


def credit_finished(record: SessionRecord, now: datetime, holding_rules: Sequence[str]) -> None:
    wave, platform = record.file.wave(record.session.wave), _platform(record)
    base, extras = _row(record, LedgerKind.BASE, wave.base_pay, now), []
    if platform and platform.approves:
        base.route = PayRoute.APPROVAL
        if raised := _beyond_reward(record, platform):
            extras.append(_award_row(record, raised.kind, raised, now))
            base.amount -= extras[0].amount
    extras.append(_row(record, LedgerKind.RETENTION, wave.retention_bonus, now))
    _add(record, base, extras + _held_for(holding_rules, _awards(record, now)))


def _beyond_reward(record: SessionRecord, platform: Platform) -> Award | None:
    """Base pay may have been raised since launch. An approval pays the reward as published."""
    tx, session, currency, doubt = record.tx, record.session, record.file.pay.currency, ""
    study = tx.get_one(Study, session.study_id)
    terms = published.terms(tx, session.study_id, platform.name, session.wave)
    if terms and terms.reward is not None:
        reward = from_minor(terms.reward, currency)
    elif session.version > (study.launched_version or session.version) and (
        (first := first_base_pay(tx, study, session.wave)) is not None
    ):
        reward = first
        doubt = (
            f"Pay was raised after launch. Release this if the platform's reward is still "
            f"{format_amount(reward, currency)}, and write it off if that was raised too"
        )
    else:
        return None
    more = record.file.wave(session.wave).base_pay - reward
    return Award("raise", more, doubt=doubt) if more > 0 else None


def credit_withdrawn(
    record: SessionRecord, now: datetime, progress: float, holding_rules: Sequence[str]
) -> None:
    """There is no submission to approve, so the share of base pay goes as a bonus."""
    share = record.file.wave(record.session.wave).base_pay * Decimal(str(progress))
    rows = [_row(record, LedgerKind.PARTIAL, share, now), *_awards(record, now)]
    _add_unfinished(record, _held_for(holding_rules, rows))


def credit_stopped(
    record: SessionRecord, now: datetime, progress: float, holding_rules: Sequence[str]
) -> None:
    """For someone whom the study stops after consent. A platform's screen-out is one fixed sum, so
    it pays only a share that it covers."""
    session, share = record.session, _share_when_stopped(record, now, progress)
    if (platform := _platform(record)) and not holding_rules and not _earlier(record):
        terms = published.terms(record.tx, session.study_id, platform.name, session.wave)
        if terms and (reward := terms.screen_out_reward) and share.amount <= reward:
            share.kind, share.route = LedgerKind.SCREEN_OUT, PayRoute.SCREEN_OUT
            share.amount = reward
    _add_unfinished(record, _held_for(holding_rules, [share, *_awards(record, now)]))


def credit_overlooked(record: SessionRecord, now: datetime, progress: float) -> None:
    """For someone who was stopped unpaid, and has left without a screen-out code."""
    _add_unfinished(record, [_share_when_stopped(record, now, progress)])


def pay_when_stopped(file: StudyFile, wave: int, progress: float, platform: Platform | None) -> int:
    """The share of base pay in minor units, and at least the platform's minimum."""
    whole, currency = file.wave(wave).base_pay, file.pay.currency
    least = platform.least_for_a_stop.get(currency, 1) if platform else 1
    share = to_minor(whole * Decimal(str(progress)), currency)
    return min(max(share, least), to_minor(whole, currency))


def paid_by_screen_out(tx: Transaction, session: Session) -> bool:
    query = select(LedgerRow.id).filter_by(session_id=session.id, route=PayRoute.SCREEN_OUT)
    return tx.scalar(query.where(_STANDS)) is not None


def paid_stops(tx: Transaction, study_id: int) -> int:
    """How many people have pay for a day 0 that they did not finish. What is held counts, unless
    the platform has said that there is no such person."""
    made_up = select(PlatformRecord.wave).filter_by(
        participant_id=LedgerRow.participant_id, wave=1, status=Status.ABSENT
    )
    # An erased person's amount has no owner.
    people = func.coalesce(LedgerRow.participant_id, -LedgerRow.id)
    query = (
        select(func.count(people.distinct()))
        .where(LedgerRow.study_id == study_id, LedgerRow.cohort == Cohort.REAL, LedgerRow.wave == 1)
        .where(LedgerRow.kind.in_(payable.SHARES), _STANDS)
        .where((LedgerRow.state != LedgerState.HELD) | ~made_up.exists())
    )
    return tx.scalars(query).one()


def _platform(record: SessionRecord) -> Platform | None:
    identity = identity_of(record.tx, record.session.participant)
    return PLATFORMS[identity.platform] if identity else None


def _share_when_stopped(record: SessionRecord, now: datetime, progress: float) -> LedgerRow:
    share = pay_when_stopped(record.file, record.session.wave, progress, _platform(record))
    return _row(record, LedgerKind.PARTIAL, from_minor(share, record.file.pay.currency), now)


def _held_for(rules: Sequence[str], rows: list[LedgerRow]) -> list[LedgerRow]:
    for row in rows if rules else ():
        _hold(row, f"Did not pass {', '.join(rules)}")
    return rows


def _hold(row: LedgerRow, why: str) -> None:
    """Until the researcher releases it."""
    row.state, row.note = LedgerState.HELD, ". ".join(filter(None, (row.note, why)))


def _awards(record: SessionRecord, now: datetime) -> list[LedgerRow]:
    rows = []
    for name in record.runs:
        awards = record.awards(name)
        rows += [_award_row(record, f"{name} {n}", each, now) for n, each in enumerate(awards, 1)]
    return rows


def _award_row(record: SessionRecord, source: str, award: Award, now: datetime) -> LedgerRow:
    amount, currency = record.file.pay.convert(award)
    row = _row(record, LedgerKind(award.kind), amount, now, currency)
    row.source, row.due_at = source, now + timedelta(days=award.due_in_days)
    if award.doubt:
        _hold(row, award.doubt)
    return row


def _row(
    record: SessionRecord, kind: LedgerKind, amount: Decimal, now: datetime, currency: str = ""
) -> LedgerRow:
    session, currency = record.session, currency or record.file.pay.currency
    return LedgerRow(
        study_id=session.study_id,
        cohort=session.cohort,
        participant_id=session.participant_id,
        session_id=session.id,
        source=kind.value,
        wave=session.wave,
        kind=kind,
        route=PayRoute.BONUS,
        amount=to_minor(amount, currency),
        currency=currency,
        created_at=now,
        due_at=now,
        state=LedgerState.OWED,
    )


def _add_unfinished(record: SessionRecord, rows: Sequence[LedgerRow]) -> None:
    """The first is the share of base pay."""
    platform = _platform(record)
    verified = platform and (platform.is_personal or platform.requires_signature(record.file))
    for row in rows:
        row.unverified = not verified
    _add(record, rows[0], rows[1:])


def _earlier(record: SessionRecord) -> Sequence[LedgerRow]:
    """What this wave's voided sessions earned."""
    theirs = {"person": record.session.participant_id, "wave": record.session.wave}
    return record.tx.scalars(_OF_A_WAVE, theirs).all()


def _add(record: SessionRecord, base: LedgerRow, extras: Sequence[LedgerRow]) -> None:
    """`base` is the wave's base pay, or a share of it."""
    session, tx, earlier = record.session, record.tx, _earlier(record)
    again: Sequence[LedgerRow] = ()
    if any(row.kind in payable.WHOLES for row in earlier):
        # The platform's one submission can be approved only once.
        base.kind = LedgerKind.REPEAT if base.kind == LedgerKind.BASE else base.kind
        base.route, again = PayRoute.BONUS, [base, *extras]
    else:
        if base.kind != LedgerKind.BASE:
            base.amount -= sum(row.amount for row in earlier if row.kind in payable.SHARES)
        if any(row.kind not in payable.SHARES for row in earlier):
            again = extras
    for row in again:
        _hold(row, "A voided session of this wave has earned pay already")
    rows = [row for row in (base, *extras) if row.amount > 0]
    if session.cohort != Cohort.REAL:
        tx.add_all(rows)
        return
    if earlier:
        lock_study(tx, session.study_id)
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
    opened_at = opening(session.day, person.enrolled_at)
    return restored_at is not None and not person.enrolled_at < restored_at < opened_at
