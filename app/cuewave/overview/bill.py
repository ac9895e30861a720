"""The bill: what has been earned, and where it stands."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import case, func, select

from cuewave.overview.view import View
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Participant

_MOST_HELD_SHOWN = 100


@dataclass(frozen=True)
class Bill:
    by_state: dict[str, dict[str, int]]
    """Totals by currency. What is owed but not yet due has the state `later`."""
    by_wave: dict[tuple[int, str], dict[str, int]]
    """For each wave and currency, totals by kind."""
    held: Sequence[tuple[LedgerRow, str]]
    """With the subject."""
    held_count: int


def bill(view: View) -> Bill:
    ours = (LedgerRow.study_id == view.study.id, LedgerRow.cohort.in_(view.cohorts))
    later = (LedgerRow.state == "owed") & (LedgerRow.due_at > view.now)
    state = case((later, "later"), else_=LedgerRow.state).label("standing")
    key = (LedgerRow.wave, LedgerRow.currency, LedgerRow.kind, state)
    sums = select(*key, func.sum(LedgerRow.amount), func.count()).where(*ours).group_by(*key)
    by_state: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    by_wave: dict[tuple[int, str], dict[str, int]] = defaultdict(lambda: defaultdict(int))
    held_count = 0
    for wave, currency, kind, standing, total, count in view.tx.execute(sums.order_by(*key[:2])):
        by_state[standing][currency] += total
        held_count += count * (standing == "held")
        if standing != "written-off":
            by_wave[wave, currency][kind] += total
    held = select(LedgerRow, Participant.subject).join(Participant)
    held = held.where(*ours, LedgerRow.state == "held").order_by(LedgerRow.id)
    shown = [(row, subject) for row, subject in view.tx.execute(held.limit(_MOST_HELD_SHOWN))]
    return Bill(dict(by_state), dict(by_wave), shown, held_count)
