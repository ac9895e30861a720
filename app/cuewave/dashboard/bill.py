"""The bill: what has been earned, and where it stands."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, case, func, select

from cuewave.dashboard.view import View
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.states import (
    LedgerState,
)

_MOST_HELD_SHOWN = 100


@dataclass(frozen=True)
class Held:
    row: LedgerRow
    subject: str
    day: int


@dataclass(frozen=True)
class Bill:
    by_state: dict[str, dict[str, int]]
    """Totals by currency. What is owed but not yet due has the state `later`."""
    by_day: dict[tuple[int, str], dict[str, int]]
    """For each wave's day and each currency, totals by kind."""
    held: Sequence[Held]
    held_count: int
    doubted_since_restore: bool


def _standing(view: View) -> ColumnElement[str]:
    later = (LedgerRow.state == LedgerState.OWED) & (LedgerRow.due_at > view.now)
    return case((later, "later"), else_=LedgerRow.state).label("standing")


def bill(view: View) -> Bill:
    ours = (LedgerRow.study_id == view.study.id, LedgerRow.cohort.in_(view.cohorts))
    key = (LedgerRow.wave, Session.day, LedgerRow.currency, LedgerRow.kind, _standing(view))
    sums = select(*key, func.sum(LedgerRow.amount), func.count()).select_from(LedgerRow)
    sums = sums.outerjoin(Session).where(*ours).group_by(*key).order_by(key[0], key[2])
    by_state: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    by_day: dict[tuple[int, str], dict[str, int]] = defaultdict(lambda: defaultdict(int))
    held_count = 0
    for wave, day, currency, kind, standing, total, count in view.tx.execute(sums):
        by_state[standing][currency] += total
        held_count += count * (standing == LedgerState.HELD)
        if standing != LedgerState.WRITTEN_OFF:
            by_day[_day(view, wave, day), currency][kind] += total
    held = (
        select(LedgerRow, Participant.subject, Session.day)
        .join(Participant, Participant.id == LedgerRow.participant_id)
        .outerjoin(Session, Session.id == LedgerRow.session_id)
        .where(*ours, LedgerRow.state == LedgerState.HELD)
        .order_by(LedgerRow.held_by_platform, LedgerRow.id)
    )
    shown = [
        Held(row, subject, _day(view, row.wave, day))
        for row, subject, day in view.tx.execute(held.limit(_MOST_HELD_SHOWN))
    ]
    doubted = view.tx.scalar(held.where(LedgerRow.may_be_paid).limit(1)) is not None
    return Bill(dict(by_state), dict(by_day), shown, held_count, doubted)


def _day(view: View, wave: int, of_session: int | None) -> int:
    """A rehearsal may be of an earlier design. Only an erased real person's pay has no session."""
    return view.file.wave(wave).day if of_session is None else of_session
