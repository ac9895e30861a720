"""What a researcher can change about one person's pay."""

import re
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import select, update

from cuewave.conduct import audit
from cuewave.conduct.identities import identity_of
from cuewave.conduct.lab import Lab
from cuewave.conduct.ledger import BONUS
from cuewave.errors import Refusal
from cuewave.money import format_amount, format_minor, from_minor, to_minor
from cuewave.platforms.prolific import Prolific
from cuewave.store.database import Transaction
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.study.model import StudyFile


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
        row.participant_id, row.session_id = self.person.id, session_id
        row.kind, row.route, row.state, row.note = "adjustment", BONUS, "owed", self.reason
        row.amount, row.currency = to_minor(amount, pay.currency), pay.currency
        row.created_at = row.due_at = now
        twin = select(LedgerRow.id).filter_by(
            session_id=session_id, amount=row.amount, note=row.note
        )
        if self.tx.scalar(twin.where(LedgerRow.state != "written-off").limit(1)):
            raise Refusal("That amount has been added already. To add another, give a new reason.")
        self.tx.add(row)
        self._record(f"added {shown}")

    def release(self, row_id: int, *, as_bonus: bool = False) -> None:
        """`as_bonus` is for base pay whose submission can't be approved, as after a time-out."""
        identity = identity_of(self.tx, self.person)
        if as_bonus and identity and identity.platform == Prolific.name:
            held = select(LedgerRow.held_by_platform).filter_by(id=row_id).with_for_update()
            if not self.tx.scalar(held):
                raise Refusal(
                    "Prolific pays a submission by itself after 21 days, so a bonus could pay "
                    "twice. Compare with Prolific on the Payments page first: if they timed out, "
                    "the amount is held, and can then go as a bonus."
                )
        route = {"route": BONUS} if as_bonus else {}
        self._change_row(row_id, "released" + " as a bonus" * as_bonus, state="owed", **route)

    def write_off(self, row_id: int) -> None:
        self._change_row(row_id, "wrote off", state="written-off")

    def _change_row(self, row_id: int, action: str, **values: str) -> None:
        change = update(LedgerRow).filter_by(id=row_id, participant_id=self.person.id)
        change = change.where(LedgerRow.state.in_(("owed", "held")))
        change = change.values(note=self.reason, held_by_platform=False, **values)
        row = self.tx.execute(change.returning(LedgerRow.amount, LedgerRow.currency)).first()
        if row is None:
            raise Refusal("That amount is in a batch, paid or written off, so it can't change.")
        self._record(f"{action} {format_minor(*row)}")

    def _record(self, action: str) -> None:
        audit.record(self.lab, self.tx, action, self.person, self.reason)


def _read_amount(typed: str, currency: str) -> Decimal:
    """Three digits after a mark could be decimals or thousands, so they are refused too."""
    clear = re.fullmatch(r"\s*(\d{1,12}|\d{0,12}\.\d{1,2})\s*", typed, re.ASCII)
    amount = Decimal(clear[1] if clear else 0)
    if not amount or from_minor(to_minor(amount, currency), currency) != amount:
        raise Refusal(
            f'"{typed[:20]}" is not a clear amount in {currency}. Write it in digits, with a '
            "point if it needs one, such as 1.50."
        )
    return amount
