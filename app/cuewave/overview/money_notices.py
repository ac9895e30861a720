"""Payments that need the researcher."""

from collections.abc import Iterator

from sqlalchemy import func, select

from cuewave.conduct import batches
from cuewave.money import format_minor
from cuewave.overview.notice import Notice
from cuewave.overview.view import View
from cuewave.store.payments import Batch, LedgerRow


def about_money(view: View) -> Iterator[Notice]:
    query = select(Batch).filter_by(study_id=view.study.id)
    for batch in view.tx.scalars(query.where(Batch.state.in_(batches.OPEN_STATES))):
        name = f"Batch {batch.id} ({format_minor(batch.total, batch.currency)})"
        if batches.state_of(batch, view.now) == "unknown":
            yield Notice("failed", f"{name} may or may not have been paid.", "payments")
        else:
            yield Notice("late", f"{name} is confirmed and not yet paid.", "payments")
    sums = (
        select(LedgerRow.state, LedgerRow.currency, func.sum(LedgerRow.amount))
        .where(LedgerRow.study_id == view.study.id, LedgerRow.cohort.in_(view.cohorts))
        .where(LedgerRow.state.in_(("owed", "held")), LedgerRow.due_at <= view.now)
        .group_by(LedgerRow.state, LedgerRow.currency)
    )
    for state, currency, total in view.tx.execute(sums):
        what = "waiting to be paid" if state == "owed" else "held for your review"
        yield Notice("late", f"{format_minor(total, currency)} is {what}.", "payments")
