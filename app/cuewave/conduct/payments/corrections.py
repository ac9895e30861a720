"""What a researcher can change about people's pay."""

from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import ColumnElement, select

from cuewave.conduct import audit
from cuewave.conduct.identities import identity_of
from cuewave.conduct.lab import Lab
from cuewave.conduct.payments import payable
from cuewave.conduct.sessions.locks import lock_study
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.money import format_amount, format_minor, from_minor, to_minor
from cuewave.core.words import count_of
from cuewave.errors import Refusal
from cuewave.platforms.submissions import ENDED_UNPAID
from cuewave.store.database import Transaction
from cuewave.store.payments import LedgerRow, PlatformRecord
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.states import LedgerKind, LedgerState, PayRoute
from cuewave.store.states import SubmissionStatus as Status
from cuewave.store.studies import Study
from cuewave.study.forms import typed as typed_amounts
from cuewave.study.model import StudyFile

_COMPARE = " Compare with Prolific on the Payments page to bring its records up to date."


@dataclass(frozen=True)
class PayCorrection:
    lab: Lab
    tx: Transaction
    file: StudyFile
    person: Participant
    reason: str

    def add_pay(self, wave: int, typed_amount: str) -> None:
        pay, now = self.file.pay, self.lab.clock()
        amount = _read_amount(typed_amount, pay.currency)
        shown = format_amount(amount, pay.currency)
        if amount > pay.largest_amount:
            raise Refusal(
                f"{shown} is more than the study's `largest_amount`. Amounts are in whole "
                f"{pay.currency}: 1.50, not 150."
            )
        sessions = select(Session.id).filter_by(participant_id=self.person.id, wave=wave)
        session_id = self.tx.scalar(sessions.order_by(Session.id.desc()).limit(1))
        if session_id is None or identity_of(self.tx, self.person) is None:
            raise Refusal("A platform can pay someone only for a wave that they began there.")
        row = LedgerRow(study_id=self.person.study_id, cohort=self.person.cohort, wave=wave)
        row.participant_id, row.session_id, row.note = self.person.id, session_id, self.reason
        row.kind, row.route, row.state = LedgerKind.ADJUSTMENT, PayRoute.BONUS, LedgerState.OWED
        row.amount, row.currency = to_minor(amount, pay.currency), pay.currency
        row.created_at = row.due_at = now
        twin = select(LedgerRow.id).where(LedgerRow.state != LedgerState.WRITTEN_OFF).limit(1)
        if self.tx.scalar(twin.filter_by(session_id=session_id, amount=row.amount, note=row.note)):
            raise Refusal("That amount has been added already. To add another, give a new reason.")
        lock_study(self.tx, row.study_id)
        self.tx.add(row)
        self._review_pay()
        self._record(f"added {shown}")

    def release(self, row_id: int, *, as_bonus: bool = False) -> None:
        """Lifts the hold that the amount's note names, unless base pay would go twice. `as_bonus`
        is for base pay whose submission can't be approved, as after a time-out."""
        row = self._open_row(row_id)
        overrules = row.held_by_platform and not row.note.startswith(payable.MAY_BE_PAID)
        if payable.MAY_BE_PAID in row.note:
            row.may_be_paid = False
        if overrules:
            row.released, row.unverified = True, False
        row.state, row.held_by_platform, row.note = LedgerState.OWED, False, self.reason
        if as_bonus:
            row.route = PayRoute.BONUS
        for account in payable.accounts(self.tx, LedgerRow.id == row.id):
            if overrules and account.cannot_approve(row):
                raise Refusal(_instead_of_approving(account))
            account.count_shares_once()
            for obstacle in account.obstacles(row):
                if obstacle.firm:
                    advice = _COMPARE if account.gets_statuses else ""
                    raise Refusal(f"That could pay base pay twice. {obstacle.why}.{advice}")
            account.review()
        shown = format_minor(row.amount, row.currency)
        self._record(f"released{' as a bonus' * as_bonus} {shown}")

    def write_off(self, row_id: int) -> None:
        row = self._open_row(row_id)
        payable.close(row, LedgerState.WRITTEN_OFF, self.reason)
        self._review_pay()
        self._record(f"wrote off {format_minor(row.amount, row.currency)}")

    def _open_row(self, row_id: int) -> LedgerRow:
        lock_study(self.tx, self.person.study_id)
        query = select(LedgerRow).filter_by(id=row_id, participant_id=self.person.id)
        row = self.tx.scalar(query.execution_options(populate_existing=True))
        if row is None or row.state not in payable.UNBATCHED:
            raise Refusal("That amount is in a batch, paid or written off, so it can't change.")
        return row

    def _review_pay(self) -> None:
        payable.review(self.tx, LedgerRow.participant_id == self.person.id)

    def _record(self, action: str) -> None:
        audit.record(self.lab, self.tx, action, self.person, self.reason)


def _instead_of_approving(account: payable.Account) -> str:
    """The next comparison would undo such a release."""
    advice = "The hold lifts once they have submitted."
    if account.status in ENDED_UNPAID:
        advice = 'Choose "Pay as a bonus instead", or write it off.'
    elif account.status == Status.SCREENED_OUT:
        advice = "Write it off, and add pay for what the screen-out did not cover."
    return f"The submission is {str(account.status).lower()}, so it can't be approved. {advice}"


def unverified(
    tx: Transaction, study: Study, *among: ColumnElement[bool]
) -> list[tuple[payable.Account, LedgerRow]]:
    """What is held for IDs that their platform does not know, or has not been asked about."""
    absent = select(PlatformRecord.participant_id).filter_by(status=Status.ABSENT)
    doubted = LedgerRow.unverified | LedgerRow.participant_id.in_(
        absent.filter_by(study_id=study.id)
    )
    held = (LedgerRow.study_id == study.id, LedgerRow.state == LedgerState.HELD, doubted)
    return [
        (account, row)
        for account in payable.accounts(tx, *held, *among)
        for row in account.rows
        if row.state == LedgerState.HELD and account.lacks_known_id(row)
    ]


def decide_unverified(lab: Lab, name: str, *, release: bool) -> int:
    """Releases or writes off all of it, and gives the number of amounts. A platform can't
    pay an ID that its records lack, so those are never released."""
    with lab.db.read() as tx:
        study = find_study(tx, name)

    def decide(tx: Transaction, theirs: ColumnElement[bool]) -> int:
        held = unverified(tx, study, theirs)
        rows = [row for each, row in held if not (release and each.gets_statuses)]
        for row in rows:
            if release:
                row.unverified = False
            else:
                payable.close(row, LedgerState.WRITTEN_OFF, "The ID was not verified")
        payable.review(tx, theirs)
        if rows:
            action = f"{'released' if release else 'wrote off'} pay for unverified IDs"
            audit.record(lab, tx, action, study, count_of(len(rows), "amount", "amounts"))
        return len(rows)

    return payable.change_in_turns(lab.db, study.id, decide, LedgerRow.state == LedgerState.HELD)


def _read_amount(typed: str, currency: str) -> Decimal:
    try:
        amount = Decimal(typed_amounts.amount(typed, currency))
    except ValueError as error:
        raise Refusal(str(error)) from None
    if amount <= 0 or from_minor(to_minor(amount, currency), currency) != amount:
        least = format_minor(1, currency)
        raise Refusal(f"An amount must be above 0, and can't be finer than {least}.")
    return amount
